package api

import (
	"reflect"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/store"
)

// huma reads only exported fields, so the parameter types that others embed are exported.

// ByID is the {id} of a path.
type ByID struct {
	ID string `path:"id"`
}

// Waiting is the ?wait= of a long poll.
type Waiting struct {
	Wait durationParam `query:"wait" doc:"How long to wait, such as 30s. A call waits five minutes at most."`
}

// durationParam is a struct because huma would read a duration.Duration as the integer that it is.
type durationParam struct{ duration.Duration }

// Paged is the ?limit= and ?cursor= of a list.
type Paged struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"500" default:"50"`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

func (p Paged) paging() store.Paging { return store.Paging{Limit: p.Limit, Cursor: p.Cursor} }

// PagedLong is Paged for a list that had no pages in the first release, and so gives all that it can by default.
type PagedLong struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"500" default:"500"`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

func (p PagedLong) paging() store.Paging { return store.Paging{Limit: p.Limit, Cursor: p.Cursor} }

// list is one page of anything.
type list[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next" doc:"The cursor of the next page, or null on the last."`
}

func (list[T]) itemType() reflect.Type { return reflect.TypeFor[T]() }

// listOf gives each item of a page its public shape.
func listOf[From, To any](page store.Page[From], convert func(From) To) list[To] {
	l := list[To]{Items: make([]To, len(page.Items))}
	for i, item := range page.Items {
		l.Items[i] = convert(item)
	}
	if page.Next != "" {
		l.Next = &page.Next
	}
	return l
}

// whole is a list that needs no conversion and has one page.
func whole[T any](items []T) list[T] { return list[T]{Items: append([]T{}, items...)} }
