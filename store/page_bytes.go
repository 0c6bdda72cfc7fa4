package store

import (
	"errors"
	"slices"
)

// PageBytes ends a page of large items early. Such a page holds at least one item, and has a cursor that goes on.
// So a short page does not mean that a list has ended: only an empty Next does.
const PageBytes = 8 << 20

// ReadPage is PageOf for rows that may be large. It ends the page early once the rows come to PageBytes.
// read must return the rows of one query, in their order, with a limit of at least Size()+1.
func ReadPage[T any](r Reader, paging Paging, cursor func(T) string, read func(Reader) ([]T, error)) (Page[T], error) {
	bounded := &pageReader{countingReader: countingReader{Reader: r}}
	items, err := read(bounded)
	if err != nil {
		return Page[T]{}, err
	}
	if bounded.cut && len(items) <= paging.Size() {
		return Page[T]{Items: items, Next: cursor(items[len(items)-1])}, nil
	}
	return PageOf(items, paging, cursor), nil
}

// LoadPage reads more about each item of a page. It ends the page early once load has read PageBytes in all.
func LoadPage[T, Loaded any](
	r Reader, page Page[T], cursor func(T) string, load func(Reader, T) (Loaded, error),
) (Page[Loaded], error) {
	counted := &countingReader{Reader: r}
	loaded := Page[Loaded]{Items: []Loaded{}, Next: page.Next}
	for i, item := range page.Items {
		if counted.size >= PageBytes {
			loaded.Next = cursor(page.Items[i-1])
			break
		}
		whole, err := load(counted, item)
		if err != nil {
			return Page[Loaded]{}, err
		}
		loaded.Items = append(loaded.Items, whole)
	}
	return loaded, nil
}

// countingReader adds up the text and bytes in the rows that it reads.
type countingReader struct {
	Reader
	size byteCount
}

func (c *countingReader) Each(visit func(Row) error, query string, args ...any) error {
	var counters []any
	return c.Reader.Each(func(row Row) error {
		if counters == nil {
			columns, err := row.rows.Columns()
			if err != nil {
				return err
			}
			counters = slices.Repeat([]any{&c.size}, len(columns))
		}
		if err := visit(row); err != nil {
			return err
		}
		return row.rows.Scan(counters...) // A row may be scanned twice, and this scan copies nothing.
	}, query, args...)
}

// byteCount is a target for Scan that grows by the length of each column.
type byteCount int

func (n *byteCount) Scan(stored any) error {
	switch stored := stored.(type) {
	case string:
		*n += byteCount(len(stored))
	case []byte:
		*n += byteCount(len(stored))
	}
	return nil
}

// pageReader skips the rest of a query's rows once it has read PageBytes.
type pageReader struct {
	countingReader
	cut bool // Some rows were skipped.
}

var errPageFull = errors.New("the page is full")

func (p *pageReader) Each(visit func(Row) error, query string, args ...any) error {
	p.size = 0
	err := p.countingReader.Each(func(row Row) error {
		if p.size >= PageBytes {
			return errPageFull
		}
		return visit(row)
	}, query, args...)
	if errors.Is(err, errPageFull) {
		p.cut = true
		return nil
	}
	return err
}
