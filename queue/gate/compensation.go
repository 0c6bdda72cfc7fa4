package gate

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// checkCompensation lets an action be undone only once it is known to be applied, and only once:
// of all the keys that would undo it, only one may be running, unknown or succeeded.
func (c *call) checkCompensation() error {
	if c.earlier == nil && c.request.Compensates != "" {
		original, found, err := findNamed(c, c.Stream(), c.request.Compensates)
		switch {
		case err != nil:
			return err
		case !found:
			return problem.Missing("action", c.request.Compensates).At("compensates")
		case original.State() != Succeeded:
			const format = "%s is %s, and only what is known to have been applied can be undone"
			return original.refusal("nothing_to_compensate", format, original.Key, original.State())
		}
		c.terms.Compensates = original.ActionID
	}
	if c.terms.Compensates == "" || c.recovering() {
		return nil
	}
	const live = compensating + "state || '' <> 'failed' ORDER BY seq"
	others, err := selectActions(c, c.Stream(), live, c.terms.Compensates)
	if err != nil {
		return err
	}
	return c.checkAllFailed(others)
}

// compensating starts a condition on the actions that undo one. What follows it writes state || ”,
// which keeps the planner off the index by state.
const compensating = "compensates <> '' AND compensates = ? AND "

// compensatedBy is the ID of the action that has undone a, or is empty.
func compensatedBy(r store.Reader, a Action) (string, error) {
	const succeeded = compensating + "state || '' = 'succeeded' ORDER BY seq LIMIT 1"
	compensation, _, err := selectAction(r, a.Project, succeeded, a.ActionID)
	return compensation.ActionID, err
}
