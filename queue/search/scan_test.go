package search

import (
	"slices"
	"testing"

	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestASearchHasANextUntilItHasLookedEverywhere(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := db.Open(t)
		// Each of these is in a span of its own, and the long gaps between them cost no page.
		entries := map[int64]string{1: "needle", span + 1: "hay", 9 * span: "hay"}
		err := st.Do(t.Context(), store.Command{Stream: "p", Run: func(tx *store.Tx) error {
			for seq, word := range entries {
				entry := Entry{Kind: Review, ID: word, Words: []string{word}}
				if err := Add(tx, store.Event{Stream: "p", Seq: seq}, entry); err != nil {
					return err
				}
			}
			return nil
		}})
		if err != nil {
			t.Fatal(err)
		}

		var paging store.Paging
		for i, want := range [][]string{nil, nil, {"needle"}} {
			page, err := Find(st.Read(t.Context()), "p", Review, Query{Words: []string{"needle"}}, paging)
			if err != nil {
				t.Fatal(err)
			}
			if isLast := i == 2; !slices.Equal(page.Items, want) || (page.Next == "") != isLast {
				t.Fatalf("page %d is %+v, want %q", i, page, want)
			}
			paging.Cursor = page.Next
		}
	})
}
