package review

import (
	"math"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/store"
)

// WithoutRun is how far back the gate looks for the same work when a review or a call names no run.
const WithoutRun = duration.Day

// mostApprovals bounds how many approvals of one action the gate tries for one call.
const mostApprovals = 20

// Asker is who asks for an action, and as part of what. The gate uses it to find what people have said about that
// action, since an agent may leave out the review's ID, its run or any other optional field.
//
// Two askers are about the same work if they name the same run; two that name none share one run. If just one of
// them names a run, they are about the same work for WithoutRun, if they share a key, a trace or a token.
// Two different runs are never the same work.
type Asker struct {
	Key string
	By  string // The token or person, as the log records an actor.
	trace.Origin
}

// Asker is who asked for the review.
func (r Review) Asker() Asker { return Asker{Key: r.Key, By: r.SubmittedBy, Origin: r.Origin} }

// SameWork reports whether another asker is about the same work. recent says that it asked within WithoutRun.
func (a Asker) SameWork(other Asker, recent bool) bool {
	if a.RunID == other.RunID {
		return true
	}
	if !recent || (a.RunID != "" && other.RunID != "") {
		return false
	}
	sharesTrace := slices.ContainsFunc(a.traces(), func(id string) bool { return slices.Contains(other.traces(), id) })
	return a.Key == other.Key || a.By == other.By || sharesTrace
}

func (a Asker) traces() []string {
	return slices.DeleteFunc([]string{a.TraceID, a.RootTraceID}, func(id string) bool { return id == "" })
}

// Approvals lists people's approvals of exactly this action, used and lapsed ones too, in the order in which the
// gate should try them: this key's, then the unused ones that have not lapsed, then the rest, each oldest first.
// Where either side names no run, it takes only this token's from within WithoutRun. So an old approval, or
// another agent's, never stands in the way of a job that needs none.
func (a Asker) Approvals(r store.Reader, project, digest string, now time.Time) ([]Review, error) {
	recent, err := store.ReadWindow(r, project, now, WithoutRun)
	if err != nil {
		return nil, err
	}
	var where store.Where
	where.And("approved_digest <> '' AND approved_digest = ?", digest)
	// An edited review that is still pending has a last_pending_at later than any time, so it passes by its state.
	const ownAndRecent = "last_pending_at > ? AND (last_pending_at <= ? OR state = 'pending') AND submitted_by = ?"
	if a.RunID == "" {
		where.And(ownAndRecent, recent.After, recent.Until, a.By)
	} else {
		where.And("(run_id = ? OR (run_id = '' AND "+ownAndRecent+"))", a.RunID, recent.After, recent.Until, a.By)
	}
	const order = " ORDER BY key = ? DESC, unused_until > ? DESC, moved_seq LIMIT ?"
	return selectReviews(r, project, where.SQL()+order, append(where.Args(), a.Key, now, mostApprovals)...)
}

// Objection finds a review of this very action, for the same work, that people were asked about and have not
// approved as it was asked. Such an action must not pass the gate just because no rule asks for a person.
//
// An objection that was recorded under a fast clock stands for longer, since a person's approval always ends it.
func (a Asker) Objection(r store.Reader, project, digest string, now time.Time) (Review, bool, error) {
	return a.findObjection(r, project, digest, now.Add(-WithoutRun), "TRUE")
}

// RefusalAfter finds a review of the approval's action, for the same work, that a person has turned down since
// the approval was given. The later word stands for as long as that approval lasts.
//
// An edit does not move a review that still waits for other votes, so such an edit counts whenever it was made.
func (a Asker) RefusalAfter(r store.Reader, approval Review) (Review, bool, error) {
	const later = wasRefused + " AND (moved_seq > ? OR state = 'pending')"
	return a.findObjection(r, approval.Project, approval.Digest, time.Time{}, later, approval.MovedSeq)
}

// wasRefused is for a query by digest. Adding zero keeps the planner off the index of a run's refusals.
const wasRefused = "refused + 0 = 1"

// findObjection is SameWork in SQL. A review is recent if it was still pending after since.
func (a Asker) findObjection(
	r store.Reader, project, digest string, since time.Time, condition string, args ...any,
) (Review, bool, error) {
	var inRun, outside store.Where
	for _, where := range []*store.Where{&inRun, &outside} {
		where.And("project = ? AND action_digest <> '' AND action_digest = ?", project, digest)
		where.And(condition, args...)
	}
	inRun.And("run_id = ?", a.RunID)

	outside.And("last_pending_at > ?", since)
	outside.If(a.RunID != "", "run_id = ''")
	shares, shared := "key = ? OR submitted_by = ?", []any{a.Key, a.By}
	for _, id := range a.traces() {
		shares += " OR trace_id = ? OR root_trace_id = ?"
		shared = append(shared, id, id)
	}
	outside.And("("+shares+")", shared...)

	const from = "SELECT record FROM reviews WHERE "
	query := from + inRun.SQL() + " UNION ALL " + from + outside.SQL() + " LIMIT 1"
	return store.One(r, store.Record[Review], query, slices.Concat(inRun.Args(), outside.Args())...)
}

// The methods below give the columns that these queries read. The migration that added a column works out the
// same value in SQL for the rows that were there, so a change to one needs a new migration.

// objectedDigest is the action that people were asked about, if they have not said yes to it as it was asked.
// Expiry and cancelling are no yes, so they free nothing.
func (r Review) objectedDigest() string {
	if r.Action == "" || r.decidedByRule() || (r.State == Approved && !r.Edited()) {
		return ""
	}
	return r.askedDigest()
}

// approvedDigest is the action that people approved, after any edit. An edited action stays here whatever becomes
// of its review, because objectedDigest holds only the one that was asked about.
func (r Review) approvedDigest() string {
	approved := r.Kind == Approval && r.Action != "" && r.State == Approved && !r.decidedByRule()
	if approved || r.Edited() {
		return r.Digest
	}
	return ""
}

func (r Review) decidedByRule() bool { return r.Decision != nil && r.Decision.Automatic }

// refused reports whether a person has said no to the action as it was asked: by rejecting it,
// by choosing another answer, by sending it back, or by changing its arguments.
func (r Review) refused() bool {
	return r.State == Rejected || r.State == Answered || r.SentBack() || r.Edited()
}

// lastPendingAt is when the review left the queue, in microseconds. While it is there, that is later than any time.
func (r Review) lastPendingAt() int64 {
	if r.State == Pending {
		return math.MaxInt64
	}
	return store.Micros(r.ClosedAt)
}

// unusedUntil is when an unused approval lapses. For any other review it is zero.
func (r Review) unusedUntil() time.Time {
	if !r.IsUnusedApproval() {
		return time.Time{}
	}
	return r.ValidUntil
}
