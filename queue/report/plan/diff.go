package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/exactjson"
)

// Change is one difference between two revisions of a plan.
type Change struct {
	Field     string `json:"field"`              // such as invariants[one-charge].at_most
	Before    string `json:"before,omitzero"`    // empty where the field was added
	After     string `json:"after,omitzero"`     // empty where it was removed
	Weakening string `json:"weakening,omitzero"` // why the plan now proves less or risks more; empty if it does not
}

// Diff lists every difference between two plans, weakenings first. Where it cannot tell whether
// a change makes a pass easier, as with a new probe command, it calls the change a weakening.
func Diff(before, after *Plan) []Change {
	changes := compare(nil, before.tree(), after.tree())
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(changes, func(a, b Change) int { return rank[a.Weakening != ""] - rank[b.Weakening != ""] })
	return changes
}

func (p *Plan) tree() any {
	decoder := json.NewDecoder(bytes.NewReader(p.JSON()))
	decoder.UseNumber()
	var tree any
	_ = decoder.Decode(&tree) // a plan's own JSON always decodes
	return tree
}

// compare walks two JSON trees. In a path, a list item is its name in brackets.
func compare(path []string, before, after any) []Change {
	was, now := show(before), show(after)
	if was == now {
		return nil
	}
	old, oldOpens := members(before)
	current, currentOpens := members(after)
	isItem := len(path) > 0 && strings.HasPrefix(path[len(path)-1], "[")
	if !oldOpens || !currentOpens || (isItem && (before == nil || after == nil)) {
		return []Change{newChange(path, was, now)}
	}
	both := maps.Clone(old)
	maps.Copy(both, current)
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(both)) {
		changes = append(changes, compare(append(slices.Clip(path), name), old[name], current[name])...)
	}
	if len(changes) == 0 {
		return []Change{{Field: fieldName(path), Before: was, After: now}} // only the order differs
	}
	return changes
}

func newChange(path []string, before, after string) Change {
	return Change{Field: fieldName(path), Before: before, After: after, Weakening: weakening(path, before, after)}
}

func fieldName(path []string) string { return strings.ReplaceAll(strings.Join(path, "."), ".[", "[") }

// members opens an object, or a list of objects by their names or else their places.
func members(node any) (map[string]any, bool) {
	switch node := node.(type) {
	case nil:
		return map[string]any{}, true
	case map[string]any:
		return node, true
	case []any:
		named := map[string]any{}
		for i, item := range node {
			object, ok := item.(map[string]any)
			if !ok {
				return nil, false
			}
			named[fmt.Sprintf("[%v]", cmp.Or[any](object["id"], object["boundary"], object["name"], i))] = item
		}
		return named, true
	default:
		return nil, false
	}
}

func show(node any) string {
	switch node := node.(type) {
	case nil:
		return ""
	case string:
		return cmp.Or(node, `""`)
	default:
		text, _ := exactjson.Marshal(node) // it came from JSON
		return string(text)
	}
}
