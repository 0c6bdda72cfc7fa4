package store_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestAScanOfASubjectSkipsTheEventsOfOthers(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		log := &storetest.StatementLog{}
		db.Options.Trace = log.Record
		st := withSum(db.OpenVerified(t))
		subjects := map[int]string{700: "rare", 1199: "rare", 1200: "rare", 3000: "other", 4500: "rare"}
		err := do(t, st, func(tx *store.Tx) error {
			for seq := 1; seq <= 6000; seq++ {
				if err := tx.Append(cmp.Or(subjects[seq], "busy"), added{1}); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}

		for _, c := range []struct {
			search store.Search
			want   []int64
			// pages is how many stretches of the log the scan reads. The whole log has twelve.
			pages int
		}{
			{store.Search{Subject: "rare"}, []int64{700, 1199, 1200, 4500}, 3},
			{store.Search{Subject: "rare", Before: 4500}, []int64{700, 1199, 1200}, 2},
			{store.Search{Subject: "rare", OtherSubjects: []string{"other"}}, []int64{700, 1199, 1200, 3000, 4500}, 4},
			{store.Search{Subject: "rare", TypePrefix: "none."}, nil, 3},
			{store.Search{Subject: "nobody"}, nil, 0},
		} {
			log.Take()
			var got []int64
			for e, err := range store.ScanLog(st.Read(t.Context()), "p", c.search) {
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, e.Seq)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%+v found %v, want %v", c.search, got, c.want)
			}
			pages := slices.DeleteFunc(log.Take(), func(s storetest.Statement) bool {
				return !strings.HasPrefix(s.Query, "SELECT seq, octet_length(data)")
			})
			if len(pages) != c.pages {
				t.Errorf("%+v read %d stretches of the log, want %d", c.search, len(pages), c.pages)
			}
		}
	})
}
