package store_test

import (
	"errors"
	"testing"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func addOne(tx *store.Tx) error { return tx.Append("x", added{1}) }

// breakConstraint adds 1000 to the sum, and puts a second event with the number 1.
func breakConstraint(tx *store.Tx) error {
	events := store.NewTable("events", "stream, seq, at, type, version, actor, subject, data, hash")
	return errors.Join(tx.Append("x", added{1000}), events.Put(tx, "p", 1, 0, "", 1, "", "", "{}", []byte{}))
}

func TestARowThatBreaksAConstraintFailsOnlyItsOwnCommand(t *testing.T) {
	addAndRead := func(tx *store.Tx) error {
		if err := addOne(tx); err != nil {
			return err
		}
		_, err := store.History(tx, "p", "x", 1)
		return err
	}
	// The row is sent at the commit, or in the middle of a neighbour.
	for name, neighbour := range map[string]func(*store.Tx) error{"commit": addOne, "neighbour": addAndRead} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db storetest.Database) {
				st := withSum(db.OpenVerified(t))
				for i, err := range inOneBatch(t, st, neighbour, breakConstraint, neighbour, neighbour) {
					if (err != nil) != (i == 1) {
						t.Errorf("command %d got %v", i, err)
					}
				}
				wantSum(t, st, 3)
			})
		})
	}
}

func TestACommandThatReliedOnARejectedOneIsToldToTryAgain(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		st := withSum(db.OpenVerified(t))
		granted := false
		grantIfFunded := func(tx *store.Tx) error {
			sum, err := store.Counter(tx, "p", "sum")
			if err != nil {
				return err
			}
			if sum < 1000 {
				return nil
			}
			granted = true
			return addOne(tx)
		}
		answers := inOneBatch(t, st, addOne, breakConstraint, grantIfFunded)
		if !granted || !problem.Is(answers[2], problem.Unavailable) {
			t.Errorf("the first run granted: %v; the answer is %v", granted, answers[2])
		}
		wantSum(t, st, 1)
	})
}
