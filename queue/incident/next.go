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
	Needs policy.Permission // what it takes, beyond reading
}

// Path is the address of an incident's page.
func Path(id string) string { return "/incidents/" + id }

const mostRunbooks = 3

func nextActions(d Detail) []NextAction {
	return slices.Concat(d.Work.doubts(d.Incident), suspects(d.Kinds), d.Work.containment(d.Incident), d.Work.money(), runbooks(d.Kinds), d.followUp())
}

func (w Work) doubts(i Incident) []NextAction {
	if w.Unknown == 0 {
		return nil
	}
	return []NextAction{{ResolveOutcomes, "Find out whether " + words.Count(w.Unknown, "call") + " took effect", w.outcomesPath(i), policy.Operate}}
}

// suspects leads from each kind of alert about one action to an action that raised it.
func suspects(kinds []Kind) (next []NextAction) {
	labels := map[string]string{costOverrun: "See what %s cost, and who said so", contradiction: "Check with the vendor what became of %s"}
	for _, kind := range kinds {
		if label, key := labels[kind.Example.Name], kind.Example.Labels["key"]; label != "" && kind.Example.Own && kind.Tally.Firing() > 0 {
			next = append(next, NextAction{CheckAction, fmt.Sprintf(label, key), "/outcomes?key=" + url.QueryEscape(key), policy.Read})
		}
	}
	return next
}

func (w Work) containment(i Incident) (next []NextAction) {
	if i.Unresolved() && w.Halt == nil && w.Stoppable != (gate.Target{}) {
		what := "for " + w.Stoppable.String()
		if i.RootTraceID != "" {
			what = "on this trace"
		}
		next = append(next, NextAction{HaltWork, "Stop new actions " + what, Path(i.ID) + "/halt", policy.Operate})
	}
	return next
}

func (w Work) outcomesPath(i Incident) string {
	switch {
	case w.Unknown == 1 && w.OutcomeReview != "":
		return "/reviews/" + w.OutcomeReview
	case i.Vendor != "":
		return "/outcomes?vendor=" + url.QueryEscape(i.Vendor)
	default:
		return "/outcomes"
	}
}

func (w Work) money() (next []NextAction) {
	for _, e := range w.Escalations {
		next = append(next, NextAction{TopUp, fmt.Sprintf("Top up the budget %s, or change course", e.About), "/reviews/" + e.ID, policy.OwnBudgets})
	}
	return next
}

func runbooks(kinds []Kind) (next []NextAction) {
	for _, kind := range kinds {
		link := kind.Example.RunbookURL
		if link != "" && len(next) < mostRunbooks && !slices.ContainsFunc(next, func(n NextAction) bool { return n.Link == link }) {
			next = append(next, NextAction{OpenRunbook, "Runbook for " + kind.Example.Name, link, policy.Read})
		}
	}
	return next
}

func (d Detail) followUp() (next []NextAction) {
	w := d.Work
	if w.FirstReview != "" {
		next = append(next, NextAction{DecideReviews, "Decide " + words.Count(w.Approvals, "approval") + " that this work waits for", "/reviews/" + w.FirstReview, policy.Approve})
	}
	if slices.ContainsFunc(d.Kinds, func(k Kind) bool { return k.Example.Own && k.Example.Name == accessDenied && k.Tally.Firing() > 0 }) {
		next = append(next, NextAction{CheckAccess, "See what was refused, and to which token", "/audit?type=access.denied", policy.Read})
	}
	if w.Halt != nil && w.Halt.Target != (gate.Target{}) && w.Unknown == 0 {
		next = append(next, NextAction{LiftHalt, "Let new actions start again, once the cause is mended", Path(d.ID) + "/halt", policy.Operate})
	}
	if d.Vendor != "" && len(w.Breakers) > 0 && w.Halt == nil && w.Unknown == 0 {
		next = append(next, NextAction{CloseBreaker, "Wait for probes to close the breaker, or close it yourself", "/halts", policy.Operate})
	}
	switch d.State {
	case StateOpen:
		next = append(next, NextAction{Acknowledge, "Tell your team that you are on it", Path(d.ID), policy.Operate})
	case StateAcknowledged:
		next = append(next, NextAction{Close, "Resolve the incident, once it is over", Path(d.ID) + "/resolve", policy.Operate})
	}
	return next
}
