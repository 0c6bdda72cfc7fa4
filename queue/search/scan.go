package search

import (
	"slices"

	"github.com/sluice-console/sluice/store"
)

// span is how many events of a project's history one page of a search covers, so that a rare word costs no more in
// a very long history. A page that stops there may be short, or even empty, and has a Next.
const span = 2_000_000

// scan reads rows from the newest back. An index must give the rows that meet within in the order of seq.
type scan struct {
	table   string
	columns string // The first is seq.
	within  store.Where
	match   store.Where
}

// numbered is a row with its seq.
type numbered[T any] struct {
	seq  int64
	item T
}

// readScan returns up to limit matches below the seq before, which is 0 for the first page. next is the before of
// the following page. It is 0 only if no row is left to look at.
func readScan[T any](
	r store.Reader, s scan, read func(store.Row) (numbered[T], error), before int64, limit int,
) (items []T, next int64, err error) {
	newest, err := s.newestBelow(r, before)
	if err != nil {
		return nil, 0, err
	}
	if newest == 0 {
		return nil, 0, nil
	}
	oldest := newest - span + 1
	query := "SELECT " + s.columns + " FROM " + s.table + " WHERE " + s.within.SQL() +
		" AND seq <= ? AND seq >= ? AND " + s.match.SQL() + " ORDER BY seq DESC LIMIT ?"
	args := slices.Concat(s.within.Args(), []any{newest, oldest}, s.match.Args(), []any{limit + 1})
	rows, err := store.All(r, read, query, args...)
	if err != nil {
		return nil, 0, err
	}
	for _, row := range rows[:min(len(rows), limit)] {
		items = append(items, row.item)
	}
	if len(rows) > limit {
		return items, rows[limit].seq + 1, nil
	}
	if oldest <= 1 {
		return items, 0, nil
	}
	unseen, err := s.newestBelow(r, oldest)
	if err != nil {
		return nil, 0, err
	}
	if unseen == 0 {
		return items, 0, nil
	}
	return items, oldest, nil
}

// newestBelow returns the highest seq that is below before, or 0 if there is none. A before of 0 sets no limit.
func (s scan) newestBelow(r store.Reader, before int64) (int64, error) {
	var where store.Where
	where.And(s.within.SQL(), s.within.Args()...)
	where.If(before > 0, "seq < ?", before)
	query := "SELECT seq FROM " + s.table + " WHERE " + where.SQL() + " ORDER BY seq DESC LIMIT 1"
	return store.Value[int64](r, query, where.Args()...)
}

// Find lists the IDs of the entries of a kind that have the query's trace, or all its words. The newest is first.
// Only an empty Next means that it has looked everywhere.
func Find(r store.Reader, project string, kind Kind, q Query, paging store.Paging) (store.Page[string], error) {
	before, err := paging.CursorNumber()
	if err != nil {
		return store.Page[string]{}, err
	}
	s := scan{table: "search_entries", columns: "seq, id", match: q.hasWords("words")}
	s.within.And("project = ? AND kind = ?", project, kind)
	if q.Trace != "" {
		var either store.Where
		args := append([]any{q.Trace, q.Trace}, s.match.Args()...)
		either.And("(trace_id = ? OR root_trace_id = ? OR "+s.match.SQL()+")", args...)
		s.match = either
	}
	// Left to the caller, a private match would show in the page's length or its Next.
	visible := store.WhereVisible(r, project, "search_entries.id")
	s.match.And(visible.SQL(), visible.Args()...)
	ids, next, err := readScan(r, s, scanID, before, paging.Size())
	if err != nil {
		return store.Page[string]{}, err
	}
	page := store.Page[string]{Items: ids}
	if next > 0 {
		page.Next = store.NumberCursor(next)
	}
	return page, nil
}

func scanID(row store.Row) (id numbered[string], err error) {
	err = row.Scan(&id.seq, &id.item)
	return id, err
}
