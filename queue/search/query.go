package search

import (
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/store"
)

// Query is what a person typed, read in each of the ways that it could be meant.
type Query struct {
	Text  string // It could be a key or a name.
	ID    string // It is the text as an ID, or what the text names if it is the address of a page.
	Trace string // It is the text as a trace ID, or the trace of a traceparent.
	Words []string
}

// Parse reads a query. A traceparent may be pasted with its header's name, and anything with the quotes that it has in
// JSON.
func Parse(text string) (Query, error) {
	text = strings.TrimSpace(text)
	if err := check.Text("q", text, check.MaxKey); err != nil {
		return Query{}, err
	}
	if len(text) > 2 && strings.HasPrefix(text, `"`) && strings.HasSuffix(text, `"`) {
		text = strings.TrimSpace(text[1 : len(text)-1])
	}
	header := strings.TrimPrefix(strings.ToLower(text), "traceparent:")
	if id := trace.FromTraceparent(header); id != "" {
		return Query{Text: text, ID: text, Trace: id, Words: []string{id}}, nil
	}
	return Query{Text: text, ID: idIn(text), Trace: trace.NormalizeID(text), Words: wordsIn(text)}, nil
}

// hasWords is the condition that a column, already through lower(), contains each of the words.
func (q Query) hasWords(column string) store.Where {
	var all store.Where
	for _, word := range q.Words {
		contains := Contains(column, word)
		all.And(contains.SQL(), contains.Args()...)
	}
	return all
}

// Contains is the condition that an SQL expression, already through lower(), contains a word in a usual spelling.
func Contains(expression, word string) store.Where {
	var tests []string
	var patterns []any
	for _, spelling := range spellings(word) {
		tests = append(tests, expression+` LIKE ? ESCAPE '\'`)
		patterns = append(patterns, "%"+store.EscapeLike(spelling)+"%")
	}
	var contains store.Where
	contains.And("("+strings.Join(tests, " OR ")+")", patterns...)
	return contains
}

// spellings lists the usual ways to write a word, since the databases ignore case only for ASCII letters.
// A word of ASCII has just one.
func spellings(word string) []string {
	lower := strings.ToLower(word)
	all := []string{word, lower, words.Capitalized(lower), strings.ToUpper(word)}
	for i := range all {
		all[i] = lowerASCII(all[i])
	}
	slices.Sort(all)
	return slices.Compact(all)
}
