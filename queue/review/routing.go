package review

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Routing says who decides a review, and when it moves on. It is zero for a review that has no team, and to which no
// rule has given a deadline or a step.
type Routing struct {
	Team      string `json:"team,omitempty"`
	TeamRule  string `json:"team_rule,omitempty"`  // This rule named Team. It is empty if a request or a budget did.
	AskedTeam string `json:"asked_team,omitempty"` // The request named this team, whether or not it applies.

	// Private is set once the review has belonged to a private team, and nothing clears it.
	Private bool `json:"private,omitempty"`
	// Audience lists the teams that could decide the review at any time since it became private. It only grows.
	Audience []string `json:"audience,omitempty"`

	// RoutedAt is when the review reached its team. Every step counts from then.
	RoutedAt time.Time `json:"routed_at,omitzero"`
	// Steps are the escalations that are still to come, in order.
	Steps []Step `json:"steps,omitempty"`
	// EscalatedTo lists the teams that may decide in the place of Team. Reopening and a change of team empty it,
	// and a team leaves it when the rules no longer have its step.
	EscalatedTo []string `json:"escalated_to,omitempty"`
	// EscalatedBy names the person who took the latest step, if it was taken by hand.
	EscalatedBy string `json:"escalated_by,omitempty"`

	// RuleDeadline is when a rule's timeout ends. The review's Deadline is earlier if the agent asked for that.
	RuleDeadline time.Time `json:"rule_deadline,omitzero"`
	// Expires is set if the review ends at RuleDeadline although the agent's own deadline only makes it overdue.
	Expires bool `json:"expires,omitempty"`
	// StrandedIn names the team in which the review is on record as stranded. See Stranded.
	StrandedIn string `json:"stranded_in,omitempty"`
}

// Step is an escalation that is still to come.
type Step struct {
	Team  string            `json:"team"`
	After duration.Duration `json:"after" doc:"The open time that the rule allows before this step."`
	At    time.Time         `json:"at" doc:"When it will be taken, unless somebody decides first."`
	Early bool              `json:"early,omitempty" doc:"Brought forward, since nobody works again before the rule's deadline."`
}

// Deciders lists the teams that may decide: the review's own, then those that it was escalated to.
// It is empty for a review with no team, which any approver may decide.
func (r Routing) Deciders() []string {
	if r.Team == "" {
		return nil
	}
	return append([]string{r.Team}, r.EscalatedTo...)
}

// Routed records a review's Routing. It follows Opened, and comes again whenever the rules give another result.
type Routed struct {
	Routing
	Deadline    time.Time `json:"deadline,omitzero"`
	OnDeadline  string    `json:"on_deadline,omitempty"`
	NewRevision bool      `json:"new_revision,omitempty"` // Earlier votes lapse.
	// Moved is set if the review was already waiting, and for another team or for none.
	Moved bool `json:"moved,omitempty"`
}

func (Routed) EventType() string { return "review.routed" }

func (e Routed) Describe() string {
	switch {
	case e.Team == "":
		return "left the review to any approver, with the times that the rules set"
	case e.TeamRule == "":
		return "gave the review to the team " + e.Team
	default:
		return "gave the review to the team " + e.Team + ", by rule " + e.TeamRule
	}
}

func (e Routed) apply(r *Review, _ store.Event) {
	if e.Team != r.Team {
		r.Claim = Claim{}
	}
	r.Routing = e.Routing
	r.Deadline = e.Deadline
	r.OnDeadline = e.OnDeadline
	if e.NewRevision {
		r.newRevision()
	}
}

// afterReopening keeps who the review belongs to and who may see it, and starts its steps again. deadline is the one
// that the review is reopened with. If that is still the rule's, it is kept as such.
func (r Routing) afterReopening(deadline time.Time) Routing {
	kept := Routing{
		Team:       r.Team,
		TeamRule:   r.TeamRule,
		AskedTeam:  r.AskedTeam,
		Private:    r.Private,
		Audience:   r.Audience,
		StrandedIn: r.StrandedIn,
	}
	if deadline.Equal(r.RuleDeadline) {
		kept.RuleDeadline = r.RuleDeadline
		kept.Expires = r.Expires
	}
	return kept
}

// moveBack moves all the routing's times back with the clock.
func (r *Routing) moveBack(step time.Duration) {
	r.Steps = slices.Clone(r.Steps)
	times := []*time.Time{&r.RoutedAt, &r.RuleDeadline}
	for i := range r.Steps {
		times = append(times, &r.Steps[i].At)
	}
	for _, at := range times {
		if !at.IsZero() {
			*at = at.Add(-step)
		}
	}
}

// routed is the event that would leave the review as it is.
func (r Review) routed() Routed {
	return Routed{Routing: r.Routing, Deadline: r.Deadline, OnDeadline: r.OnDeadline}
}

// routedBy works out a pending review's routing from what the rules now say of it.
func (r Review) routedBy(rules *policy.Policy, route policy.Assignment, now time.Time) Routed {
	next := r.routed()
	if route.Team != r.Team {
		next.RoutedAt = time.Time{}
		next.EscalatedTo = nil
		next.EscalatedBy = ""
	}
	next.keepEscalationsOf(route)
	next.Team = route.Team
	next.TeamRule = route.Rule
	next.Private = r.Private || route.Private
	next.widenAudience()
	next.setDeadline(route, now)

	next.Steps = nil
	for _, step := range route.Steps {
		if step.Team != next.Team && !slices.Contains(next.EscalatedTo, step.Team) {
			next.Steps = append(next.Steps, Step{Team: step.Team, After: step.After})
		}
	}
	unset := next.RoutedAt.IsZero() && (next.Team != "" || len(next.Steps) > 0)
	if unset || next.RoutedAt.After(now) {
		next.RoutedAt = now
	}
	next.schedule(rules)
	return next
}

