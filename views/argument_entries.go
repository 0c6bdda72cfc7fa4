package views

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/queue/review"
)

// ArgumentPrefix starts the name of every control that holds one argument.
const ArgumentPrefix = "arg-"

// Argument is an entry for one string, number or boolean among an action's arguments, at any depth.
//
// The name of its control holds a hash of where the value is, and one of the text that the control starts with. So
// text that was typed over one value can never land on another, and the server can tell a control that nobody
// touched even after a colleague has changed the arguments.
type Argument struct {
	Entry
	Leaf        exactjson.Leaf
	windowsText bool // Its lines end in CR LF.
}

// Arguments lists the values that a field can show and give back exactly. all is false if there are others, which
// can be changed only as JSON.
func Arguments(args json.RawMessage) (list []Argument, all bool) {
	leaves := 0
	for leaf := range exactjson.Leaves(args) {
		leaves++
		if leaves > review.MaxFields {
			break
		}
		if argument, fits := argumentOf(leaf); fits {
			list = append(list, argument)
		}
	}
	return list, len(list) == leaves
}

func argumentOf(leaf exactjson.Leaf) (a Argument, fits bool) {
	a.Leaf = leaf
	a.Name = cmp.Or(strings.TrimSpace(strings.Join(leaf.Path, " › ")), "Value")
	if len(a.Name) > check.MaxTitle {
		return a, false
	}
	a.Required = true
	a.Initial = string(leaf.Value)
	switch leaf.Value[0] {
	case 'n':
		return a, false
	case 't', 'f':
		a.Type = review.BooleanField
	case '"':
		if !a.takeText() {
			return a, false
		}
	default:
		a.Type = review.NumberField
	}
	a.Control = ArgumentPrefix + shortHash(string(asJSON(leaf.Path))) + "-" + shortHash(a.Initial)
	return a, true
}

// takeText makes the argument a text or a date. It reports false for a text that a field would change or hide:
// a very long one, or one with invisible characters or with two kinds of line end.
func (a *Argument) takeText() bool {
	var text string
	if json.Unmarshal(a.Leaf.Value, &text) != nil {
		return false
	}
	a.Initial = unixLines(text)
	a.windowsText = a.Initial != text
	a.Type = review.DateField
	if a.Check(a.Leaf.Value) != nil || strings.HasPrefix(text, "0000") { // A browser has no year 0.
		a.Type = review.TextField
	}
	const longestOnOneLine, mostRows = 40, 8
	if lines := strings.Count(a.Initial, "\n"); lines > 0 || len(text) > longestOnOneLine {
		a.rows = min(2+lines+len(text)/80, mostRows)
	}
	return a.withLineEnds(a.Initial) == text && Visible(a.Initial) == a.Initial && len(text) <= check.MaxNote
}

func (a Argument) withLineEnds(text string) string {
	return pick(a.windowsText, strings.ReplaceAll(text, "\n", "\r\n"), text)
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:8])
}

// IsTouched reports whether a control holds an argument, and was sent with another text than it started with.
func IsTouched(control, sent string) bool {
	return strings.HasPrefix(control, ArgumentPrefix) && !strings.HasSuffix(control, "-"+shortHash(unixLines(sent)))
}

// IsAt reports whether a control stood for the same place in the arguments, whatever its value was then.
func (a Argument) IsAt(control string) bool {
	return strings.HasPrefix(control, a.Control[:strings.LastIndex(a.Control, "-")+1])
}

// Edited is the JSON of what was typed over the argument, or says what is wrong with it. A text may be emptied,
// and keeps its kind of line end.
func (a Argument) Edited(sent string) (value json.RawMessage, mistake string) {
	if a.Type == review.TextField && check.Storable(sent) {
		return asJSON(a.withLineEnds(unixLines(sent))), ""
	}
	value = a.Value([]string{sent})
	return value, a.Mistake(value)
}

// argumentsAsJSON is what the editor of all the arguments starts with.
func (r Review) argumentsAsJSON() string {
	return cmp.Or(visibleJSON(exactjson.Indent(r.Content.Args)), "{}")
}

// hasTypedJSON reports whether the form has come back with a change in that editor.
func (r Review) hasTypedJSON(ctx context.Context) bool {
	return unixLines(typed(ctx, "args", r.argumentsAsJSON())) != r.argumentsAsJSON()
}
