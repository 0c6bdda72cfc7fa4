package views

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/queue/review"
)

// aspect is one thing that a reviewer reads of a review, as text that can be compared line by line.
type aspect struct{ label, text string }

// aspectsOf always gives the same aspects in the same order.
func aspectsOf(ctx context.Context, d review.Detail) []aspect {
	atRisk := ""
	if d.BudgetRisk != nil {
		atRisk = amount(ctx, *d.BudgetRisk)
	}
	return []aspect{
		{"Title", d.Title},
		{"Action", d.Action},
		{"Arguments", argumentsText(d)},
		{"Question", questionText(d.Content.Question)},
		{"Whether it can be undone", undoBadge(d.Irreversibility).Label},
		{"At risk", atRisk},
		{"Category", d.Category},
		{"Team", d.Team},
		{"Summary", unixLines(d.Content.Summary)},
		{"Evidence", evidenceText(d.Content.Evidence)},
	}
}

// roundChanges lists the aspects that differ between two rounds, each as a unified diff with no line numbers.
func roundChanges(ctx context.Context, before, after review.Detail) []aspect {
	var changes []aspect
	earlier := aspectsOf(ctx, before)
	for i, now := range aspectsOf(ctx, after) {
		if unified := Changes(earlier[i].text, now.text); unified != "" {
			_, lines, _ := strings.Cut(unified, "\n")
			changes = append(changes, aspect{now.label, lines})
		}
	}
	return changes
}

// argumentsText keeps a string's own lines, so that a change in a long text shows as that line alone. The lines after
// an argument's first are indented, so that none can pass for another argument.
func argumentsText(d review.Detail) string {
	list, ok := arguments(d.Content.Args)
	if !ok {
		return exactjson.Indent(d.Content.Args)
	}
	var text strings.Builder
	for _, argument := range list {
		text.WriteString(strings.ReplaceAll(argument.name+": "+argument.value, "\n", "\n  ") + "\n")
	}
	return text.String()
}

func questionText(form *review.Form) string {
	if form == nil {
		return ""
	}
	var text strings.Builder
	for _, entry := range QuestionEntries(*form) {
		fmt.Fprintf(&text, "%s: %s\n", entry.caption(), entry.Type)
		for _, option := range entry.Options {
			fmt.Fprintf(&text, "  %s\n", dotted(optionLabel(option), fileText(option.File)))
		}
	}
	return text.String()
}

func evidenceText(list []review.Evidence) string {
	var text strings.Builder
	for _, e := range list {
		if e.Label != "" {
			text.WriteString(e.Label + ":\n")
		}
		text.WriteString(pick(e.Type == review.Upload, fileText(e.Text()), unixLines(e.Text())) + "\n")
	}
	return text.String()
}

// fileText tells uploads apart. An upload's ID is the hash of its content, so it changes when that does.
func fileText(id string) string {
	return pick(id == "", "", fmt.Sprintf("a file with the fingerprint %.12s", id))
}

// roundEnding says what people made of a round before a later one replaced it.
func roundEnding(r review.Review) string {
	switch {
	case r.SentBack():
		return "was sent back by " + r.Decision.By
	case r.Decision == nil:
		return "was replaced before it was decided"
	case r.Decision.Automatic:
		return "was approved by a rule, and replaced before it was used"
	default:
		return "was approved by " + r.Decision.By + ", and replaced before it was used"
	}
}

// askingBadge is the badge of a question, or of a review that was sent back or replaced.
func askingBadge(r review.Review) (badge Badge, applies bool) {
	switch {
	case r.SupersededBy != "":
		return Badge{"Replaced", Neutral}, true
	case r.SentBack():
		return Badge{"Sent back", Neutral}, true
	case r.Kind == review.Question && r.State == review.Rejected:
		return Badge{"Declined", Neutral}, true
	default:
		return Badge{"Question", Neutral}, r.State == review.Pending && !showsUndo(r)
	}
}

// showsUndo is false for a question that its agent has not called irreversible, since an answer does nothing itself.
func showsUndo(r review.Review) bool {
	return r.Kind != review.Question || r.Irreversibility == risk.Irreversible
}

// roundLabel is empty for a first round.
func roundLabel(r review.Review) string {
	return pick(r.Supersedes == "", "", fmt.Sprintf("version %d", r.Round()))
}
