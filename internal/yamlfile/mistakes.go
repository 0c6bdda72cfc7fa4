package yamlfile

import (
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/textfile"
	"github.com/sluice-console/sluice/internal/words"
)

// maxRounds bounds the work on a file full of wrong values, since each one takes another pass over it.
const maxRounds = 50

// Draft is as much of a file as could be read in spite of its mistakes. It is for telling a person
// everything that is wrong, and never for acting on.
type Draft[T any] struct {
	Value    *T // nil if the mistakes leave nothing to check further, as broken syntax does
	Lines    Lines
	Mistakes []error  // each with its line
	LeftOut  []string // the paths of values that could not be read, and so are empty in Value
}

// DecodeDraft is like Decode, but it goes on past a mistake. It reads a misspelt field as the one that was
// probably meant, and leaves out any other unknown field, and any value of the wrong type.
func DecodeDraft[T any](data []byte) Draft[T] {
	text, err := textfile.Decode(data)
	if err != nil {
		return Draft[T]{Mistakes: []error{err}}
	}
	root, err := parse(text)
	if err != nil {
		return Draft[T]{Mistakes: []error{err}}
	}
	if root == nil {
		return Draft[T]{Value: new(T)}
	}
	var draft Draft[T]
	var unknown []error
	for range maxRounds {
		c := converter{lines: Lines{}, anchors: map[string]ast.Node{}, mends: &mends{leftOut: draft.LeftOut}}
		if err := c.value(root, reflect.TypeFor[T](), "", 0); err != nil {
			return Draft[T]{Mistakes: []error{err}}
		}
		draft.Lines, unknown = c.lines, c.mends.unknown
		value := new(T)
		err := exactjson.Decode(c.out.Bytes(), value)
		if err == nil {
			draft.Value = value
			break
		}
		wrong, _ := problem.As(err) // Decode returns only problems
		if slices.Contains(draft.LeftOut, wrong.Field) {
			break // Leaving it out did not help.
		}
		draft.Mistakes = append(draft.Mistakes, c.lines.Locate(err))
		draft.LeftOut = append(draft.LeftOut, wrong.Field)
	}
	draft.Mistakes = append(unknown, draft.Mistakes...)
	return draft
}

// mends lets a converter step over mistakes. A nil one changes nothing.
type mends struct {
	leftOut []string
	unknown []error // the unknown fields that were met
}

func (m *mends) leavesOut(path string) bool { return m != nil && slices.Contains(m.leftOut, path) }

// key gives the name under which to write an entry of a mapping, or false to leave the entry out.
func (m *mends) key(
	entry *ast.MappingValueNode, siblings []*ast.MappingValueNode, target reflect.Type, path string,
) (string, bool) {
	key := entry.Key.GetToken().Value
	if m == nil {
		return key, true
	}
	if target != nil && target.Kind() == reflect.Slice {
		target = target.Elem() // Some lists may be written as their one item.
	}
	known := exactjson.FieldNames(target)
	if len(known) == 0 || slices.Contains(known, key) {
		return key, !m.leavesOut(pathOf(path, key))
	}
	advice := "the fields here are " + strings.Join(known, ", ")
	meant, found := words.Closest(key, known)
	if found {
		advice = "did you mean " + meant + "?"
	}
	field := pathOf(path, words.Clip(key, 80))
	mistake := problem.Field(field, "is not a known field; %s", advice)
	m.unknown = append(m.unknown, Lines{field: lineOf(entry.Key)}.Locate(mistake))
	taken := func(other *ast.MappingValueNode) bool { return other.Key.GetToken().Value == meant }
	return meant, found && !slices.ContainsFunc(siblings, taken) && !m.leavesOut(pathOf(path, meant))
}
