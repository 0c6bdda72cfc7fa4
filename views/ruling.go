package views

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

// rulingWords says in a few sentences what a policy makes of a review.
func rulingWords(ctx context.Context, r review.Review, ruling policy.Ruling) string {
	if ruling.Deny {
		return "Denied."
	}
	if ruling.Terms.Refusal != nil {
		return Sentence("refused: " + Visible(ruling.Terms.Refusal.Error()))
	}
	sentences := []string{Sentence(deciderWords(ctx, r, ruling))}
	sentences = append(sentences, assignmentWords(ruling)...)
	if terms := ruling.Terms; terms.Rule != "" {
		sentences = append(sentences, Sentence("rule "+Visible(terms.Rule)+" "+priceWords(ctx, terms.Cost, terms.Budget)))
	}
	if attempts := ruling.Terms.MaxAttempts; attempts > 0 {
		sentences = append(sentences, "It has at most "+words.Count(attempts, "attempt")+".")
	}
	for _, match := range ruling.Matches {
		if match.Error != "" {
			const format = "Rule %s could not be evaluated: %s."
			sentences = append(sentences, fmt.Sprintf(format, Visible(match.Name), Visible(match.Error)))
		}
	}
	return strings.Join(sentences, " ")
}

// deciderWords says who decides a review that the policy lets in.
func deciderWords(ctx context.Context, r review.Review, ruling policy.Ruling) string {
	if !ruling.AutoApprove {
		if ruling.Irreversibility == r.Stated {
			ruling.Irreversibility = ""
		}
		return cmp.Or(ruleEffects(ruling.Effects), "one approver decides")
	}
	parts := []string{"approved automatically"}
	for _, limit := range ruling.Limits {
		parts = append(parts, limitWords(ctx, limit))
	}
	return strings.Join(parts, ", ")
}

// limitWords gives "up to 3 times and $100.00 for each customer in 24 h".
func limitWords(ctx context.Context, limit policy.Limit) string {
	var bounds []string
	if limit.Total == nil || limit.Count < policy.MostInWindow {
		bounds = append(bounds, words.Count(limit.Count, "time"))
	}
	if limit.Total != nil {
		bounds = append(bounds, amount(ctx, *limit.Total))
	}
	each := pick(limit.PerIs == "", "", " for each "+Visible(limit.PerIs))
	return "up to " + strings.Join(bounds, " and ") + each + " in " + duration.Rough(limit.Window)
}
