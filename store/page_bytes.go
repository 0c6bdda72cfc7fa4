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
//
// Records that the reader may not see are left out, which makes the page short. See [FillPage].
func ReadPage[T any](r Reader, paging Paging, cursor func(T) string, read func(Reader) ([]T, error)) (Page[T], error) {
	return readPage(r, paging, cursor, 0, func(r Reader, _ Paging) ([]T, error) { return read(r) })
}

// mostRefills bounds the further reads behind one page, each of MaxLimit rows.
const mostRefills = 4

// FillPage is ReadPage for a list of [Restricted] records. It reads on past those that are hidden, so that neither the
// page's length nor its Next gives them away. Behind very many, it gives a short page with a Next, and so stays
// bounded. If none is hidden, it calls read once.
func FillPage[T Restricted](
	r Reader, paging Paging, cursor func(T) string, read func(Reader, Paging) ([]T, error),
) (Page[T], error) {
	return readPage(r, paging, cursor, mostRefills, read)
}

func readPage[T any](
	r Reader, paging Paging, cursor func(T) string, refills int, read func(Reader, Paging) ([]T, error),
) (Page[T], error) {
	source := r
	if isRestricted[T]() {
		source = Unrestricted(r) // Only the count of all the rows says whether the list has ended.
	}
	var items []T
	for next := paging; ; refills-- {
		bounded := &pageReader{countingReader: countingReader{Reader: source}}
		rows, err := read(bounded, next)
		if err != nil {
			return Page[T]{}, err
		}
		goesOn := bounded.cut || len(rows) > next.Size()
		if goesOn {
			next = Paging{Cursor: cursor(rows[len(rows)-1]), Limit: MaxLimit}
		}
		items = slices.Insert(dropHidden(r, rows), 0, items...)
		if !goesOn || len(items) > paging.Size() {
			return PageOf(items, paging, cursor), nil
		}
		if bounded.cut || refills == 0 {
			return Page[T]{Items: items, Next: next.Cursor}, nil
		}
	}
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
