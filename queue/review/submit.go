package review

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/store"
)

// Submit puts an approval or a question in the queue. A request with the key and the digest of an earlier one is a
// repeat, whatever else it says: Submit returns the earlier review, and created is false. The one exception is a
// request that would supersede a review which the earlier one did not.
func (s *Service) Submit(
	ctx context.Context, actor policy.Actor, request Request,
) (detail Detail, created bool, err error) {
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
		earlier, found, err := findSubmitted(tx, request.Key)
		if err != nil {
			return err
		}
		created = !found
		switch {
		case found && !actor.Sees(earlier.SeenBy()):
			err = problem.KeyReused(request.Key, "action") // The answer is the same to a right guess and to a wrong one.
		case found && request.Supersedes != "" && request.Supersedes != earlier.Supersedes:
			err = problem.KeyReused(request.Key, "version")
		case found:
			detail, err = submitAgain(tx, earlier, digest)
		case request.Supersedes != "":
			detail, err = s.submitRound(tx, actor, request, digest)
		default:
			detail, err = s.submitNew(tx, actor, request, digest)
		}
		return err
	})
	return detail, created, err
}

// requireSubmitter refuses an actor who could not have submitted a review with these terms. The same permission
// and scope are needed to cancel it, to reopen it and to comment on it.
func requireSubmitter(tx *store.Tx, actor policy.Actor, terms Terms) error {
	if err := policy.Require(tx, actor, policy.Submit, terms.Origin); err != nil {
		return err
	}
	if terms.Action == "" {
		return nil
	}
	return policy.RequireScope(tx, actor, terms.Action, terms.Origin)
}

// submitAgain answers a request whose key an earlier review has. digest is the request's.
func submitAgain(tx *store.Tx, earlier Review, digest string) (Detail, error) {
	if earlier.askedDigest() != digest && earlier.Kind == Question {
		return Detail{}, problem.KeyReused(earlier.Key, "question")
	}
	if earlier.askedDigest() != digest {
		return Detail{}, problem.KeyReused(earlier.Key, "action")
	}
	current, err := settle(tx, earlier)
	if err != nil {
		return Detail{}, err
	}
	return current.WithContent(tx)
}

func (s *Service) submitNew(tx *store.Tx, actor policy.Actor, request Request, digest string) (Detail, error) {
	terms, content := request.split()
	if terms.Action != "" && terms.RunID != "" {
		content.TokenID = actor.TokenID
	}
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return Detail{}, err
	}
	terms.ValidFor = duration.Duration(terms.ValidFor.Or(rules.Reviews.ValidFor))
	terms.Deadline, err = request.resolve(tx.Now(), terms.OnDeadline)
	if err != nil {
		return Detail{}, err
	}
	if err := ValidateEvidence(actor.View(tx), tx.Stream(), content.Evidence); err != nil {
		return Detail{}, err
	}
	if err := content.Question.requireFiles(actor.View(tx), tx.Stream()); err != nil {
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
	terms.BudgetRisk = ruling.Terms.AtRisk(request.BudgetRisk)
	opened := RoundOpened{
		Opened:     Opened{Terms: terms, Demands: demandsOf(ruling, rules.Version), Version: Version{Digest: digest}},
		RoundTerms: request.roundTerms(),
	}
	covered, err := s.findCover(tx, draftOf(actor, opened, content, ruling.Route), ruling, request.Relayed)
	if err != nil {
		return Detail{}, err
	}
	if err := s.applyPressure(tx, rules, request, covered.appliedTo(ruling)); err != nil {
		return Detail{}, err
	}

	review, err := openFor(tx, actor, opened, content)
	if err != nil {
		return Detail{}, err
	}
	review, err = markOutsideScope(tx, actor, review)
	if err != nil {
		return Detail{}, err
	}
	review, err = s.routeNew(tx, rules, review, covered.appliedTo(ruling), request.Team)
	if err != nil {
		return Detail{}, err
	}
	if err := AttachFiles(tx, actor, review.ID, review.Private, content.Uploads()); err != nil {
		return Detail{}, err
	}
	review, err = reprice(tx, review, ruling.Terms, request.BudgetRisk)
	if err != nil {
		return Detail{}, err
	}
	review, err = covered.record(tx, review)
	if err != nil {
		return Detail{}, err
	}
	if ruling.AutoApprove {
		review, err = approveByRule(tx, review, ruling.Limits)
		if err != nil {
			return Detail{}, err
		}
	}
	return Detail{Review: review, Content: content}, nil
}

// ruleOnRequest runs the rules on a request, and hands it to a person if it would pass a limit. It writes nothing.
func ruleOnRequest(
	r store.Reader, rules policy.InForce, actor policy.Actor, request Request, now time.Time,
) (policy.Ruling, error) {
	if err := rules.CheckTeam("team", request.Team); err != nil {
		return policy.Ruling{}, err
	}
	terms, content := request.split()
	facts := terms.Facts(actor.Name, content.Args)
	facts.Described = content.Facts
	facts.Budget = content.NamedBudget
	facts.Team = request.Team
	ruling := request.roundTerms().narrow(terms.Kind, rules.Evaluate(facts))
	request.handToPerson(&ruling)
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

// applyPressure takes a place from the request's admission, if that has one for the review's team. Without a place,
// a request that needs a person may be turned away when the team's queue is full, but never an irreversible one.
func (s *Service) applyPressure(tx *store.Tx, rules policy.InForce, request Request, ruling policy.Ruling) error {
	team := ruling.Route.Team
	pace := s.pressure.For(team)
	admitted, err := pace.TakePlace(tx, request.Admission)
	if err != nil {
		return err
	}
	mayWait := pressure.MayTurnAway(rules.PressureFor(team), ruling.Irreversibility)
	if admitted || request.expected || ruling.AutoApprove || !mayWait {
		return nil
	}
	pending, err := pendingLoad(tx, tx.Stream(), team)
	if err != nil {
		return err
	}
	return pace.TurnAway(tx, rules, ruling.Irreversibility, pending)
}

// open stores the content and records a new review. It fills in opened.Body.
func open(tx *store.Tx, opened RoundOpened, content Content) (Review, error) {
	id := ids.New()
	body, err := putContent(tx, id, content)
	if err != nil {
		return Review{}, err
	}
	opened.Body = body
	return record(tx, id, opened.event())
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
