package store_test

import (
	"testing"

	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestAWatcherPastTheEndHearsNothingUntilTheLogGetsThere(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st, other := withSum(db.Open(t)), withSum(db.Open(t))
		var watchers []*store.Watcher
		for seq := range int64(4) {
			w := st.WatchAfter("p", seq)
			defer w.Close()
			watchers = append(watchers, w)
		}
		for written, writer := range []*store.Store{st, other, st} {
			add(t, writer, "a", 1)
			<-watchers[written].Changed
			st.Watch("p", "").Close() // This waits until the feed has finished waking watchers.
			for seq := written + 1; seq < len(watchers); seq++ {
				if len(watchers[seq].Changed) > 0 {
					t.Errorf("event %d woke the watcher of those after %d", written+1, seq)
				}
			}
		}
	})
}
