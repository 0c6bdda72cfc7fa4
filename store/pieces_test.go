package store_test

import (
	"errors"
	"testing"

	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestWorkInPiecesKeepsThePiecesBeforeAFailure(t *testing.T) {
	st := withSum(storetest.SQLite(t).Open(t))
	items := make([]int64, 350)
	for i := range items {
		items[i] = int64(i)
	}
	errLast := errors.New("the last item fails")

	var committed, inPiece, largest int64
	err := store.InPieces(items, func(run func(*store.Tx) error) error {
		committed += inPiece
		inPiece = 0
		return do(t, st, run)
	}, func(tx *store.Tx, item int64) error {
		if item != committed+inPiece {
			t.Errorf("got item %d after %d others", item, committed+inPiece)
		}
		inPiece++
		largest = max(largest, inPiece)
		if item == 349 {
			return errLast
		}
		return addOne(tx)
	})

	if !errors.Is(err, errLast) || largest > 100 || committed < 250 {
		t.Errorf("got %v after %d items, in pieces of up to %d", err, committed, largest)
	}
	wantSum(t, st, committed)
}
