package store

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
)

// Limits on the items in one page of a list.
const (
	DefaultLimit = 50
	MaxLimit     = 500
)

// Paging asks for one page of a list.
//
// Cursor is the Next of the page before, or empty for the first page. It comes from outside, so a list reads it only
// through one of the Cursor methods below. They return [ErrCursor] for text that the list cannot have given.
// Programs keep cursors across an upgrade, so a list never changes the form of its cursors.
type Paging struct {
	Cursor string
	Limit  int
}

// Size is the limit, or its default.
func (p Paging) Size() int {
	if p.Limit <= 0 {
		return DefaultLimit
	}
	return min(p.Limit, MaxLimit)
}

// ErrCursor is every list's answer to a cursor that it did not give.
var ErrCursor = problem.Field("cursor", "must be the next of an earlier page of this list; start again without it")

// NumberCursor writes a cursor for [Paging.CursorNumber].
func NumberCursor(number int64) string { return strconv.FormatInt(number, 10) }

// CursorNumber reads a cursor that is a sequence number. Those start at 1, so 0 means the first page.
func (p Paging) CursorNumber() (int64, error) {
	if p.Cursor == "" {
		return 0, nil
	}
	number, err := strconv.ParseInt(p.Cursor, 10, 64)
	if err != nil || number < 0 {
		return 0, ErrCursor
	}
	return number, nil
}

// PairCursor writes a cursor for [Paging.CursorPair].
func PairCursor(first, second int64) string { return NumberCursor(first) + "_" + NumberCursor(second) }

// CursorPair reads a cursor of two numbers, such as a time and a sequence number that breaks ties.
// It returns zeros for the first page.
func (p Paging) CursorPair() (first, second int64, err error) {
	if p.Cursor == "" {
		return 0, 0, nil
	}
	firstText, secondText, _ := strings.Cut(p.Cursor, "_")
	first, firstErr := strconv.ParseInt(firstText, 10, 64)
	second, secondErr := strconv.ParseInt(secondText, 10, 64)
	if firstErr != nil || secondErr != nil {
		return 0, 0, ErrCursor
	}
	return first, second, nil
}

var (
	idForm  = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	hexForm = regexp.MustCompile(`^[0-9a-f]+$`)
)

// CursorID reads a cursor that is a record's ID, as ids.New makes them. It returns "" for the first page.
func (p Paging) CursorID() (string, error) {
	if p.Cursor != "" && !idForm.MatchString(p.Cursor) {
		return "", ErrCursor
	}
	return p.Cursor, nil
}

// CursorHex reads a cursor that is a sort key of a fixed number of hex digits. It returns "" for the first page.
func (p Paging) CursorHex(digits int) (string, error) {
	if p.Cursor != "" && (len(p.Cursor) != digits || !hexForm.MatchString(p.Cursor)) {
		return "", ErrCursor
	}
	return p.Cursor, nil
}

// CursorName reads a cursor that is the name of an item in the list. It returns "" for the first page.
// Almost any word has the form of a name, so it asks exists whether the list has such an item.
func (p Paging) CursorName(exists func(name string) (bool, error)) (string, error) {
	if p.Cursor == "" {
		return "", nil
	}
	if !check.Storable(p.Cursor) {
		return "", ErrCursor
	}
	found, err := exists(p.Cursor)
	if err != nil {
		return "", err
	}
	if !found {
		return "", ErrCursor
	}
	return p.Cursor, nil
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
