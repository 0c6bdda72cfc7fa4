package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/textfile"
)

// settingsFile is an agent's settings as a syntax tree. People write these files and commit them, so a change keeps
// their order, layout and comments.
type settingsFile struct {
	tree    hujson.Value
	root    *hujson.Object
	entries *hujson.Array // These are the entries for the hook's event.
	indent  string
}

// readSettings parses an agent's settings, and adds an empty list of entries if they have none.
// It refuses what the agent itself could not read, since a hook in such a file would never run.
func readSettings(source []byte, speaker dialect) (*settingsFile, error) {
	tree, err := parseSettings(source, speaker)
	if err != nil {
		return nil, err
	}
	root, isObject := tree.Value.(*hujson.Object)
	if !isObject {
		return nil, errors.New("the settings must be a JSON object, in { }")
	}
	file := &settingsFile{tree: tree, root: root, indent: "  "}
	if len(root.Members) > 0 {
		before := string(root.Members[0].Name.BeforeExtra)
		lastLine := before[strings.LastIndex(before, "\n")+1:]
		if strings.TrimSpace(lastLine) == "" {
			file.indent = cmp.Or(lastLine, file.indent)
		}
	}
	hooks, isObject := file.memberOr(root, 1, "hooks", &hujson.Object{}).(*hujson.Object)
	if !isObject {
		return nil, errors.New(`"hooks" must be an object, in { }`)
	}
	entries, isList := file.memberOr(hooks, 2, speaker.event, &hujson.Array{}).(*hujson.Array)
	if !isList {
		return nil, fmt.Errorf(`%q in "hooks" must be a list, in [ ]`, speaker.event)
	}
	file.entries = entries
	return file, nil
}

func parseSettings(source []byte, speaker dialect) (hujson.Value, error) {
	text := strings.TrimRight(string(textfile.TrimBOM(source)), " \t\r\n")
	tree, err := hujson.Parse([]byte(cmp.Or(text, "{}") + "\n"))
	if err != nil {
		return tree, fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	for value := range tree.All() {
		if endsWithComma(value.Value) {
			line := 1 + strings.Count(text[:value.EndOffset], "\n")
			return tree, fmt.Errorf("remove the comma before the closing bracket in line %d. JSON does not allow it", line)
		}
	}
	if !tree.IsStandard() && !speaker.readsComments {
		return tree, errors.New("remove its comments. JSON does not allow them")
	}
	plain := tree.Clone()
	plain.Standardize()
	return tree, exactjson.Check(plain.Pack())
}

// endsWithComma relies on hujson's rule that a last value has text after it only if a comma follows.
func endsWithComma(value hujson.ValueTrimmed) bool {
	switch v := value.(type) {
	case *hujson.Object:
		return len(v.Members) > 0 && v.Members[len(v.Members)-1].Value.AfterExtra != nil
	case *hujson.Array:
		return len(v.Elements) > 0 && v.Elements[len(v.Elements)-1].AfterExtra != nil
	default:
		return false
	}
}

// textOf returns an object's member if it is a string, a number or a keyword, and otherwise "".
func textOf(object hujson.Value, name string) string {
	if member := object.Find("/" + name); member != nil {
		if literal, isLiteral := member.Value.(hujson.Literal); isLiteral {
			return literal.String()
		}
	}
	return ""
}

// memberOr returns an object's member, which it first sets to value if it is missing or null.
// The depth is how many times the object's members are indented.
func (f *settingsFile) memberOr(
	object *hujson.Object, depth int, name string, value hujson.ValueTrimmed,
) hujson.ValueTrimmed {
	parent := hujson.Value{Value: object}
	if member := parent.Find("/" + name); member != nil {
		if member.Value.Kind() == 'n' {
			member.Value = value
		}
		return member.Value
	}
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: f.newLastLine(&object.AfterExtra, depth), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	})
	return value
}

// newLastLine makes room before a closing bracket, and returns the text that goes before the new item.
// A comment that stood before the bracket stays where it was, above the new item.
func (f *settingsFile) newLastLine(beforeBracket *hujson.Extra, depth int) hujson.Extra {
	comments := strings.TrimRight(string(*beforeBracket), " \t\r\n")
	*beforeBracket = hujson.Extra("\n" + strings.Repeat(f.indent, depth-1))
	return hujson.Extra(comments + "\n" + strings.Repeat(f.indent, depth))
}

// addEntry puts an entry after the others.
func (f *settingsFile) addEntry(entry Entry) error {
	const depth = 3
	text, err := exactjson.Marshal(entry)
	if err != nil {
		return err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, text, strings.Repeat(f.indent, depth), f.indent); err != nil {
		return err
	}
	added, err := hujson.Parse(bytes.TrimSpace(indented.Bytes()))
	if err != nil {
		return err
	}
	added.BeforeExtra = f.newLastLine(&f.entries.AfterExtra, depth)
	f.entries.Elements = append(f.entries.Elements, added)
	return nil
}

// removeOurHooks takes the hook out, and returns the command lines that it had.
// Other hooks stay, also those that share an entry with it.
func (f *settingsFile) removeOurHooks() (lines []string) {
	isOurs := func(hook hujson.Value) bool {
		line := cmp.Or(textOf(hook, "command"), textOf(hook, "bash"))
		if !ourHookLine.MatchString(line) {
			return false
		}
		lines = append(lines, line)
		return true
	}
	removeFrom(f.entries, func(entry hujson.Value) bool {
		member := entry.Find("/hooks")
		if member == nil {
			return isOurs(entry)
		}
		group, isList := member.Value.(*hujson.Array)
		if !isList || len(group.Elements) == 0 {
			return false
		}
		removeFrom(group, isOurs)
		return len(group.Elements) == 0
	})
	return lines
}

// removeFrom deletes elements of a list. The comments above them move to the list's end.
func removeFrom(list *hujson.Array, unwanted func(hujson.Value) bool) {
	var comments string
	list.Elements = slices.DeleteFunc(list.Elements, func(element hujson.Value) bool {
		if !unwanted(element) {
			return false
		}
		if above := strings.TrimRight(string(element.BeforeExtra), " \t\r\n"); above != "" {
			comments += above + "\n"
		}
		return true
	})
	if len(list.Elements) > 0 {
		last := &list.Elements[len(list.Elements)-1]
		comments = string(last.AfterExtra) + comments
		last.AfterExtra = nil // Otherwise a comma would be written after it.
	}
	list.AfterExtra = hujson.Extra(comments + string(list.AfterExtra))
}
