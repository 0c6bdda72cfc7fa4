package incident

import (
	"context"
	"net/url"
	"slices"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

const tokenFlood = "TokenFlood"

// Flooded records that a token kept sending more than the server takes from one caller.
// Its subject is the token's holder, as the log records an actor.
type Flooded struct {
	Kind policy.ActorKind `json:"kind"`
	Name string           `json:"name"`
	// Excess is how many requests had to wait behind the token's own, or were refused, since the flood began.
	Excess int `json:"excess"`
}

func (Flooded) EventType() string { return "token.flooded" }
func (e Flooded) Describe() string {
	return "found " + e.token() + " flooding the server, with " + words.Count(e.Excess, "request") + " too many"
}

func (e Flooded) token() string {
	if e.Kind == policy.Person {
		return "a personal token of " + e.Name
	}
	return "the " + string(e.Kind) + " token " + e.Name
}

// ReportFlood raises the alert that names a flooding token. It goes before agents' work, that token's above all.
func (s *Service) ReportFlood(ctx context.Context, flooder policy.Actor, excess int) error {
	flooded := Flooded{Kind: flooder.Kind, Name: flooder.Name, Excess: excess}
	return s.guard.Store().Do(ctx, store.Command{
		Stream:   flooder.Project,
		Actor:    store.SystemActor,
		Priority: store.ForResult,
		Run:      func(tx *store.Tx) error { return tx.Append(flooder.String(), flooded) },
	})
}

func (s *Service) registerFloods(schema *store.Schema) {
	store.Declare[Flooded](schema)
	store.React(schema, s.onFlooded)
}

// onFlooded gives each token an incident of its own, since each is halted on its own.
func (s *Service) onFlooded(tx *store.Tx, e store.Event, c Flooded) error {
	summary := words.Capitalized(c.token()) + " is flooding the server with requests"
	labels := map[string]string{"token": c.Name, "kind": string(c.Kind)}
	notice := ownNotice(tokenFlood, summary, Critical, trace.Origin{}, labels)
	notice.Group = "token " + e.Subject
	return s.raiseAlert(tx, newArrival(notice, true), observationOf(e, c))
}

// flooder names the agent or person whose flood this incident is. It is empty for any other incident,
// and for the flood of a token that can submit no work.
func (d Detail) flooder() string {
	for _, kind := range d.Kinds {
		holder := policy.ActorKind(kind.Example.Labels["kind"])
		submitsWork := holder == policy.ActorKind(policy.Agent) || holder == policy.Person
		if kind.Example.Own && kind.Example.Name == tokenFlood && submitsWork {
			return kind.Example.Labels["token"]
		}
	}
	return ""
}

// readFloodWork is readWork for a flood, whose work is known by who submitted it and not by a trace.
func readFloodWork(r store.Reader, project, agent string) (Work, error) {
	halts, err := gate.HaltsOn(r, project, gate.Target{}, gate.Target{Agent: agent})
	if err != nil {
		return Work{}, err
	}
	pending, err := review.PendingFrom(r, project, agent, MostNamed)
	if err != nil {
		return Work{}, err
	}
	w := Work{Agent: agent}.withHalts(halts)
	w.Waiting, err = sumUpWaiting(r, project, pending)
	return w, err
}

// floodSafety never calls a flood contained, since a halt does not stop its requests.
func (w Work) floodSafety() SafeState {
	reasons := []Reason{relief("No review of %s is waiting.", w.Agent)}
	if w.PendingReviews > 0 {
		reasons[0] = worry("%s waiting from %s.", are(w.PendingReviews, "review"), w.Agent)
	}
	if len(w.Halts) == 0 {
		reasons = append(reasons, worry("%s is not halted.", w.Agent))
	}
	for _, halt := range w.Halts {
		reasons = append(reasons, halted(halt))
	}
	const summary = "Sluice counts this token's reviews, but not its actions."
	return SafeState{State: Unseen, Summary: summary, Reasons: worriesFirst(reasons)}
}

// floodSteps offers the ways to stop a flooding token.
func (d Detail) floodSteps() (next []NextAction) {
	if !slices.ContainsFunc(d.Kinds, func(k Kind) bool { return k.isOwnAndFiring() && k.Example.Name == tokenFlood }) {
		return nil
	}
	if name := d.Work.Agent; name != "" {
		query := "?agent=" + url.QueryEscape(name)
		if !slices.ContainsFunc(d.Work.Halts, func(h gate.Halt) bool { return h.Agent == name }) {
			next = append(next, NextAction{HaltAgent, "Halt this agent: " + name, "/halts" + query, policy.Operate})
		}
		const cancel = "Cancel its pending reviews"
		next = append(next, NextAction{CancelReviews, cancel, "/agents/cancel-reviews" + query, policy.Operate})
	}
	const revoke = "Revoke the token, if the flood goes on"
	return append(next, NextAction{RevokeToken, revoke, "/settings/tokens", policy.Administer})
}
