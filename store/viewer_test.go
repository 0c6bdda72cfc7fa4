package store_test

import (
	"testing"

	"github.com/sluice-console/sluice/store"
)

// numberedRecord is seen only by "insider" while its number is at most hiddenUpTo.
type numberedRecord struct{ number, hiddenUpTo int64 }

func (n numberedRecord) SeenBy() store.Audience {
	if n.number <= n.hiddenUpTo {
		return store.Audience{"insider"}
	}
	return nil
}

func TestAPageBehindManyHiddenRecordsIsBoundedAndLosesNothing(t *testing.T) {
	const hidden, total = 10_000, 10_003
	var rowsRead int
	read := func(_ store.Reader, paging store.Paging) (rows []numberedRecord, err error) {
		after, err := paging.CursorNumber()
		for number := after + 1; number <= total && len(rows) <= paging.Size(); number++ {
			rows = append(rows, numberedRecord{number, hidden})
		}
		rowsRead += len(rows)
		return rows, err
	}
	pageFor := func(name, cursor string) store.Page[numberedRecord] {
		rowsRead = 0
		r := store.As(store.Detached().Read(t.Context()), []string{name})
		cursorOf := func(n numberedRecord) string { return store.NumberCursor(n.number) }
		page, err := store.FillPage(r, store.Paging{Cursor: cursor, Limit: 2}, cursorOf, read)
		if err != nil {
			t.Fatal(err)
		}
		return page
	}

	if page := pageFor("insider", ""); len(page.Items) != 2 || rowsRead != 3 {
		t.Errorf("with nothing hidden, %d rows were read for %d items", rowsRead, len(page.Items))
	}
	var seen []numberedRecord
	for cursor, more := "", true; more; more = cursor != "" {
		page := pageFor("outsider", cursor)
		if rowsRead > 5*store.MaxLimit {
			t.Fatalf("one page read %d rows", rowsRead)
		}
		seen = append(seen, page.Items...)
		cursor = page.Next
	}
	if len(seen) != total-hidden || seen[0].number != hidden+1 {
		t.Errorf("the outsider saw %v", seen)
	}
}
