package gate

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// mostDuplicates bounds how many unsettled actions with the same name and arguments one call is compared with.
const mostDuplicates = 200

// checkDuplicates stops an agent from getting round an unknown outcome by sending the same work under a new key,
// with its run or without it.
func (c *call) checkDuplicates() error {
	if c.recovering() {
		return nil
	}
	askers := c.askers()
	duplicates, err := c.findDuplicates(askers)
	if err != nil {
		return err
	}
	for _, duplicate := range duplicates {
		sameWork := func(asker review.Asker) bool { return duplicate.isSameWork(asker, c.Now()) }
		if duplicate.ActionID == c.terms.ActionID || !slices.ContainsFunc(askers, sameWork) {
			continue
		}
		duplicate, err := c.expireLease(duplicate)
		if err != nil {
			return err
		}
		if duplicate.InDoubt() {
			const format = "the same action was sent under the key %s, and its outcome is unknown; " +
				"settle that one first"
			return duplicate.refusal("duplicates_unknown", format, duplicate.Key)
		}
	}
	if len(duplicates) > mostDuplicates {
		const format = "the same action is unsettled under more than %d keys, such as %s, " +
			"which is too many to tell whether one is this work; settle those first"
		return duplicates[0].refusal("duplicates_unknown", format, mostDuplicates, duplicates[0].Key)
	}
	return nil
}

// findDuplicates reads the actions with the call's name and arguments that are in doubt, or whose lease has ended
// unrecorded, in any run that could be the same work. It reads at most one more than mostDuplicates.
func (c *call) findDuplicates(askers []review.Asker) ([]Action, error) {
	retimings, err := openRetimings(c, c.Stream())
	if err != nil {
		return nil, err
	}
	runs := []any{""}
	for _, asker := range askers {
		runs = append(runs, asker.RunID)
	}
	var where store.Where
	where.And("unsettled = 1 AND digest = ?", c.terms.Digest)
	where.If(askers[0].RunID != "", "run_id IN ("+store.Placeholders(len(runs))+")", runs...)
	// While a retiming is open, a row may show a lease as running that has in fact ended.
	where.If(len(retimings) == 0, "(in_doubt = 1 OR lease_until <= ?)", c.Now())
	sameDigest := actionTable.Only(c, "digest", c.terms.Digest)
	return selectActions(sameDigest, c.Stream(), where.SQL()+" LIMIT ?", append(where.Args(), mostDuplicates+1)...)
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
