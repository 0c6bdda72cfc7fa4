package web

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
)

// A reviewer changes arguments in their fields, in the JSON beside them, or in both. A browser sends both back whole,
// so only what differs from the page counts as a change. Each change replaces one value and leaves every other byte.

// readArgs returns the arguments to approve, or nil if the person has changed nothing.
func (v *visit) readArgs(r review.Detail) (json.RawMessage, error) {
	asJSON, err := changedArgs(v.field("args"), r.Review)
	if err != nil {
		return nil, err
	}
	touched := v.touchedArguments()
	if asJSON == nil && len(touched) == 0 {
		return nil, nil
	}
	if v.editorIsStale(r.Review) {
		return nil, errStaleEditor
	}
	args := r.Content.Args
	if asJSON != nil {
		args = asJSON
	}
	arguments, _ := views.Arguments(r.Content.Args)
	var found mistakes
	for _, argument := range arguments {
		sent, isTouched := touched[argument.Control]
		if !isTouched {
			continue
		}
		delete(touched, argument.Control)
		var mistake string
		args, mistake = withEdit(args, argument, sent)
		found.add(argument.Control, mistake)
	}
	if len(touched) > 0 {
		return nil, errStaleEditor // Text was typed over a value that is no longer there.
	}
	if err := found.refusal(); err != nil {
		return nil, err
	}
	return changedArgs(string(args), r.Review)
}

var errStaleEditor = problem.Changed("a colleague has changed the arguments since you read them. Read them again")

// touchedArguments gives the text of each argument's control that the person has changed, by the control's name.
func (v *visit) touchedArguments() map[string]string {
	touched := map[string]string{}
	for name, values := range v.Request().PostForm {
		if strings.HasPrefix(name, views.ArgumentPrefix) && views.IsTouched(name, v.FormValue(name)) {
			touched[name] = values[0]
		}
	}
	return touched
}

// withEdit puts what was typed in an argument's field into args, unless it is wrong or the JSON says otherwise.
func withEdit(args json.RawMessage, argument views.Argument, sent string) (edited json.RawMessage, mistake string) {
	value, mistake := argument.Edited(sent)
	if mistake != "" {
		return args, mistake
	}
	for leaf := range exactjson.Leaves(args) {
		agrees := func(other json.RawMessage) bool { return sameJSON(leaf.Value, other) }
		if slices.Equal(leaf.Path, argument.Leaf.Path) && (agrees(argument.Leaf.Value) || agrees(value)) {
			return leaf.Replace(args, value), ""
		}
	}
	return args, "“" + argument.Name + "” was changed both here and in the JSON. Make the two the same"
}

func sameJSON(a, b json.RawMessage) bool {
	first, firstErr := exactjson.Canonical(a)
	second, secondErr := exactjson.Canonical(b)
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}

// setAsideStaleFields does for the arguments' fields what setAsideStaleArgs does for their JSON.
// It returns what the person had typed in them, a line for each.
func (v *visit) setAsideStaleFields(r review.Detail) string {
	if !v.editorIsStale(r.Review) {
		return ""
	}
	form := v.Request().PostForm
	arguments, _ := views.Arguments(r.Content.Args)
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(form)) {
		if !strings.HasPrefix(name, views.ArgumentPrefix) {
			continue
		}
		line := strings.ReplaceAll(form.Get(name), "\r\n", "\n")
		form.Del(name)
		if !views.IsTouched(name, line) {
			continue
		}
		if i := slices.IndexFunc(arguments, func(a views.Argument) bool { return a.IsAt(name) }); i >= 0 {
			line = arguments[i].Name + ": " + line
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
