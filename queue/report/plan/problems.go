package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/yamlfile"
)

// Problem is one reason that a file is not a valid plan.
type Problem struct {
	Line   int    `json:"line,omitzero"`  // 0 for what the file lacks as a whole
	Field  string `json:"field,omitzero"` // such as invariants[0].at_most
	Detail string `json:"detail"`         // a whole message, with the line and the mend
}

// Problems lists all that keeps Parse from accepting a file, by line. It leaves out what only follows from
// another mistake. Broken YAML hides everything else. It may read the file many times, so a server should use Parse.
func Problems(data []byte) []Problem {
	_, refusal := Parse(data)
	if refusal == nil {
		return nil
	}
	if len(data) > MaxSize {
		return []Problem{problemOf(refusal)}
	}
	draft := yamlfile.DecodeDraft[Plan](data)
	var problems []Problem
	for _, mistake := range draft.Mistakes {
		problems = append(problems, problemOf(mistake))
	}
	if draft.Value != nil {
		problems = append(problems, causes(draft)...)
	}
	if len(problems) == 0 {
		return []Problem{problemOf(refusal)}
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return problems
}

// causes keeps the first problem of each field, unless the field may be wrong only because a value was left out.
func causes(draft yamlfile.Draft[Plan]) []Problem {
	var kept []Problem
	seen := map[string]bool{}
	for _, err := range draft.Value.complete(draft.Lines) {
		p := problemOf(explain(err, draft.Lines))
		field := asWritten(p.Field, draft.Lines)
		follows := slices.ContainsFunc(draft.LeftOut, func(path string) bool {
			return within(field, path) || within(path, field)
		})
		if !follows && !seen[p.Field] {
			kept = append(kept, p)
		}
		seen[p.Field] = true
	}
	return kept
}

// asWritten takes the index out of a path that leads through a list which the file gives as its one item.
func asWritten(path string, lines yamlfile.Lines) string {
	list, rest, _ := strings.Cut(path, "[0]")
	if _, hasItems := lines[list+"[0]"]; hasItems {
		return path
	}
	return list + rest
}

// within reports whether a path is the outer one, or leads into it.
func within(path, outer string) bool {
	return path == outer || strings.HasPrefix(path, outer+".") || strings.HasPrefix(path, outer+"[")
}

func problemOf(err error) Problem {
	p := Problem{Detail: err.Error()}
	if known, ok := problem.As(err); ok {
		p.Field = known.Field
		p.Line, _ = known.Extra["line"].(int)
	}
	return p
}
