package gate

import (
	"context"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// rehearse records a preview's findings for real and rolls them back. Each finding takes its Effect from that,
// and one that is refused joins the rows that are left.
func (s *Service) rehearse(ctx context.Context, actor policy.Actor, preview Preview) (Preview, error) {
	proposals := preview.Settle
	if len(proposals) == 0 {
		return preview, nil
	}
	rehearsal, _ := store.Rehearse(ctx)
	outcomes, err := s.rehearsedOutcomes(rehearsal, actor, Settlements(proposals))
	if err != nil {
		return Preview{}, err
	}
	preview.Settle = []Proposal{}
	for i, proposal := range proposals {
		outcome := outcomes[i]
		if outcome.Code != "" {
			proposal.Remark = outcome.Detail
			proposal.Discrepancy = outcome.Discrepancy
			preview.Leave = append(preview.Leave, proposal)
			continue
		}
		proposal.Effect = outcome.Effect
		proposal.Remark = joinRemarks(proposal.Remark, outcome.Effect.warning())
		preview.Settle = append(preview.Settle, proposal)
	}
	return preview, nil
}

// rehearsedOutcomes is SettleMany for a rehearsal. One amount that the books cannot take fails the whole command,
// so it halves the list until it has found each such settlement, and gives it that refusal as its outcome.
func (s *Service) rehearsedOutcomes(
	rehearsal context.Context, actor policy.Actor, settlements []Settlement,
) ([]Outcome, error) {
	outcomes, err := s.SettleMany(rehearsal, actor, "a preview", settlements)
	if !problem.Is(err, problem.Invalid) {
		return outcomes, err
	}
	if len(settlements) == 1 {
		return []Outcome{Outcome{}.refused(err)}, nil
	}
	half := len(settlements) / 2
	first, err := s.rehearsedOutcomes(rehearsal, actor, settlements[:half])
	if err != nil {
		return nil, err
	}
	second, err := s.rehearsedOutcomes(rehearsal, actor, settlements[half:])
	return append(first, second...), err
}

// warning is the remark on a finding that raises an alert. It is empty for any other.
func (e Effect) warning() string {
	switch {
	case e.Contradicted:
		return "it was taken to have failed, so this raises an alert"
	case e.Overran:
		return "more than was held, so this raises an alert"
	default:
		return ""
	}
}