// keepEscalationsOf takes out the teams to which a rule that names the team has no step. Otherwise an agent could let
// a small request escalate, and then revise it into one that those teams may not decide.
func (r *Routing) keepEscalationsOf(route policy.Assignment) {
	if route.Rule == "" {
		return
	}
	var kept []string
	for _, team := range r.EscalatedTo {
		if route.EscalatesTo(team) {
			kept = append(kept, team)
		}
	}
	if len(kept) < len(r.EscalatedTo) {
		r.EscalatedTo = kept
		r.EscalatedBy = ""
	}
}

// widenAudience lets every team that can decide a private review see it from now on.
func (r *Routing) widenAudience() {
	if !r.Private {
		return
	}
	for _, team := range append([]string{r.Team}, r.EscalatedTo...) {
		if team != "" && !slices.Contains(r.Audience, team) {
			r.Audience = append(slices.Clone(r.Audience), team)
		}
	}
}

// setDeadline applies the rules' timeout and on_deadline. The timeout counts from now and can only bring a deadline
// forward. So neither an edit nor a newer policy gives a review more time, or ends it on the spot.
func (e *Routed) setDeadline(route policy.Assignment, now time.Time) {
	e.OnDeadline = cmp.Or(route.OnDeadline, e.OnDeadline)
	if route.Timeout == 0 {
		return
	}
	isFirst := e.RuleDeadline.IsZero()
	e.RuleDeadline = clock.Earliest(e.RuleDeadline, now.Add(route.Timeout.Std()).Truncate(time.Microsecond))
	e.Deadline = clock.Earliest(e.Deadline, e.RuleDeadline)
	switch {
	case route.OnDeadline != "":
		e.Expires = false
	case !isFirst || e.OnDeadline != Escalate:
	case e.Deadline.Equal(e.RuleDeadline):
		e.OnDeadline = Expire // Otherwise the agent's on_deadline would keep the review open past the rule's timeout.
	default:
		e.Expires = true
	}
}

// schedule sets the time of each step. A step is due after its open time has passed. It comes earlier if all the teams
// before it close and do not open again before the rule's deadline. The agent's deadline plays no part, or an agent
// could choose who judges it.
func (r *Routing) schedule(rules *policy.Policy) {
	r.Steps = slices.Clone(r.Steps)
	earlierTeams := append([]string{r.Team}, r.EscalatedTo...)
	for i := range r.Steps {
		step := &r.Steps[i]
		step.At = rules.HoursFor(r.Team).Add(r.RoutedAt, step.After.Std()).Truncate(time.Microsecond)
		closing := r.lastOpen(rules, earlierTeams)
		step.Early = closing.Before(r.RuleDeadline) && closing.Before(step.At)
		if step.Early {
			step.At = closing
		}
		earlierTeams = append(earlierTeams, step.Team)
	}
}

// lastOpen is the end of the last open time that any of the teams has before the rule's deadline.
func (r Routing) lastOpen(rules *policy.Policy, teams []string) time.Time {
	last := r.RoutedAt
	for _, team := range teams {
		last = rules.HoursFor(team).LastOpen(last, r.RuleDeadline)
	}
	return last
}

// recordRouting records the routing, unless the review has it already.
func recordRouting(tx *store.Tx, review Review, next Routed) (Review, error) {
	if next.equal(review.routed()) {
		return review, nil
	}
	return observe(tx, review.ID, next)
}

func (e Routed) equal(other Routed) bool { return reflect.DeepEqual(e.inUTC(), other.inUTC()) }

// inUTC gives each time one form, whether it came from a clock or from JSON.
func (e Routed) inUTC() Routed {
	e.Deadline = e.Deadline.UTC()
	e.RoutedAt = e.RoutedAt.UTC()
	e.RuleDeadline = e.RuleDeadline.UTC()
	e.Steps = slices.Clone(e.Steps)
	for i := range e.Steps {
		e.Steps[i].At = e.Steps[i].At.UTC()
	}
	return e
}

// routeNew gives a review that has just been opened its team and its times. asked is the team that its request named.
func (s *Service) routeNew(
	tx *store.Tx, rules policy.InForce, review Review, ruling policy.Ruling, asked string,
) (Review, error) {
	if !rules.Routes() {
		return review, nil
	}
	route := ruling.Route
	if ruling.AutoApprove { // It will not wait, so only its team matters.
		route = policy.Assignment{Team: route.Team, Rule: route.Rule, Private: route.Private}
	}
	next := review.routedBy(rules.Policy, route, tx.Now())
	next.AskedTeam = asked
	review, err := recordRouting(tx, review, next)
	if err != nil || ruling.AutoApprove {
		return review, err
	}
	return s.settleRouting(tx, review)
}

// settleRouting records what follows at once from a review's routing, so that the command's answer shows it.
func (s *Service) settleRouting(tx *store.Tx, review Review) (Review, error) {
	review, err := settleSteps(tx, review)
	if err != nil {
		return Review{}, err
	}
	return s.checkPresence(tx, review)
}
