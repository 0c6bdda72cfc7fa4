package gate

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// checkTwins stops an agent from getting round a doubt by sending the same work under a new key,
// with its run or without it.
func (c *call) checkTwins() error {
	if c.recovering() {
		return nil
	}
	askers := c.askers()
	twins, err := c.findTwins(askers)
	if err != nil {
		return err
	}
	for _, twin := range twins {
		sameWork := func(asker review.Asker) bool { return twin.isSameWork(asker, c.Now()) }
		if twin.ActionID == c.terms.ActionID || !slices.ContainsFunc(askers, sameWork) {
			continue
		}
		twin, err := c.current(twin)
		if err != nil {
			return err
		}
		const format = "the same action was sent under the key %s, and its outcome is unknown; settle that one first"
		return twin.refusal("duplicates_unknown", format, twin.Key)
	}
	return nil
}

// findTwins reads the actions with the call's name and arguments that are in doubt, or whose lease has ended
// unrecorded, in any run that could be the same work.
func (c *call) findTwins(askers []review.Asker) ([]Action, error) {
	runs := []any{""}
	for _, asker := range askers {
		runs = append(runs, asker.RunID)
	}
	var where store.Where
	where.And("unsettled = 1 AND digest = ?", c.terms.Digest)
	where.If(askers[0].RunID != "", "run_id IN ("+store.Placeholders(len(runs))+")", runs...)
	where.And("(in_doubt = 1 OR lease_until <= ?)", c.Now())
	return selectActions(actionTable.Only(c, "digest", c.terms.Digest), c.Stream(), where.SQL(), where.Args()...)
}

// isSameWork reports whether an action in doubt was part of the work that the asker is about.
func (a Action) isSameWork(asker review.Asker, now time.Time) bool {
	last := a.Last()
	doubtRenewed := last.EndedAt
	if last.running() {
		doubtRenewed = last.LeaseUntil
	}
	recent := now.Sub(doubtRenewed) < review.WithoutRun
	return a.any(func(t Attempt) bool {
		return asker.SameWork(review.Asker{Key: a.Key, By: t.By, Origin: a.Origin}, recent)
	})
}
