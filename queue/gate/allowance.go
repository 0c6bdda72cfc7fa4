package gate

import (
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// checkAllowance keeps an approval that an allowance gave within what an allowance may cover. Nobody read that review,
// and the real call may show what it left out: a vendor, a cost, or that it cannot be undone.
func (c *call) checkAllowance() error {
	if !c.approval.UnderAllowance() {
		return nil
	}
	const given = "an allowance gave that approval, and "
	const askPerson = "; ask again under a new key, and say so in the review"
	switch {
	case c.ruling.Irreversibility == risk.Irreversible:
		return c.refuseApproval("approval_required", given+"this call cannot be undone"+askPerson)
	case c.ruling.Individual:
		rule := c.ruling.RuleThat(func(e policy.Effects) bool { return e.Individual })
		return c.refuseApproval("approval_required", given+"rule %s requires a person to read this call", rule)
	case c.approval.Allowance.NoCost && c.terms.Cost > 0:
		return c.refuseApproval("approval_mismatch", given+"it covers nothing that has a cost"+askAgain)
	default:
		return nil
	}
}

// haltsReview implements review.Halted. Only the gateway's reviews name a vendor. For any other, a vendor's halt
// takes effect at the gate.
func (s *Service) haltsReview(r store.Reader, asked review.Review) (bool, error) {
	if err := s.requireTraces(); err != nil {
		return false, err
	}
	scope := haltScope{
		vendor:  asked.Vendor,
		agents:  []string{policy.NameOf(asked.SubmittedBy)},
		origins: []trace.Origin{asked.Origin},
	}
	_, halted, err := scope.findHalt(r, asked.Project, s.roots)
	return halted, err
}
