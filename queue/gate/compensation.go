package gate

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// compensating starts a condition on the actions that undo a given one. A condition on the state that follows it
// appends an empty string to that column, which keeps the planner off the index by state.
const compensating = "compensates <> '' AND compensates = ? AND "

// checkCompensation lets an action be undone only once it is known to be applied, and only once:
// of all the keys that would undo it, only one may be running, unknown or succeeded.
func (c *call) checkCompensation() error {
	if c.earlier == nil && c.request.Compensates != "" {
		original, err := c.findCompensated(c.request.Compensates)
		if err != nil {
			return err
		}
		c.terms.Compensates = original.ActionID
		c.inherited = c.inherited.With(original.Privacy)
	}
	if c.terms.Compensates == "" || c.recovering() {
		return nil
	}
	const notFailed = compensating + "state || '' <> 'failed' ORDER BY seq"
	others, err := selectActions(c, c.Stream(), notFailed, c.terms.Compensates)
	if err != nil {
		return err
	}
	return c.checkAllFailed(others)
}

// findCompensated reads the action that the call would undo, which must have succeeded.
func (c *call) findCompensated(idOrKey string) (Action, error) {
	original, found, err := findByIDOrKey(c, c.Stream(), idOrKey)
	if err != nil {
		return Action{}, err
	}
	if !found || !c.mayBuildOn(original) {
		return Action{}, problem.Missing("action", idOrKey).At("compensates")
	}
	if original.State() != Succeeded {
		const format = "%s is %s, and only what is known to have been applied can be undone"
		return Action{}, original.refusal("nothing_to_compensate", format, original.Key, original.State())
	}
	return original, nil
}

// compensatedBy returns the ID of the action that has undone a, or "" if none has.
func compensatedBy(r store.Reader, a Action) (string, error) {
	const succeeded = compensating + "state || '' = 'succeeded' ORDER BY seq LIMIT 1"
	compensation, _, err := selectAction(store.Unrestricted(r), a.Project, succeeded, a.ActionID)
	return compensation.ActionID, err
}
