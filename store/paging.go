package store

import "strings"

// Limits on the items in one page of a list.
const (
	DefaultLimit = 50
	MaxLimit     = 500
)

// Paging asks for one page of a list.
type Paging struct {
	Cursor string // the Next of the page before
	Limit  int
}

// Size is the limit, or its default.
func (p Paging) Size() int {
	if p.Limit <= 0 {
		return DefaultLimit
	}
	return min(p.Limit, MaxLimit)
}

// Page is part of a list. Next is empty on the last page.
type Page[T any] struct {
	Items []T
	Next  string
}

// PageOf cuts a page from items, which were read with a limit of at least Size()+1.
func PageOf[T any](items []T, paging Paging, cursor func(T) string) Page[T] {
	if size := paging.Size(); len(items) > size {
		return Page[T]{Items: items[:size], Next: cursor(items[size-1])}
	}
	return Page[T]{Items: items}
}

// PrefixEnd is a bound above every text that starts with prefix, for a range that an index can serve.
func PrefixEnd(prefix string) string { return prefix + "\U0010FFFF" }

var likeEscapes = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// EscapeLike makes text match only itself in LIKE ? ESCAPE '\'.
func EscapeLike(text string) string { return likeEscapes.Replace(text) }
