package review

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Submit puts an approval in the queue. The same key and digest is the same review,
// whatever else a repeat says.
func (s *Service) Submit(ctx context.Context, actor policy.Actor, request Request) (detail Detail, created bool, err error) {
	request.Origin = request.Normalized(actor.Trace)
	if err := request.validate(); err != nil {
		return Detail{}, false, err
	}
	digest, err := request.digest()
	if err != nil {
		return Detail{}, false, err
	}
	err = s.guard.Enter(ctx, actor, func(tx *store.Tx, actor policy.Actor) error {
		terms, _ := request.split()
		if err := requireSubmitter(tx, actor, terms); err != nil {
			return err
		}
		earlier, found, err := FindByKey(tx, tx.Stream(), Approval, request.Key)
		switch {
		case err != nil:
		case !found:
			detail, err = s.submitNew(tx, actor, request, digest)
			created = true
		case earlier.askedDigest() != digest:
			err = problem.KeyReused(request.Key, "action")
		default:
			if earlier, err = settleDeadline(tx, earlier); err == nil {
				detail, err = earlier.WithContent(tx)
			}
		}
		return err
	})
	return detail, created, err
}

// requireSubmitter guards asking, cancelling and reopening alike.
func requireSubmitter(tx *store.Tx, actor policy.Actor, terms Terms) error {
	if err := policy.Require(tx, actor, policy.Submit, terms.Origin); err != nil || terms.Action == "" {
		return err
	}
	return policy.RequireScope(tx, actor, terms.Action, terms.Origin)
}

func (s *Service) submitNew(tx *store.Tx, actor policy.Actor, request Request, digest string) (Detail, error) {
	terms, content := request.split()
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return Detail{}, err
	}
	terms.ValidFor = duration.Duration(terms.ValidFor.Or(rules.Reviews.ValidFor))
	if terms.Deadline, err = request.resolve(tx.Now(), terms.OnDeadline); err != nil {
		return Detail{}, err
	}
	if err := ValidateEvidence(tx, tx.Stream(), content.Evidence); err != nil {
		return Detail{}, err
	}
	if err := RequireCurrentInputs(tx, tx.Stream(), terms.Inputs); err != nil {
		return Detail{}, err
	}
	ruling, err := ruleOnRequest(tx, rules, actor, request, tx.Now())
	if err != nil {
		return Detail{}, err
	}
	if denial := ruling.Denial(); denial != nil {
		return Detail{}, policy.Deny(tx, actor, terms.Origin, denial)
	}
	if ruling.Terms.Refusal != nil {
		return Detail{}, ruling.Terms.Refusal
	}
	if err := s.enterUnderPressure(tx, rules.Pressure, terms.Admission, ruling); err != nil {
		return Detail{}, err
	}
	terms.BudgetRisk = ruling.Terms.AtRisk(request.BudgetRisk)
	opened := Opened{Terms: terms, Demands: demandsOf(ruling, rules.Version), Version: Version{Digest: digest}}
	review, err := open(tx, opened, content)
	if err != nil {
		return Detail{}, err
	}
	review, err = reprice(tx, review, ruling.Terms, request.BudgetRisk)
	if err != nil {
		return Detail{}, err
	}
	if ruling.AutoApprove {
		review, err = approveByRule(tx, review, ruling.Limits)
	}
	return Detail{Review: review, Content: content}, err
}

// ruleOnRequest runs the rules on a request, and hands it to a person if it would pass a limit. It writes nothing.
func ruleOnRequest(
	r store.Reader, rules policy.InForce, actor policy.Actor, request Request, now time.Time,
) (policy.Ruling, error) {
	terms, content := request.split()
	facts := terms.Facts(actor.Name, content.Args)
	facts.Described = content.Facts
	ruling := rules.Evaluate(facts)
	if !ruling.AutoApprove {
		return ruling, nil
	}
	use := LimitUse{
		Project:  actor.Project,
		Action:   terms.Action,
		Amount:   ruling.Terms.AtRisk(terms.BudgetRisk),
		Currency: rules.Currency,
		At:       now,
	}
	err := use.CheckLimits(r, &ruling)
	return ruling, err
}

// Forecast is what Submit would make of a request that has a new key.
type Forecast struct {
	Ruling policy.Ruling
	Digest string // Of its action.
}

// Forecast runs the rules and their limits on a request, for a caller that has checked the actor's access.
// It writes nothing. The request needs no key and no title, since no rule reads those.
func (s *Service) Forecast(r store.Reader, actor policy.Actor, request Request, now time.Time) (Forecast, error) {
	request.Key = cmp.Or(request.Key, "none")
	request.Title = cmp.Or(request.Title, "none")
	if err := request.validate(); err != nil {
		return Forecast{}, err
	}
	digest, err := request.digest()
	if err != nil {
		return Forecast{}, err
	}
	rules, err := s.policies.Current(r, actor.Project)
	if err != nil {
		return Forecast{}, err
	}
	ruling, err := ruleOnRequest(r, rules, actor, request, now)
	return Forecast{Ruling: ruling, Digest: digest}, err
}

// enterUnderPressure turns away only reversible work that would add to people's load.
func (s *Service) enterUnderPressure(tx *store.Tx, rules policy.Pressure, admission string, ruling policy.Ruling) error {
	admitted, err := s.pressure.TakePlace(tx, admission)
	if err != nil || admitted || ruling.AutoApprove || ruling.Irreversibility != risk.Reversible {
		return err
	}
	pending, err := pendingApprovals(tx, tx.Stream())
	if err != nil {
		return err
	}
	return s.pressure.TurnAway(tx, rules, pending)
}

func open(tx *store.Tx, opened Opened, content Content) (review Review, err error) {
	id := ids.New()
	if opened.Body, err = putContent(tx, id, content); err != nil {
		return Review{}, err
	}
	return record(tx, id, opened)
}

func approveByRule(tx *store.Tx, review Review, limits []policy.Limit) (Review, error) {
	for _, limit := range limits {
		count, err := NewLimitCount(tx, limit, review.AtRisk())
		if err != nil {
			return review, err
		}
		if err := tx.AppendAs(store.SystemActor, review.ID, Counted{count}); err != nil {
			return review, err
		}
	}
	rule := review.Rules[slices.IndexFunc(review.Rules, func(m policy.Match) bool { return m.AutoApprove })]
	return observe(tx, review.ID, Decided{
		Voted:      Voted{Choice: Approve, Note: "rule " + rule.Name, Revision: review.Revision},
		Automatic:  true,
		ValidUntil: tx.Now().Add(review.ValidFor.Std()),
	})
}
