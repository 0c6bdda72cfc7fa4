package gate

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// isRefusal reports whether an error is an answer to the request, as opposed to a fault of the server.
func isRefusal(err error) bool {
	p, ok := problem.As(err)
	return ok && p.Kind != problem.Unavailable
}

// refuse makes a refused command commit what it recorded on the way, such as an ended lease or an escalation.
// It returns a fault unchanged, so that still rolls the command back.
func refuse(err error) error {
	if isRefusal(err) {
		return store.Refuse(err)
	}
	return err
}

func conflict(code, format string, args ...any) *problem.Error {
	return problem.New(problem.Conflict, code, format, args...)
}

// refusal is a conflict that tells the caller which action is in the way.
func (a Action) refusal(code, format string, args ...any) *problem.Error {
	refusal := conflict(code, format, args...).With("action_id", a.ActionID).With("state", a.State())
	if a.Escalated {
		return refusal.With("outcome_review_id", a.OutcomeReviewID)
	}
	return refusal
}
