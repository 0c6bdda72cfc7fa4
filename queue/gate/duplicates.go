package gate

import (
	"errors"
	"slices"
	"time"

	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// checkDuplicates stops an agent from getting round an unknown outcome by sending the same work under a new key,
// with its run or without it.
func (c *call) checkDuplicates() error {
	// A metered call has no effect that could happen twice.
	if c.recovering() || c.request.Estimate != nil {
		return nil
	}
	duplicates, err := c.findDuplicates()
	if err != nil {
		return err
	}
	for _, duplicate := range duplicates {
		duplicate, err := c.expireLease(duplicate)
		if err != nil {
			return err
		}
		if duplicate.InDoubt() && !c.actor.Sees(duplicate.SeenBy()) {
			return conflict("duplicates_unknown", "the same action has an unknown outcome; an operator must settle that first")
		}
		if duplicate.InDoubt() {
			const format = "the same action was sent under the key %s, and its outcome is unknown; " +
				"settle that one first"
			return duplicate.refusal("duplicates_unknown", format, duplicate.Key)
		}
	}
	return nil
}

// errEnough ends a query early.
var errEnough = errors.New("enough rows were read")

// findDuplicates reads the other actions for the call's work that are in doubt, or whose lease has ended unrecorded.
// It stops at the first that is sure to block the call.
//
// It has no limit, which would either let a duplicate through or refuse work that has none. The only rows that it
// reads in vain are unknown outcomes of this very action, where just one of the two names a run.
func (c *call) findDuplicates() ([]Action, error) {
	retimings, err := openRetimings(c, c.Stream())
	if err != nil {
		return nil, err
	}
	// While a retiming is open, a row may show a lease as running that has in fact ended.
	leasesAreExact := len(retimings) == 0
	askers := c.askers()
	runs := []any{""}
	for _, asker := range askers {
		runs = append(runs, asker.RunID)
	}
	var where store.Where
	where.And("project = ? AND unsettled = 1 AND digest = ?", c.Stream(), c.terms.Digest)
	where.If(askers[0].RunID != "", "run_id IN ("+store.Placeholders(len(runs))+")", runs...)
	where.If(leasesAreExact, "(in_doubt = 1 OR lease_until <= ?)", c.Now())

	var duplicates []Action
	collect := func(row store.Row) error {
		a, err := store.Record[Action](row)
		if err != nil {
			return err
		}
		sameWork := func(asker review.Asker) bool { return a.isSameWork(asker, c.Now()) }
		if a.ActionID == c.terms.ActionID || !slices.ContainsFunc(askers, sameWork) {
			return nil
		}
		duplicates = append(duplicates, a)
		if leasesAreExact || a.InDoubt() {
			return errEnough
		}
		return nil
	}
	sameDigest := actionTable.Only(c, "digest", c.terms.Digest)
	err = sameDigest.Each(collect, "SELECT record FROM actions WHERE "+where.SQL(), where.Args()...)
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return duplicates, nil
}

// isSameWork reports whether an action in doubt belongs to the asker's work. See review.Asker.
func (a Action) isSameWork(asker review.Asker, now time.Time) bool {
	last := a.Last()
	unknownSince := last.EndedAt
	if last.running() {
		unknownSince = last.LeaseUntil
	}
	recent := now.Sub(unknownSince) < review.WithoutRun
	return a.anyAttempt(func(attempt Attempt) bool {
		return asker.SameWork(review.Asker{Key: a.Key, By: attempt.By, Origin: a.Origin}, recent)
	})
}
