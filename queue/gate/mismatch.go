package gate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/words"
)

// maxShownLength bounds each name and value in the message of a mismatch.
const maxShownLength = 80

// refuseMismatch says where the call's action differs from the one that was approved.
func (c *call) refuseMismatch() error {
	const code = "approval_mismatch"
	if c.approval.Action == "" {
		return c.refuseApproval(code, "that review named no action; ask about this one")
	}
	if c.approval.Action != c.terms.Name {
		const format = "that review approved %s, and this is %s; ask about this one"
		return c.refuseApproval(code, format, c.approval.Action, c.terms.Name)
	}
	approved, err := c.approval.WithContent(c)
	if err != nil {
		return err
	}
	if approved.Erased {
		return c.refuseApproval(code, "that review approved other arguments, which were erased; ask about these")
	}
	advice := "send exactly what was approved, or ask about this"
	if approved.Edited() {
		advice = "a person changed the arguments before approving, so send those in the review's decision"
	}
	d := firstDifference("action.args", canonicalArgs(approved.Content.Args), canonicalArgs(c.request.Action.Args))
	const format = "%s differs: approved %s, sent %s; %s"
	return c.refuseApproval(code, format, d.path, showValue(d.approved), showValue(d.sent), advice).
		With("argument", d.path)
}

// canonicalArgs gives arguments the spelling that their digest covers.
func canonicalArgs(args json.RawMessage) json.RawMessage {
	if exactjson.IsAbsent(args) {
		return json.RawMessage("{}")
	}
	canonical, _ := exactjson.Canonical(args) // Their digest has been worked out, so they are valid.
	return canonical
}

// difference is a place at which two values differ. A value is nil if it has no such place.
type difference struct {
	path           string
	approved, sent json.RawMessage
}

// firstDifference follows two canonical values that differ down to the first member or item that does.
func firstDifference(path string, approved, sent json.RawMessage) difference {
	if left, right, ok := decodeBoth[map[string]json.RawMessage]('{', approved, sent); ok {
		names := slices.AppendSeq(slices.Collect(maps.Keys(left)), maps.Keys(right))
		slices.Sort(names)
		for _, name := range names {
			if !slices.Equal(left[name], right[name]) {
				return firstDifference(path+"."+words.Clip(name, maxShownLength), left[name], right[name])
			}
		}
	}
	if left, right, ok := decodeBoth[[]json.RawMessage]('[', approved, sent); ok {
		for i := range max(len(left), len(right)) {
			if !slices.Equal(itemAt(left, i), itemAt(right, i)) {
				return firstDifference(fmt.Sprintf("%s[%d]", path, i), itemAt(left, i), itemAt(right, i))
			}
		}
	}
	return difference{path: path, approved: approved, sent: sent}
}

// decodeBoth reads two values if both start with the bracket.
func decodeBoth[T any](bracket byte, a, b json.RawMessage) (left, right T, ok bool) {
	if len(a) == 0 || len(b) == 0 || a[0] != bracket || b[0] != bracket {
		return left, right, false
	}
	ok = json.Unmarshal(a, &left) == nil && json.Unmarshal(b, &right) == nil
	return left, right, ok
}

func itemAt(items []json.RawMessage, i int) json.RawMessage {
	if i >= len(items) {
		return nil
	}
	return items[i]
}

func showValue(value json.RawMessage) string {
	return cmp.Or(words.Clip(string(value), maxShownLength), "nothing")
}
