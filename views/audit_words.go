package views

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// did says what an entry's actor did.
func (a Audit) did(ctx context.Context, entry queue.Entry) string {
	if text := budgetEventWords(ctx, entry.Payload); text != "" {
		return text
	}
	return EventWords(ctx, a.Reviews[entry.Subject], entry)
}

// about names an entry's subject, unless the words that the page has for it already do.
func (a Audit) about(entry queue.Entry, did string) string {
	if e, ok := entry.Payload.(actionEvent); ok {
		return pick(strings.Contains(did, e.Label()), "", e.Label())
	}
	switch {
	case entry.Type == review.Opened{}.EventType():
		return ""
	case entry.Type == review.InputSet{}.EventType():
		return entry.Subject
	case strings.HasPrefix(entry.Type, "budget."):
		return "budget " + entry.Subject
	default:
		return a.Reviews[entry.Subject].Title
	}
}

// budgetEventWords gives money its currency, and names both owners. It is empty where the description is good enough.
func budgetEventWords(ctx context.Context, payload store.Payload) string {
	switch e := payload.(type) {
	case budget.Created:
		return "created the budget, with a ceiling of " + amount(ctx, e.Ceiling)
	case budget.ToppedUp:
		return authorizedWords(ctx, e.Authorized)
	case budget.Adjusted:
		return authorizedWords(ctx, e.Authorized)
	case budget.Requested:
		return store.WithNote(fmt.Sprintf("asked for a %s of %s", e.Kind.Word(), amount(ctx, e.Amount)), e.Reason)
	case budget.CeilingsChanged:
		return store.WithNote("set "+ceilingsWords(ctx, e.NewCeilings), e.Reason)
	case budget.Answered:
		return pick(e.Choice == "", "withdrew a request about money", "answered a request about money")
	default:
		return paymentEventWords(ctx, payload)
	}
}

// paymentEventWords is budgetEventWords for the events that a call causes.
func paymentEventWords(ctx context.Context, payload store.Payload) string {
	switch e := payload.(type) {
	case budget.Held:
		return fmt.Sprintf("held %s for %s", amount(ctx, e.Amount), callName(e.Key, e.Action))
	case budget.Settled:
		if e.Spent == 0 {
			return fmt.Sprintf("released the %s held for %s", amount(ctx, e.Released), callName(e.Key, e.Action))
		}
		return fmt.Sprintf("recorded a cost of %s for %s", amount(ctx, e.Spent), callName(e.Key, e.Action))
	case budget.SettledAtEstimate:
		return fmt.Sprintf("recorded an estimate of %s for %s", amount(ctx, e.Spent), callName(e.Key, e.Action))
	case budget.Exhausted:
		return fmt.Sprintf("needed %s for %s, and too little was left", amount(ctx, e.Needed), callName(e.Key, e.Action))
	default:
		return ""
	}
}

func authorizedWords(ctx context.Context, a budget.Authorized) string {
	text := fmt.Sprintf("recorded a %s of %s", a.Kind.Word(), amount(ctx, a.Amount))
	if a.Second != "" {
		text += ", agreed by " + a.By + " and " + a.Second
	}
	return store.WithNote(text, a.Reason)
}
