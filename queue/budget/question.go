package budget

import (
	"cmp"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// Question is what a review of kind budget asks: an escalation from the gate, or somebody's request.
// It is stored as JSON, so a new field must be omitted when empty.
type Question struct {
	ReviewID string       `json:"review_id"`
	Scope    Scope        `json:"ceiling"`
	At       time.Time    `json:"at"`
	Amount   money.Amount `json:"amount"`            // what the call needed, or what was requested
	Payer    Payer        `json:"payer,omitzero"`    // the call that hit the ceiling
	Request  Change       `json:"request,omitzero"`  // set unless it is an escalation
	Owner    string       `json:"owner,omitempty"`   // who has already agreed to the request
	Answer   string       `json:"answer,omitempty"`  // the choice that was made
	Pending  bool         `json:"pending,omitempty"` // its review is in the queue
}

// IsEscalation reports whether the gate asked, because a call did not fit.
func (q Question) IsEscalation() bool { return q.Request == Change{} }

// Least is the smallest top-up that meets the question, given its ceiling's balance: what the call is short of, or what was requested.
func (q Question) Least(b Balance) money.Amount {
	if q.IsEscalation() {
		return max(0, q.Amount-b.Unspent())
	}
	return q.Amount
}

// stands reports whether calls that do not fit are given this question, or its answer, instead of a new one.
func (q Question) stands() bool {
	return q.IsEscalation() && (q.Pending || (q.Answer != "" && q.Answer != AddBudget))
}

func applyExhausted(w store.Writer, e store.Event, c Exhausted) error {
	if err := endAnswer(w, e.Stream, c.Scope); err != nil { // one from an earlier month
		return err
	}
	return saveQuestion(w, e.Stream, Question{ReviewID: c.ReviewID, Scope: c.Scope, At: e.Time, Amount: c.Needed, Payer: c.Payer, Pending: true})
}

func applyRequested(w store.Writer, e store.Event, c Requested) error {
	return saveQuestion(w, e.Stream, Question{ReviewID: c.ReviewID, Scope: c.Scope, At: e.Time, Amount: c.Amount, Request: c.Change, Owner: c.Owner, Pending: true})
}

func applyAnswered(w store.Writer, e store.Event, c Answered) error {
	q, err := FindQuestion(w, e.Stream, c.ReviewID)
	if err != nil {
		return err
	}
	q.Pending, q.Answer = false, c.Choice
	return saveQuestion(w, e.Stream, q)
}

func saveQuestion(w store.Writer, project string, q Question) error {
	return w.Exec(`INSERT INTO budget_questions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (project, review_id)
		DO UPDATE SET pending = excluded.pending, stands = excluded.stands, record = excluded.record`,
		project, q.ReviewID, q.Scope.Budget, q.Scope.Month, q.Scope.RunID, q.Request.Key, q.Pending, q.stands(), store.JSON(q))
}

// endAnswer lets the next call that does not fit under a ceiling ask anew.
func endAnswer(w store.Writer, project string, scope Scope) error {
	return w.Exec("UPDATE budget_questions SET stands = 0 WHERE project = ? AND budget = ? AND month = ? AND run_id = ? AND stands = 1 AND pending = 0",
		project, scope.Budget, scope.Month, scope.RunID)
}

const selectQuestions = "SELECT record FROM budget_questions WHERE project = ? AND "

func scanQuestion(row store.Row) (q Question, err error) {
	err = row.Scan(store.JSON(&q))
	return q, err
}

// FindQuestion reads what a review of kind budget asks.
func FindQuestion(r store.Reader, project, reviewID string) (Question, error) {
	q, found, err := store.One(r, scanQuestion, selectQuestions+"review_id = ?", project, reviewID)
	if !found {
		return Question{}, cmp.Or[error](err, problem.Missing("budget review", reviewID))
	}
	return q, nil
}

// escalation finds the question, pending or answered, that stands for a ceiling now.
func (b Budget) escalation(r store.Reader, scope Scope, now time.Time) (Question, bool, error) {
	q, found, err := store.One(r, scanQuestion, selectQuestions+"budget = ? AND month = ? AND run_id = ? AND stands = 1", b.Project, b.Name, scope.Month, scope.RunID)
	return q, found && (q.Pending || b.MonthOf(q.At) == b.MonthOf(now)), err
}
