package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
)

// checkFallback lets only one of an action and its fallbacks have an effect.
func (c *call) checkFallback() (err error) {
	if c.recovering() {
		return nil
	}
	if c.earlier == nil && c.request.FallbackFor != "" {
		if c.terms.Fallback, err = c.resolveFallback(c.request.FallbackFor); err != nil {
			return err
		}
	}
	if err := c.checkRelatives(); err != nil || c.terms.Fallback == (Fallback{}) {
		return err
	}
	from := c.terms.Fallback.Vendor
	approved, listed := c.rules.Gate.Fallbacks[from]
	if c.terms.Fallback.Approved = slices.Contains(approved, c.terms.Vendor); listed && !c.terms.Fallback.Approved {
		return problem.New(problem.Forbidden, "fallback_not_approved", "the policy lets only these stand in for %s: %s", from, cmp.Or(strings.Join(approved, ", "), "none")).
			At("vendor").With("fallbacks", approved)
	}
	return nil
}

// resolveFallback finds what a call stands in for. A key that an open breaker refused has no action, so the breaker vouches for it.
func (c *call) resolveFallback(named string) (Fallback, error) {
	original, found, err := findNamed(c, c.Stream(), named)
	if found || err != nil {
		c.terms.Compensates = original.Compensates // A stand-in for a compensation undoes the same action.
		return Fallback{ActionID: original.ActionID, Key: original.Key, Vendor: original.Vendor, FirstKey: cmp.Or(original.Fallback.FirstKey, original.Key)}, err
	}
	open, err := OpenBreakers(c, c.Stream())
	for _, breaker := range open {
		if breaker.Vendor == named {
			return Fallback{Vendor: named}, err
		}
	}
	for _, breaker := range open {
		if slices.Contains(c.rules.Gate.Fallbacks[breaker.Vendor], c.terms.Vendor) {
			return Fallback{Key: named, Vendor: breaker.Vendor, FirstKey: named}, err
		}
	}
	return Fallback{}, cmp.Or[error](err, problem.New(problem.NotFound, "not_found",
		"there is no action %.80q to stand in for, and no open breaker that the policy lets this vendor stand in for", named).At("fallback_for"))
}

func (c *call) checkRelatives() error {
	first := cmp.Or(c.terms.Fallback.FirstKey, c.terms.Key)
	relatives, err := selectActions(actionTable.Only(c, "stands_for", first), c.Stream(), "stands_for <> '' AND stands_for = ? AND state || '' <> 'failed'", first)
	if err != nil {
		return err
	}
	if first != c.terms.Key {
		original, err := selectActions(c, c.Stream(), "key = ?", first)
		if relatives = append(original, relatives...); err != nil {
			return err
		}
	}
	return c.checkAllFailed(relatives)
}

// checkAllFailed refuses the call if any of some other actions for the same work has had an effect, or may have.
func (c *call) checkAllFailed(relatives []Action) error {
	for _, relative := range relatives {
		relative, err := c.current(relative)
		if err != nil {
			return err
		}
		if err := relative.refuseRelative(); err != nil {
			return err
		}
	}
	return nil
}

func (a Action) refuseRelative() error {
	switch {
	case a.InDoubt():
		return a.refusal("duplicates_unknown", "%s is for the same work, and its outcome is unknown; settle that one first", a.Key)
	case a.State() == Running:
		return a.refusal("in_flight", "%s is for the same work, and is running; wait for its outcome", a.Key)
	case a.State() == Succeeded:
		return a.refusal("already_applied", "%s is for the same work, and has succeeded; use its result", a.Key)
	default:
		return nil
	}
}
