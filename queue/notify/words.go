package notify

import (
	"strings"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
)

// maxText bounds what is kept of somebody's note, in characters.
const maxText = 500

var typeSeparators = strings.NewReplacer(".", " ", "_", " ")

// headlineOf reads "breaker.opened" as "Breaker opened".
func headlineOf(eventType string) string { return words.Capitalized(typeSeparators.Replace(eventType)) }

func reviewHeadline(eventType string, r review.Review) string {
	switch {
	case eventType == review.WentOverdue{}.EventType():
		return "Review overdue"
	case eventType == review.Routed{}.EventType() && r.Team != "":
		return "Review moved to " + r.Team
	case !strings.HasPrefix(eventType, "review."):
		return headlineOf(eventType)
	case r.Kind == review.Approval && r.Irreversibility == risk.Irreversible:
		return "Irreversible action to approve"
	case r.DecidesWithdrawal():
		return "Request to withdraw an experiment report"
	default:
		return r.Kind.Headline()
	}
}

// reviewFacts leaves out the summary, arguments and evidence, which can be erased here and not in an inbox.
func reviewFacts(r review.Review, currency string) []string {
	facts := []string{"Asked by " + policy.NameOf(r.SubmittedBy), string(r.Irreversibility)}
	if r.Team != "" {
		facts = append(facts, "for the team "+r.Team)
	}
	if !r.Deadline.IsZero() {
		facts = append(facts, "due "+r.Deadline.UTC().Format("2 Jan 15:04 MST"))
	}
	if r.AtRisk() > 0 {
		facts = append(facts, r.AtRisk().Format(currency)+" at risk")
	}
	if r.Blocks > 0 {
		facts = append(facts, "blocks "+words.Count(r.Blocks, "task"))
	}
	if r.Action != "" {
		facts = append(facts, "action "+r.Action)
	}
	if len(r.OutsideScope) > 0 {
		facts = append(facts, "outside its token’s usual work")
	}
	return facts
}

func incidentHeadline(raised incident.Raised) string {
	severity := string(raised.Severity)
	switch raised.Why {
	case incident.SeverityRose:
		return "Incident is now " + severity
	case incident.Reopened:
		return "Incident reopened as " + severity
	case incident.Unacknowledged:
		return "Critical incident still unacknowledged"
	default:
		return words.Capitalized(severity) + " incident"
	}
}
