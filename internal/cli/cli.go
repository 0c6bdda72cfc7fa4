// Package cli holds what the hook shares with the other commands that ask people, such as sluice ask.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/sluice-console/sluice/client"
)

const (
	// Patience is how long a command that somebody is watching retries a server that is away.
	Patience = 10 * time.Second
	// WithdrawTimeout bounds the cancelling of a review that nobody waits for any more.
	WithdrawTimeout = 2 * time.Second
)

// Say writes one line for the person at the terminal.
type Say func(format string, args ...any)

// Withdraw takes a review out of the queue, even after ctx has ended.
// It only mentions a failure, since the caller already has an error of its own to report.
func Withdraw(ctx context.Context, sluice *client.Client, id, reason string, say Say) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), WithdrawTimeout)
	defer cancel()
	if _, err := sluice.Cancel(ctx, id, reason); err != nil {
		say("Review %s could not be cancelled, so it may still be in the queue: %s", id, Cause(err))
	}
}

// DescribeEnding says how a review ended: "rejected by dana: not on a Friday".
func DescribeEnding(review client.Review) string {
	state := string(review.State)
	decision := review.Decision
	switch {
	case review.State == client.Expired:
		return withReason("left undecided until it expired", review.Reason)
	case review.SupersededBy != "":
		return "replaced by review " + review.SupersededBy
	case review.SentBack():
		return withReason("sent back by "+decision.By, decision.Note)
	case review.Kind == "question" && review.State == client.Answered:
		return withReason("answered by "+decision.By, decision.Note)
	case decision == nil || review.State == client.Cancelled || review.State == client.Stale:
		return withReason(state, review.Reason)
	case review.Lapsed:
		return "approved, but that has lapsed"
	case decision.AllowanceID != "":
		return state + " " + decision.Note
	case decision.Automatic:
		return state + " by " + cmp.Or(decision.Note, "Sluice")
	case review.State == client.Answered && decision.Amount != "":
		answer := fmt.Sprintf("answered %q with %s by %s", decision.Choice, decision.Amount, decision.By)
		return withReason(answer, decision.Note)
	case review.State == client.Answered:
		return withReason(fmt.Sprintf("answered %q by %s", decision.Choice, decision.By), decision.Note)
	default:
		return withReason(state+" by "+decision.By, decision.Note)
	}
}

func withReason(ending, reason string) string {
	if reason == "" {
		return ending
	}
	return ending + ": " + reason
}
