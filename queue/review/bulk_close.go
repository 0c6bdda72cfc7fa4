package review

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Cancelling a run, cancelling an agent's reviews and superseding an input can each close any number of reviews.
// One command closes at most mostClosedAtOnce. For more, it records a bulk close, which says which reviews are
// closed without touching their rows. FindCurrent obeys it at once, so the gate and every decision do too.
// The rows then catch up in pieces: see bulk_close_catch_up.go.
const (
	mostClosedAtOnce = 100

	// Every review that a command reads is compared with the open bulk closes, so an agent may have only so many.
	mostOpenBulkCloses = 32
)

// BulkCloseStarted records that every review that it selects, and that could still lead to its action, is closed
// from now on. It selects by one of RunID, Agent and Input. Each review gets its own event soon after.
type BulkCloseStarted struct {
	RunID string `json:"run_id,omitempty"`
	// Allow narrows a run to the actions that a limited token may ask for.
	Allow []string `json:"allow,omitempty"`
	// Agent selects the pending approvals that were submitted under this name.
	Agent  string `json:"agent,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Input selects the reviews that name this input at any version but Version.
	Input   string `json:"input,omitempty"`
	Version string `json:"version,omitempty"`
}

// BulkCloseFinished records that every review of a bulk close has had its own event.
type BulkCloseFinished struct {
	StartedSeq int64 `json:"started_seq"`
}

func (BulkCloseStarted) EventType() string  { return "bulk_close.started" }
func (BulkCloseFinished) EventType() string { return "bulk_close.finished" }
func (BulkCloseFinished) Describe() string {
	return "finished recording reviews that were closed together"
}

func (e BulkCloseStarted) Describe() string {
	switch {
	case e.Input != "":
		return "made stale every review that was made from another version of " + e.Input
	case e.Agent != "":
		return store.WithNote("cancelled the pending reviews of "+e.Agent, e.Reason)
	default:
		return store.WithNote("cancelled the reviews of run "+e.RunID, e.Reason)
	}
}

func (e BulkCloseStarted) subject() string { return e.RunID + e.Agent + e.Input }

func (e BulkCloseStarted) selects(review Review) bool {
	if !review.CanStillAct() {
		return false
	}
	switch {
	case e.Input != "":
		named, uses := review.Inputs[e.Input]
		return uses && named != e.Version
	case review.Kind != Approval:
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

// closingEvent is the event that a selected review gets.
func (e BulkCloseStarted) closingEvent(review Review) change {
	if e.Input != "" {
		return WentStale{Input: e.Input, Named: review.Inputs[e.Input], Current: e.Version}
	}
	return Withdrawn{Reason: e.Reason}
}

// bulkClose is one that has started and not finished. It is stored as JSON.
type bulkClose struct {
	BulkCloseStarted
	Seq int64     `json:"seq"`
	By  string    `json:"by"`
	At  time.Time `json:"at"`
}

// covers leaves out a review that was submitted or reopened after the close.
func (b bulkClose) covers(review Review) bool { return review.MovedSeq < b.Seq && b.selects(review) }

type bulkClosesKey struct{ project string }

// openBulkCloses lists a project's bulk closes, oldest first. Nearly always there are none.
func openBulkCloses(r store.Reader, project string) ([]bulkClose, error) {
	return store.Recall(r, bulkClosesKey{project}, func() ([]bulkClose, error) {
		return store.All(r, store.Record[bulkClose], "SELECT record FROM bulk_closes WHERE project = ? ORDER BY seq", project)
	})
}

// firstCovering returns the bulk close that closed a review, if the review's row does not show it yet.
func firstCovering(open []bulkClose, review Review) (bulkClose, bool) {
	i := slices.IndexFunc(open, func(b bulkClose) bool { return b.covers(review) })
	if i < 0 {
		return bulkClose{}, false
	}
	return open[i], true
}

// settleBulkClose gives a review its own closing event, if a bulk close covers it.
func settleBulkClose(tx *store.Tx, review Review) (Review, error) {
	if !review.CanStillAct() {
		return review, nil
	}
	open, err := openBulkCloses(tx, tx.Stream())
	if err != nil {
		return Review{}, err
	}
	closed, covered := firstCovering(open, review)
	if !covered {
		return review, nil
	}
	if err := tx.AppendAs(closed.By, review.ID, closed.closingEvent(review)); err != nil {
		return Review{}, err
	}
	return Find(tx, tx.Stream(), review.ID)
}

// FindAsClosed is Find for a reader that cannot write. It shows a review that a bulk close covers
// as it is about to be stored.
func FindAsClosed(r store.Reader, project, id string) (Review, error) {
	// In the other order, a close could finish between the two reads, and neither would show it.
	open, err := openBulkCloses(r, project)
	if err != nil {
		return Review{}, err
	}
	review, err := Find(r, project, id)
	if err != nil {
		return Review{}, err
	}
	if closed, covered := firstCovering(open, review); covered {
		closed.closingEvent(review).apply(&review, store.Event{Seq: closed.Seq, Time: closed.At})
	}
	return review, nil
}

// closing is what a command did about the reviews that it closes: it closed some, or it started a bulk close.
type closing struct {
	closed  int
	started *bulkClose
}

// selectedAmong reads the candidates that are selected, in the order of their IDs. It leaves out those that an
// earlier bulk close has closed.
func (e BulkCloseStarted) selectedAmong(tx *store.Tx, candidates []string) ([]Review, error) {
	var selected []Review
	for _, id := range slices.Sorted(slices.Values(candidates)) {
		review, err := Find(tx, tx.Stream(), id)
		if err != nil {
			return nil, err
		}
		review, err = settleBulkClose(tx, review)
		if err != nil {
			return nil, err
		}
		if e.selects(review) {
			selected = append(selected, review)
		}
	}
	return selected, nil
}

// closeNow closes the selected reviews in this command.
func (e BulkCloseStarted) closeNow(tx *store.Tx, selected []Review) (closing, error) {
	for _, review := range selected {
		if err := tx.Append(review.ID, e.closingEvent(review)); err != nil {
			return closing{}, err
		}
	}
	return closing{closed: len(selected)}, nil
}

// start records the bulk close.
func (e BulkCloseStarted) start(tx *store.Tx, actor policy.Actor) (closing, error) {
	if err := tx.Append(e.subject(), e); err != nil {
		return closing{}, err
	}
	open, err := openBulkCloses(tx, tx.Stream())
	if err != nil {
		return closing{}, err
	}
	byActor := map[string]int{}
	for _, b := range open {
		byActor[b.By]++
	}
	if actor.IsMachine() && byActor[actor.String()] > mostOpenBulkCloses {
		return closing{}, problem.New(problem.Unavailable, "overloaded",
			"%s has %d large cancellations or changes of input under way; try again soon",
			actor.Name, mostOpenBulkCloses).After(time.Second)
	}
	return closing{started: &open[len(open)-1]}, nil
}

func registerBulkCloses(schema *store.Schema) {
	schema.Tables("bulk_closes")
	store.Project(schema, func(w store.Writer, e store.Event, started BulkCloseStarted) error {
		store.Forget(w, bulkClosesKey{e.Stream})
		row := bulkClose{BulkCloseStarted: started, Seq: e.Seq, By: e.Actor, At: e.Time}
		return w.Exec("INSERT INTO bulk_closes VALUES (?, ?, ?)", e.Stream, e.Seq, store.JSON(row))
	})
	store.Project(schema, func(w store.Writer, e store.Event, finished BulkCloseFinished) error {
		store.Forget(w, bulkClosesKey{e.Stream})
		return w.Exec("DELETE FROM bulk_closes WHERE project = ? AND seq = ?", e.Stream, finished.StartedSeq)
	})
}
