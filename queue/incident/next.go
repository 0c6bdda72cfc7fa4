package incident

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
)

// Move is a sort of thing that somebody can do about an incident.
type Move string

// The moves, in the order that they are offered.
const (
	HaltAgent       Move = "halt_agent"
	CancelReviews   Move = "cancel_reviews"
	RevokeToken     Move = "revoke_token"
	ResolveOutcomes Move = "resolve_outcomes"
	CheckAction     Move = "check_action"
	HaltWork        Move = "halt"
	TopUp           Move = "top_up"
	OpenRunbook     Move = "runbook"
	DecideReviews   Move = "decide_reviews"
	CheckAccess     Move = "check_access"
	LiftHalt        Move = "lift_halt"
	CloseBreaker    Move = "close_breaker"
	Acknowledge     Move = "acknowledge"
	Close           Move = "resolve"
)

// NextAction is one step, and the page on which to take it.
type NextAction struct {
	Move  Move
	Label string
	Link  string            // a path in the console, or a runbook's URL
	Needs policy.Permission // the permission that the step needs
}

// Path is the address of an incident's page.
func Path(id string) string { return "/incidents/" + id }

const mostRunbooks = 3

// nextActions lists what can be done about an incident, the most urgent first.
func nextActions(d Detail) []NextAction {
	return slices.Concat(
		d.floodSteps(),
		staffingSteps(d.Kinds),
		d.Work.outcomeSteps(d.Incident),
		actionChecks(d.Kinds),
		d.Work.haltSteps(d.Incident),
		d.Work.topUps(),
		runbooks(d.Kinds),
		d.followUp(),
	)
}

func (w Work) outcomeSteps(i Incident) []NextAction {
	if w.Unknown == 0 {
		return nil
	}
	label := "Find out whether " + words.Count(w.Unknown, "call") + " took effect"
	return []NextAction{{ResolveOutcomes, label, w.outcomesPath(i), policy.Operate}}
}

// actionChecks offers, for each kind of alert that is about a single action, a link to one such action.
func actionChecks(kinds []Kind) (next []NextAction) {
	labels := map[string]string{
		costOverrun:   "See what %s cost, and who said so",
		contradiction: "Ask the vendor what happened to %s",
	}
	for _, kind := range kinds {
		label := labels[kind.Example.Name]
		if label == "" || !kind.isOwnAndFiring() {
			continue
		}
		key := kind.Example.Labels["key"]
		link := "/outcomes?key=" + url.QueryEscape(key)
		next = append(next, NextAction{CheckAction, fmt.Sprintf(label, key), link, policy.Read})
	}
	return next
}

func (k Kind) isOwnAndFiring() bool { return k.Example.Own && k.Tally.Firing() > 0 }

func (w Work) haltSteps(i Incident) []NextAction {
	if !i.Unresolved() || w.Halt != nil || w.Stoppable == (gate.Target{}) {
		return nil
	}
	what := "for " + w.Stoppable.String()
	if i.RootTraceID != "" {
		what = "on this trace"
	}
	return []NextAction{{HaltWork, "Stop new actions " + what, Path(i.ID) + "/halt", policy.Operate}}
}

func (w Work) outcomesPath(i Incident) string {
	switch {
	case w.Unknown == 1 && w.OutcomeReview != "":
		return "/reviews/" + w.OutcomeReview
	case i.Vendor != "":
		return "/outcomes?vendor=" + url.QueryEscape(i.Vendor)
	default:
		return "/outcomes?incident=" + i.ID
	}
}

func (w Work) topUps() (next []NextAction) {
	for _, e := range w.Escalations {
		label := fmt.Sprintf("Top up the budget %s, or refuse", e.About)
		next = append(next, NextAction{TopUp, label, "/reviews/" + e.ID, policy.OwnBudgets})
	}
	return next
}

func runbooks(kinds []Kind) (next []NextAction) {
	for _, kind := range kinds {
		link := kind.Example.RunbookURL
		listed := slices.ContainsFunc(next, func(n NextAction) bool { return n.Link == link })
		if link != "" && !listed && len(next) < mostRunbooks {
			next = append(next, NextAction{OpenRunbook, "Runbook for " + kind.Example.Name, link, policy.Read})
		}
	}
	return next
}

func (d Detail) followUp() (next []NextAction) {
	w := d.Work
	if w.FirstReview != "" && w.Agent == "" { // A flood's reviews are for cancelling.
		label := "Decide " + words.Count(w.Approvals, "approval") + " that this work waits for"
		next = append(next, NextAction{DecideReviews, label, "/reviews/" + w.FirstReview, policy.Approve})
	}
	if slices.ContainsFunc(d.Kinds, func(k Kind) bool { return k.isOwnAndFiring() && k.Example.Name == accessDenied }) {
		const label = "See what was refused, and to which token"
		next = append(next, NextAction{CheckAccess, label, "/audit?type=access.denied", policy.Read})
	}
	next = append(next, d.liftSteps()...)
	if d.Vendor != "" && len(w.Breakers) > 0 && w.Halt == nil && w.Unknown == 0 {
		const label = "Close the breaker, or wait: it closes once enough test calls succeed"
		next = append(next, NextAction{CloseBreaker, label, "/halts", policy.Operate})
	}
	switch d.State {
	case StateOpen:
		next = append(next, NextAction{Acknowledge, "Tell your team that you are working on it", Path(d.ID), policy.Operate})
	case StateAcknowledged:
		const label = "Resolve the incident, once it is over"
		next = append(next, NextAction{Close, label, Path(d.ID) + "/resolve", policy.Operate})
	}
	return next
}
