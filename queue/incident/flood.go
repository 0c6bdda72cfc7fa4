package incident

import (
	"context"
	"net/url"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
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

// floodSteps offers the ways to stop a flooding token. Only agents and people can submit work.
func floodSteps(kinds []Kind) (next []NextAction) {
	for _, kind := range kinds {
		if kind.Example.Name != tokenFlood || !kind.isOwnAndFiring() {
			continue
		}
		name := kind.Example.Labels["token"]
		holder := policy.ActorKind(kind.Example.Labels["kind"])
		if holder == policy.ActorKind(policy.Agent) || holder == policy.Person {
			query := "?agent=" + url.QueryEscape(name)
			next = append(next,
				NextAction{HaltAgent, "Halt this agent: " + name, "/halts" + query, policy.Operate},
				NextAction{CancelReviews, "Cancel its pending reviews", "/agents/cancel-reviews" + query, policy.Operate},
			)
		}
		const revoke = "Revoke the token, if the flood goes on"
		next = append(next, NextAction{RevokeToken, revoke, "/settings/tokens", policy.Administer})
	}
	return next
}
