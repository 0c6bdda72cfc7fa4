package review

import (
	"cmp"
	"maps"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Counters of pending reviews: by kind, and by fold.
const (
	pendingCounter = "pending/"
	foldCounter    = "fold/"
)

var (
	reviewTable = store.NewTable("reviews", "project, id, kind, key, category, run_id, trace_id, root_trace_id, "+
		"submitted_by, state, position, fold, action_digest, approved_digest, refused, last_pending_at, unused_until, "+
		"deadline, overdue, opened_at, moved_seq, claimed_by, claimed_until, words, record").Replacing(2, "state")
	departureTable = store.NewTable("departures", "project, at, seq, opened_at, state, category, run_id, voters")
)

func registerTables(schema *store.Schema) {
	schema.Tables("reviews", "departures", "inputs", "review_inputs", "files")
	store.Project(schema, func(w store.Writer, e store.Event, opened Opened) error {
		return save(w, e, Review{}, opened.review(e))
	})
	projectChange[Reopened](schema)
	projectChange[Edited](schema)
	projectChange[Revised](schema)
	projectChange[Tightened](schema)
	projectChange[Voted](schema)
	projectChange[Decided](schema)
	projectChange[TimedOut](schema)
	projectChange[WentOverdue](schema)
	projectChange[Withdrawn](schema)
	projectChange[WentStale](schema)
	projectChange[Claimed](schema)
	projectChange[Used](schema)
	projectChange[Lapsed](schema)
	projectChange[Priced](schema)
	registerLimits(schema)
	store.Declare[Commented](schema)
	store.Declare[RunCancelled](schema)
	store.Project(schema, applyInput)
	store.Project(schema, applyFile)
	registerErasure(schema)
}

func projectChange[T change](schema *store.Schema) {
	store.Project(schema, func(w store.Writer, e store.Event, c T) error {
		before, err := Find(w, e.Stream, e.Subject)
		if err != nil {
			return err
		}
		after := before
		c.apply(&after, e)
		return save(w, e, before, after)
	})
}

func (r Review) put(w store.Writer) error {
	words := []string{r.Title, r.Key, r.Action, r.Category, r.RunID, policy.NameOf(r.SubmittedBy)}
	return reviewTable.Put(w,
		r.Project, r.ID, r.Kind, r.Key, r.Category, r.RunID, r.TraceID, r.RootTraceID,
		r.SubmittedBy, r.State, r.Position(), r.fold(),
		r.objectedDigest(), r.approvedDigest(), r.refused(), r.lastPendingAt(), r.unusedUntil(),
		r.Deadline, r.Overdue, r.OpenedAt, r.MovedSeq, r.Claim.By, r.Claim.Until,
		strings.ToLower(strings.Join(words, "\n")), store.JSON(r))
}

func (r Review) askedDigest() string { return cmp.Or(r.Asked.Digest, r.Digest) }

// save writes a review's row, and keeps the memo and the smaller tables in step with it.
func save(w store.Writer, e store.Event, before, after Review) error {
	if err := after.put(w); err != nil {
		return err
	}
	store.Remember(w, rowKey{after.Project, after.ID}, after)
	wasPending, isPending := before.State == Pending, after.State == Pending
	if wasPending != isPending || before.fold() != after.fold() {
		if err := cmp.Or(before.count(w, -1), after.count(w, +1)); err != nil {
			return err
		}
	}
	if wasPending && !isPending && after.Kind == Approval && (after.Decision == nil || !after.Decision.Automatic) {
		if err := recordDeparture(w, e, after); err != nil {
			return err
		}
	}
	if before.CanStillAct() == after.CanStillAct() && maps.Equal(before.Inputs, after.Inputs) {
		return nil
	}
	return trackInputs(w, before, after)
}

func (r Review) count(w store.Writer, delta int64) error {
	if r.State != Pending {
		return nil
	}
	if err := store.Count(w, r.Project, pendingCounter+string(r.Kind), delta); err != nil || r.fold() == "" {
		return err
	}
	return store.Count(w, r.Project, foldCounter+r.fold(), delta)
}

func scanReview(row store.Row) (r Review, err error) {
	err = row.Scan(store.JSON(&r))
	return r, err
}

// selectReviews reads the reviews of a project that meet a condition, which may end in ORDER BY and LIMIT.
func selectReviews(r store.Reader, project, condition string, args ...any) ([]Review, error) {
	return store.All(r, scanReview, "SELECT record FROM reviews WHERE project = ? AND "+condition, append([]any{project}, args...)...)
}

// Find reads a review by its ID. Another project's is not found.
func Find(r store.Reader, project, id string) (Review, error) {
	return store.Recall(r, rowKey{project, id}, func() (Review, error) {
		review, found, err := store.One(reviewTable.Only(r, "id", id), scanReview, "SELECT record FROM reviews WHERE project = ? AND id = ?", project, id)
		if !found {
			return Review{}, cmp.Or[error](err, problem.Missing("review", id))
		}
		return review, nil
	})
}

type rowKey struct{ project, id string }

// FindByKey reads a review by its key. Each kind has keys of its own.
func FindByKey(r store.Reader, project string, kind KindName, key string) (Review, bool, error) {
	return store.One(reviewTable.Only(r, "key", key), scanReview, "SELECT record FROM reviews WHERE project = ? AND kind = ? AND key = ?", project, kind, key)
}
