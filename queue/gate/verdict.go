package gate

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Verdict is what would become of an action if a review of it were submitted now.
type Verdict string

// The verdicts.
const (
	Allow     Verdict = "allow" // A rule would approve it.
	Ask       Verdict = "ask"   // A person would decide.
	Deny      Verdict = "deny"  // A rule, a halt or the token's scope stops it.
	NoOpinion Verdict = "none"  // No rule matches.
)

// Checked is the answer of Check.
type Checked struct {
	Verdict    Verdict        `json:"verdict" enum:"allow,ask,deny,none" doc:"Even allow authorizes nothing: submit a review."`
	Rules      []policy.Match `json:"rules" doc:"The rules that match."`
	Reason     string         `json:"reason,omitempty" doc:"Why it is denied, or what became of a review that people have not approved."`
	BudgetRisk *money.Amount  `json:"budget_risk,omitempty" doc:"The money at risk, after any rule's cost."`
	Budget     string         `json:"budget,omitempty" doc:"The budget that a rule pays for it from."`
	Team       string         `json:"team,omitempty" doc:"The team that a review of it would belong to."`
	HaltID     string         `json:"halt_id,omitempty"`
}

// Check says what the rules and the halts make of a review that has not been submitted.
// It writes nothing and authorizes nothing.
func (s *Service) Check(ctx context.Context, actor policy.Actor, request review.Request) (Checked, error) {
	if err := s.requireTraces(); err != nil {
		return Checked{}, err
	}
	request.Origin = request.Normalized(actor.Trace)
	return policy.Query(ctx, s.guard, actor, policy.Submit, func(r store.Reader) (Checked, error) {
		return s.check(r, actor, request, s.guard.Store().Now())
	})
}

func (s *Service) check(r store.Reader, actor policy.Actor, request review.Request, now time.Time) (Checked, error) {
	forecast, err := s.reviews.Forecast(r, actor, request, now)
	if err != nil {
		return Checked{}, err
	}
	scope := haltScope{agents: []string{actor.Name}, origins: []trace.Origin{request.Origin}}
	halt, halted, err := scope.findHalt(r, actor.Project, s.roots)
	if err != nil {
		return Checked{}, err
	}
	asker := review.Asker{Key: request.Key, By: actor.String(), Origin: request.Origin}
	objection, objected, err := asker.Objection(store.Unrestricted(r), actor.Project, forecast.Digest, now)
	if err != nil {
		return Checked{}, err
	}

	ruling := forecast.Ruling
	checked := Checked{
		Verdict:    Deny,
		Rules:      append([]policy.Match{}, ruling.Matches...),
		BudgetRisk: ruling.Terms.AtRisk(request.BudgetRisk),
		Budget:     ruling.Terms.Budget,
		Team:       ruling.Route.Team,
	}
	switch {
	case request.Action != nil && !actor.InScope(request.Action.Name):
		checked.Reason = actor.OutOfScope(request.Action.Name).Error()
	case halted:
		checked.Reason = halt.refusal().Error()
		checked.HaltID = halt.ID
	case ruling.Deny:
		checked.Reason = ruling.Denial().Error()
	case ruling.Terms.Refusal != nil:
		checked.Reason = ruling.Terms.Refusal.Error()
	case objected:
		checked.Verdict = Ask
		checked.Reason = refuseObjection(actor, objectionFormat, objection).Error()
	case request.Question != nil || request.Supersedes != "":
		checked.Verdict = Ask
	case len(ruling.Matches) == 0:
		checked.Verdict = NoOpinion
	case !ruling.AutoApprove:
		checked.Verdict = Ask
	default:
		checked.Verdict = Allow
	}
	return checked, nil
}
