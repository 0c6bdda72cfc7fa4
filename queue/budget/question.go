package budget

import (
	"time"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Question is what a review of kind budget asks: an escalation from the gate, a request, or an amendment.
// It is stored as JSON, so a new field must be omitted when empty.
type Question struct {
	ReviewID string       `json:"review_id"`
	Scope    Scope        `json:"ceiling"`
	At       time.Time    `json:"at"`
	Amount   money.Amount `json:"amount"`            // This is what the call needed, or what was requested.
	Payer    Payer        `json:"payer,omitzero"`    // This is the call that hit the ceiling.
	Request  Change       `json:"request,omitzero"`  // It is zero for an escalation.
	Owner    string       `json:"owner,omitempty"`   // This owner has already agreed to the request.
	Answer   string       `json:"answer,omitempty"`  // This is the choice that was made.
	Pending  bool         `json:"pending,omitempty"` // Its review is in the queue.

	Amendment *Amendment `json:"amendment,omitempty"`
	// RunShift is the budget's runShift when a run hit its ceiling.
	RunShift money.Amount `json:"run_shift,omitempty"`
}

// Kind is the kind of entry that was asked for. It is empty for an escalation.
func (q Question) Kind() Kind {
	if q.Amendment != nil {
		return q.Amendment.Kind
	}
	return q.Request.Kind
}

func (q Question) key() string {
	if q.Amendment != nil {
		return q.Amendment.Key
	}
	return q.Request.Key
}

// IsEscalation reports whether the gate asked, because a call did not fit.
func (q Question) IsEscalation() bool { return q.Kind() == "" }

// Least is the smallest top-up that meets the question, given its ceiling's balance. That is what the call is short
// of while other calls keep their holds, or what was requested.
func (q Question) Least(b Balance) money.Amount {
	if q.IsEscalation() {
		return b.shortOf(q.Amount)
	}
	return q.Amount
}

// stands reports whether calls that do not fit are given this question, or its answer, instead of a new one.
func (q Question) stands() bool {
	return q.IsEscalation() && (q.Pending || (q.Answer != "" && q.Answer != AddBudget))
}

// questionKey makes the key of a new question's review. Questions are never found by it, so it only has to be unique.
func questionKey(budget string) string { return budget + "/" + ids.New() }

// recordAnswer records the end of the question. The choice is empty if it was withdrawn.
func (q Question) recordAnswer(tx *store.Tx, choice string) error {
	return tx.Append(q.Scope.Budget, Answered{
		Origin:     q.Payer.Origin,
		Scope:      q.Scope,
		ReviewID:   q.ReviewID,
		Escalation: q.IsEscalation(),
		Choice:     choice,
	})
}

// settle closes an escalation that more money has answered.
func (q Question) settle(tx *store.Tx, note string) error {
	if err := review.Settle(tx, q.ReviewID, AddBudget, note); err != nil {
		return err
	}
	return q.recordAnswer(tx, AddBudget)
}

func applyExhausted(w store.Writer, e store.Event, c Exhausted) error {
	// A run's ceiling may still have an answer from an earlier month, or from before it was raised.
	if err := endAnswer(w, e.Stream, c.Scope); err != nil {
		return err
	}
	b, err := findAt(w, e.Stream, c.Scope.Budget, e.Time)
	if err != nil {
		return err
	}
	q := Question{ReviewID: c.ReviewID, Scope: c.Scope, At: e.Time, Amount: c.Needed, Payer: c.Payer, Pending: true}
	if c.Scope.RunID != "" {
		q.RunShift = b.runShift()
	}
	return saveQuestion(w, e.Stream, q)
}

func applyRequested(w store.Writer, e store.Event, c Requested) error {
	return saveQuestion(w, e.Stream, Question{
		ReviewID: c.ReviewID,
		Scope:    c.Scope,
		At:       e.Time,
		Amount:   c.Amount,
		Request:  c.Change,
		Owner:    c.Owner,
		Pending:  true,
	})
}

func applyAnswered(w store.Writer, e store.Event, c Answered) error {
	q, err := FindQuestion(w, e.Stream, c.ReviewID)
	if err != nil {
		return err
	}
	q.Pending = false
	q.Answer = c.Choice
	if err := saveQuestion(w, e.Stream, q); err != nil {
		return err
	}
	return forgetRunIfDone(w, e.Stream, q.Scope.RunID)
}

func saveQuestion(w store.Writer, project string, q Question) error {
	const upsert = `INSERT INTO budget_questions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (project, review_id)
		DO UPDATE SET pending = excluded.pending, stands = excluded.stands, record = excluded.record`
	return w.Exec(upsert, project, q.ReviewID, q.Scope.Budget, q.Scope.Month, q.Scope.RunID, q.key(),
		q.Pending, q.stands(), store.JSON(q), q.Kind(), q.RunShift)
}

// endAnswer lets the next call that does not fit under a ceiling ask anew.
func endAnswer(w store.Writer, project string, scope Scope) error {
	const update = `UPDATE budget_questions SET stands = 0
		WHERE project = ? AND budget = ? AND month = ? AND run_id = ? AND stands = 1 AND pending = 0`
	return w.Exec(update, project, scope.Budget, scope.Month, scope.RunID)
}

const selectQuestions = "SELECT record FROM budget_questions WHERE project = ? AND "

// FindQuestion reads what a review of kind budget asks.
func FindQuestion(r store.Reader, project, reviewID string) (Question, error) {
	q, found, err := store.One(r, store.Record[Question], selectQuestions+"review_id = ?", project, reviewID)
	if err != nil {
		return Question{}, err
	}
	if !found {
		return Question{}, problem.Missing("budget review", reviewID)
	}
	return q, nil
}

// escalation finds the question that stands for a ceiling now. One that is pending always stands, and an answer
// stands until the end of the month in which it was asked, or until the ceiling rises.
func (b Budget) escalation(r store.Reader, scope Scope, now time.Time) (q Question, stands bool, err error) {
	const query = selectQuestions + "budget = ? AND month = ? AND run_id = ? AND stands = 1"
	q, found, err := store.One(r, store.Record[Question], query, b.Project, b.Name, scope.Month, scope.RunID)
	if err != nil {
		return Question{}, false, err
	}
	answerStands := b.MonthOf(q.At) == b.MonthOf(now) && !b.outgrew(q)
	stands = found && (q.Pending || answerStands)
	return q, stands, nil
}
