package review

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Cancelling a run or an agent's reviews, superseding an input, and a step of the clock can each change any number of
// reviews. One command changes at most mostChangedAtOnce. For more, it records a bulk change, which says which
// reviews are changed without touching their rows. FindCurrent obeys it at once, so the gate and every decision do
// too. The rows then catch up in pieces: see bulk_change_catch_up.go.
const (
	mostChangedAtOnce = 100

	// Every review that a command reads is compared with the open bulk changes, so an agent may have only so many.
	mostOpenBulkChanges = 32
)

// BulkChangeStarted records that every review that it selects, and that could still lead to its action, is changed
// from now on. It selects by one of RunID, Agent, Input and Clock. Each review gets its own event soon after.
type BulkChangeStarted struct {
	RunID string `json:"run_id,omitempty"`
	// Allow narrows a run to the actions that a limited token may ask for.
	Allow []string `json:"allow,omitempty"`
	// Allowance narrows a run to the approvals that this allowance gave, and lapses them.
	Allowance string `json:"allowance_id,omitempty"`
	// Agent selects the pending approvals that were submitted under this name.
	Agent  string `json:"agent,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Input selects the reviews that name this input at any version but Version.
	Input   string `json:"input,omitempty"`
	Version string `json:"version,omitempty"`
	// Clock selects the reviews whose times a step of the clock has put in doubt. It retimes the pending ones, and
	// lapses the approved ones. Every other selection closes its reviews.
	Clock *Retimed `json:"clock,omitempty"`

	// canceller narrows the selection, and makes it a BulkCancelStarted in the log.
	canceller string
}

// BulkChangeFinished records that every review of a bulk change has had its own event.
type BulkChangeFinished struct {
	StartedSeq int64 `json:"started_seq"`
}

func (BulkChangeStarted) EventType() string  { return "bulk_change.started" }
func (BulkChangeFinished) EventType() string { return "bulk_change.finished" }
func (BulkChangeFinished) Describe() string {
	return "finished recording reviews that were changed together"
}

func (e BulkChangeStarted) Describe() string {
	switch {
	case e.Clock != nil:
		return "began to correct many reviews, because the clock stepped back"
	case e.Input != "":
		return "made stale every review that was made from another version of " + e.Input
	case e.Allowance != "":
		return "ended the unused approvals of an allowance in run " + e.RunID
	case e.Agent != "":
		return store.WithNote("cancelled the pending reviews of "+e.Agent, e.Reason)
	default:
		return store.WithNote("cancelled the reviews of run "+e.RunID, e.Reason)
	}
}

func (e BulkChangeStarted) subject() string {
	return cmp.Or(e.Allowance, e.RunID, e.Agent, e.Input, store.ClockSubject)
}

func (e BulkChangeStarted) selects(review Review) bool {
	if !review.CanStillAct() || review.isSparedFrom(e.canceller) {
		return false
	}
	switch {
	case e.Clock != nil:
		return e.Clock.concerns(review)
	case e.Input != "":
		named, uses := review.Inputs[e.Input]
		return uses && named != e.Version
	case e.Allowance != "":
		return review.Allowance.ID == e.Allowance && !review.Allowance.Lapsed
	case !review.Kind.FromAgent():
		return false
	case e.Agent != "":
		return review.State == Pending && slices.Contains(submitters(e.Agent), review.SubmittedBy)
	default:
		inScope := review.Action == "" || policy.Actor{Allow: e.Allow}.InScope(review.Action)
		return review.RunID == e.RunID && inScope
	}
}

// submitters are the two actors that can submit under a name: an agent's token, and a person.
func submitters(name string) []string {
	agent := policy.Actor{Kind: policy.ActorKind(policy.Agent), Name: name}
	person := policy.Actor{Kind: policy.Person, Name: name}
	return []string{agent.String(), person.String()}
}

// eventFor is the event that a selected review gets.
func (e BulkChangeStarted) eventFor(review Review) change {
	switch {
	case e.Clock != nil && review.State == Pending:
		return *e.Clock
	case e.Clock != nil:
		return lapsedByClock
	case e.Allowance != "":
		return Lapsed{Reason: e.Reason}
	case e.Input != "":
		return WentStale{Input: e.Input, Named: review.Inputs[e.Input], Current: e.Version}
	default:
		return Withdrawn{Reason: e.Reason}
	}
}

// bulkChange is one that has started and not finished. It is stored as JSON.
type bulkChange struct {
	BulkChangeStarted
	Seq int64     `json:"seq"`
	By  string    `json:"by"`
	At  time.Time `json:"at"`
	// Canceller is set for a BulkCancelStarted.
	Canceller string `json:"canceller,omitempty"`
}

// covers leaves out a review that was submitted or reopened after the change.
func (b bulkChange) covers(review Review) bool {
	return review.MovedSeq < b.Seq && b.selects(review) && !review.isSparedFrom(b.Canceller)
}

type bulkChangesKey struct{ project string }

// openBulkChanges lists a project's bulk changes, oldest first. Nearly always there are none.
func openBulkChanges(r store.Reader, project string) ([]bulkChange, error) {
	return store.Recall(r, bulkChangesKey{project}, func() ([]bulkChange, error) {
		const query = "SELECT record FROM bulk_changes WHERE project = ? ORDER BY seq"
		return store.All(r, store.Record[bulkChange], query, project)
	})
}

// afterAll returns a review as it will be stored once it has caught up with the bulk changes.
func afterAll(open []bulkChange, review Review) Review {
	for _, b := range open {
		if b.covers(review) {
			b.eventFor(review).apply(&review, store.Event{Seq: b.Seq, Time: b.At})
		}
	}
	return review
}

// settleBulkChanges gives a review its own event for each bulk change that covers it.
func settleBulkChanges(tx *store.Tx, review Review) (Review, error) {
	if !review.CanStillAct() {
		return review, nil
	}
	open, err := openBulkChanges(tx, tx.Stream())
	if err != nil {
		return Review{}, err
	}
	for _, b := range open {
		if !b.covers(review) {
			continue
		}
		if err := tx.AppendAs(b.By, review.ID, b.eventFor(review)); err != nil {
			return Review{}, err
		}
		review, err = Find(tx, tx.Stream(), review.ID)
		if err != nil {
			return Review{}, err
		}
	}
	return review, nil
}

// FindCaughtUp is FindCurrent for a reader that cannot write, as far as bulk changes go.
func FindCaughtUp(r store.Reader, project, id string) (Review, error) {
	// In the other order, a change could finish between the two reads, and neither would show it.
	open, err := openBulkChanges(r, project)
	if err != nil {
		return Review{}, err
	}
	review, err := Find(r, project, id)
	if err != nil {
		return Review{}, err
	}
	return afterAll(open, review), nil
}

// closing is what a command did about the reviews that it closes: it closed some, or it started a bulk change.
type closing struct {
	closed  int
	started *bulkChange
}

// selectedAmong reads the candidates that are selected, in the order of their IDs. It leaves out those that an
// earlier bulk change has closed.
func (e BulkChangeStarted) selectedAmong(tx *store.Tx, candidates []string) ([]Review, error) {
	var selected []Review
	for _, id := range slices.Sorted(slices.Values(candidates)) {
		review, err := Find(tx, tx.Stream(), id)
		if err != nil {
			return nil, err
		}
		review, err = settleBulkChanges(tx, review)
		if err != nil {
			return nil, err
		}
		if e.selects(review) {
			selected = append(selected, review)
		}
	}
	return selected, nil
}

// changeNow changes the selected reviews in this command.
func (e BulkChangeStarted) changeNow(tx *store.Tx, selected []Review) (closing, error) {
	for _, review := range selected {
		if err := tx.Append(review.ID, e.eventFor(review)); err != nil {
			return closing{}, err
		}
	}
	return closing{closed: len(selected)}, nil
}

// start records the bulk change.
func (e BulkChangeStarted) start(tx *store.Tx, actor policy.Actor) (closing, error) {
	if err := tx.Append(e.subject(), e.event()); err != nil {
		return closing{}, err
	}
	open, err := openBulkChanges(tx, tx.Stream())
	if err != nil {
		return closing{}, err
	}
	byActor := map[string]int{}
	for _, b := range open {
		byActor[b.By]++
	}
	if actor.IsMachine() && byActor[actor.String()] > mostOpenBulkChanges {
		return closing{}, problem.New(problem.Unavailable, "overloaded",
			"%s has %d large cancellations or changes of input under way; try again soon",
			actor.Name, mostOpenBulkChanges).After(time.Second)
	}
	return closing{started: &open[len(open)-1]}, nil
}

func registerBulkChanges(schema *store.Schema) {
	schema.Tables("bulk_changes")
	store.Project(schema, func(w store.Writer, e store.Event, started BulkChangeStarted) error {
		return insertBulkChange(w, e, BulkCancelStarted{BulkChangeStarted: started})
	})
	store.Project(schema, insertBulkChange)
	store.Project(schema, func(w store.Writer, e store.Event, finished BulkChangeFinished) error {
		store.Forget(w, bulkChangesKey{e.Stream})
		return w.Exec("DELETE FROM bulk_changes WHERE project = ? AND seq = ?", e.Stream, finished.StartedSeq)
	})
}

func insertBulkChange(w store.Writer, e store.Event, c BulkCancelStarted) error {
	store.Forget(w, bulkChangesKey{e.Stream})
	row := bulkChange{BulkChangeStarted: c.BulkChangeStarted, Seq: e.Seq, By: e.Actor, At: e.Time, Canceller: c.Canceller}
	return w.Exec("INSERT INTO bulk_changes VALUES (?, ?, ?)", e.Stream, e.Seq, store.JSON(row))
}
