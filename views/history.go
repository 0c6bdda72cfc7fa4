package views

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// An event's own description is part of an export, so a released one cannot change. It gives a choice by its ID and
// money with no currency. The functions here give a page better words, and fall back to the description.

// actionEvent is any event about an action.
type actionEvent interface {
	Label() string
	Relabel(text string) string
}

// EventWords says what an event's actor did. r is the review that the event is about, which knows the labels of its
// choices. It is zero if there is none, or if the page has not read it.
func EventWords(ctx context.Context, r review.Review, entry queue.Entry) string {
	text := keyedEventWords(ctx, r, entry)
	if action, ok := entry.Payload.(actionEvent); ok {
		return action.Relabel(text)
	}
	return text
}

// keyedEventWords names an action by its key, even where the gateway made that up.
func keyedEventWords(ctx context.Context, r review.Review, entry queue.Entry) string {
	if text := decisionEventWords(ctx, r, entry.Payload); text != "" {
		return text
	}
	if text := otherEventWords(ctx, entry.Payload); text != "" {
		return text
	}
	if text := actionEventWords(ctx, entry.Payload); text != "" {
		return text
	}
	if opened, ok := entry.Payload.(experiment.FindingOpened); ok {
		return findingOpenedWords(opened)
	}
	if judged, ok := entry.Payload.(experiment.Judged); ok {
		const format = "judged the point “%s” to %s"
		return store.WithNote(fmt.Sprintf(format, codeWords(judged.Point), judged.Verdict), judged.Reason)
	}
	return entry.Description
}

// decisionEventWords is empty unless the event is a person's vote or decision.
func decisionEventWords(ctx context.Context, r review.Review, payload store.Payload) string {
	switch e := payload.(type) {
	case review.Voted:
		return store.WithNote("voted to "+choiceVerb(ctx, r, e.Choice, e.Amount).present, e.Note)
	case review.Decided:
		did := choiceVerb(ctx, r, e.Choice, e.Amount).past
		if e.Automatic {
			return did + " automatically: " + e.Note
		}
		return store.WithNote(did, e.Note)
	default:
		return ""
	}
}

// otherEventWords is empty where the event's description is good enough.
func otherEventWords(ctx context.Context, payload store.Payload) string {
	switch e := payload.(type) {
	case review.Priced:
		if e.Cost == nil {
			return ""
		}
		return fmt.Sprintf("set the cost to %s from budget %s, by rule %s", amount(ctx, *e.Cost), e.Budget, e.Rule)
	case review.AllowanceGiven:
		text := fmt.Sprintf("allowed more of %s in this run for %s", e.Action, lengthWords(e.For.Std()))
		if e.Count > 0 {
			text += fmt.Sprintf(", at most %d more", e.Count)
		}
		if e.Total != nil {
			text += ", up to " + amount(ctx, *e.Total) + " in total"
		}
		return text
	case review.Claimed:
		return pick(e.Until.IsZero(), "removed their claim", "")
	case review.Owned:
		return "recorded that this is " + e.Owner + "’s agent"
	case review.Used:
		return "used the approval to start the action"
	default:
		return ""
	}
}

// actionEventWords is empty where the event's description is good enough.
func actionEventWords(ctx context.Context, payload store.Payload) string {
	switch e := payload.(type) {
	case gate.Priced:
		return withCurrency(ctx, e, "at least ", e.Cost)
	case gate.Metered:
		return withCurrency(ctx, e, "estimate to ", e.Estimate)
	case gate.Estimated:
		return withCurrency(ctx, e, "estimate of ", e.Charged)
	case gate.Overran:
		if e.Budget == "" {
			return fmt.Sprintf("recorded a cost of %s, with no budget to pay it", amount(ctx, e.Cost))
		}
		return fmt.Sprintf("recorded a cost of %s, but only %s was held", amount(ctx, e.Cost), amount(ctx, e.Held))
	case gate.Corrected:
		return store.WithNote(correctionEventWords(ctx, e.Correction), e.Note)
	default:
		return ""
	}
}

// withCurrency is an event's description, with the currency added to the amount that follows the words before.
func withCurrency(ctx context.Context, e store.Payload, before string, sum money.Amount) string {
	return strings.Replace(e.Describe(), before+sum.String(), before+amount(ctx, sum), 1)
}

func correctionEventWords(ctx context.Context, c gate.Correction) string {
	switch {
	case c.RefundDue > 0:
		return "found that a refund of " + amount(ctx, c.RefundDue) + " is due"
	case c.Second:
		return "recorded a second payment of " + amount(ctx, c.Cost)
	default:
		return "corrected the cost to " + amount(ctx, c.Cost)
	}
}
