package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
)

// Fallback says what an action stood in for.
type Fallback struct {
	ActionID string `json:"action_id,omitempty" doc:"Absent if a breaker refused the original before it began."`
	Key      string `json:"key,omitempty"`
	Vendor   string `json:"vendor,omitempty"`
	FirstKey string `json:"first_key,omitempty" doc:"The key at the start of a chain of fallbacks."`
	Approved bool   `json:"approved" doc:"The policy lists this vendor as a fallback for that one."`
}

// checkFallback lets only one of an action and its fallbacks have an effect,
// and refuses a fallback to a vendor that the policy's list leaves out.
func (c *call) checkFallback() error {
	if c.recovering() {
		return nil
	}
	if c.earlier == nil && c.request.FallbackFor != "" {
		if err := c.resolveFallback(c.request.FallbackFor); err != nil {
			return err
		}
	}
	chain, err := c.findFallbackChain()
	if err != nil {
		return err
	}
	if err := c.checkAllFailed(chain); err != nil {
		return err
	}
	if c.terms.Fallback == (Fallback{}) {
		return nil
	}
	originalVendor := c.terms.Fallback.Vendor
	approved, hasList := c.rules.Gate.Fallbacks[originalVendor]
	c.terms.Fallback.Approved = slices.Contains(approved, c.terms.Vendor)
	if hasList && !c.terms.Fallback.Approved {
		const format = "the policy allows only these fallbacks for %s: %s"
		names := cmp.Or(strings.Join(approved, ", "), "none")
		return problem.New(problem.Forbidden, "fallback_not_approved", format, originalVendor, names).
			At("vendor").
			With("fallbacks", approved)
	}
	return nil
}

// resolveFallback sets in the call's terms what it stands in for. That is usually an action. But a key that an open
// breaker refused has no action, so the name may also be an open breaker's vendor, or any key if the policy lists
// the call's vendor as a fallback for an open breaker's.
func (c *call) resolveFallback(name string) error {
	original, found, err := findByIDOrKey(c, c.Stream(), name)
	if err != nil {
		return err
	}
	if found && !c.mayBuildOn(original) {
		return problem.Missing("action", name).At("fallback_for")
	}
	if found {
		c.inherited = original.Privacy
		c.terms.Compensates = original.Compensates // A fallback for a compensation undoes the same action.
		c.terms.Fallback = Fallback{
			ActionID: original.ActionID,
			Key:      original.Key,
			Vendor:   original.Vendor,
			FirstKey: cmp.Or(original.Fallback.FirstKey, original.Key),
		}
		return nil
	}
	open, err := OpenBreakers(c, c.Stream())
	if err != nil {
		return err
	}
	if slices.ContainsFunc(open, func(b Breaker) bool { return b.Vendor == name }) {
		c.terms.Fallback = Fallback{Vendor: name}
		return nil
	}
	for _, breaker := range open {
		if slices.Contains(c.rules.Gate.Fallbacks[breaker.Vendor], c.terms.Vendor) {
			c.terms.Fallback = Fallback{Key: name, Vendor: breaker.Vendor, FirstKey: name}
			return nil
		}
	}
	const format = "fallback_for names %.80q, but there is no such action, " +
		"and the policy does not list this vendor as a fallback for any vendor whose breaker is open"
	return problem.New(problem.NotFound, "not_found", format, name).At("fallback_for")
}

// findFallbackChain reads the other actions for the call's work: the original, unless the call is that,
// and then those of its fallbacks that have not failed.
func (c *call) findFallbackChain() ([]Action, error) {
	firstKey := cmp.Or(c.terms.Fallback.FirstKey, c.terms.Key)
	const notFailed = "stands_for <> '' AND stands_for = ? AND state || '' <> 'failed'"
	fallbacks, err := selectActions(actionTable.Only(c, "stands_for", firstKey), c.Stream(), notFailed, firstKey)
	if err != nil {
		return nil, err
	}
	if firstKey == c.terms.Key {
		return fallbacks, nil
	}
	original, err := selectActions(c, c.Stream(), "key = ?", firstKey)
	if err != nil {
		return nil, err
	}
	return append(original, fallbacks...), nil
}

// checkAllFailed refuses the call if any of some other actions for the same work has had an effect, or may have.
func (c *call) checkAllFailed(others []Action) error {
	for _, other := range others {
		other, err := c.expireLease(other)
		if err != nil {
			return err
		}
		switch {
		case other.InDoubt():
			const format = "%s is for the same work, and its outcome is unknown; settle that one first"
			return other.refusal("duplicates_unknown", format, other.Key)
		case other.State() == Running:
			const format = "%s is for the same work, and is running; wait for its outcome"
			return other.refusal("in_flight", format, other.Key)
		case other.State() == Succeeded:
			const format = "%s is for the same work, and has succeeded; use its result"
			return other.refusal("already_applied", format, other.Key)
		}
	}
	return nil
}
