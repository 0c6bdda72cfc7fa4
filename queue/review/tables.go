package review

import (
	"maps"
	"slices"

	"github.com/sluice-console/sluice/store"
)

// These are the prefixes of the kept counters of pending reviews.
const (
	pendingCounter  = "pending/"  // A kind's name follows, and perhaps a slash and a lane.
	foldCounter     = "fold/"     // The name of a fold in the empty lane follows.
	laneFoldCounter = "lanefold/" // A lane, a slash and a fold's name follow.
	loadCounter     = "load/"     // A team's name follows, or nothing for all teams together.
)

var (
	// A review's row holds the whole Review as JSON in record. The other columns are for queries to filter and
	// sort by. Those before state never change.
	reviewTable = store.NewTable("reviews", "project, id, kind, key, category, run_id, trace_id, root_trace_id, "+
		"submitted_by, action_name, state, under_allowance, "+
		"position, fold, action_digest, approved_digest, refused, last_pending_at, "+
		"unused_until, deadline, overdue, opened_at, moved_seq, claimed_by, claimed_until, voters, at_risk, words, record, "+
		"team, lane, routing_due, owned_by").
		Replacing(2, "state")
	departureTable = store.NewTable("departures", "project, at, seq, opened_at, state, category, run_id, voters, team")
)

func registerTables(schema *store.Schema) {
	schema.Tables("reviews", "departures", "inputs", "review_inputs", "files")
	store.Project(schema, func(w store.Writer, e store.Event, opened Opened) error {
		return save(w, e, Review{}, opened.review(e))
	})
	store.Project(schema, func(w store.Writer, e store.Event, opened RoundOpened) error {
		return save(w, e, Review{}, opened.review(e))
	})
	projectChange[AskedOutsideScope](schema)
	projectChange[Reopened](schema)
	projectChange[Edited](schema)
	projectChange[Revised](schema)
	projectChange[Tightened](schema)
	projectChange[Voted](schema)
	projectChange[Decided](schema)
	projectChange[TimedOut](schema)
	projectChange[WentOverdue](schema)
	projectChange[Withdrawn](schema)
	store.Project(schema, applyStale)
	projectChange[Claimed](schema)
	projectChange[Used](schema)
	projectChange[Lapsed](schema)
	projectChange[Priced](schema)
	projectChange[AnswerStored](schema)
	projectChange[Superseded](schema)
	projectChange[Owned](schema)
	registerLimits(schema)
	registerBulkChanges(schema)
	store.Declare[Commented](schema)
	store.Declare[RunCancelled](schema)
	store.Project(schema, applyInput)
	store.Project(schema, applyFile)
	registerErasure(schema)
	registerPrivacy(schema)
}

// projectChange registers an event that changes an existing review through its apply method.
func projectChange[T change](schema *store.Schema) { store.Project(schema, applyChange[T]) }

func applyChange[T change](w store.Writer, e store.Event, c T) error {
	before, err := Find(w, e.Stream, e.Subject)
	if err != nil {
		return err
	}
	after := before
	c.apply(&after, e)
	return save(w, e, before, after)
}

func (r Review) put(w store.Writer) error {
	return reviewTable.Put(w,
		r.Project, r.ID, r.Kind, r.Key, r.Category, r.RunID, r.TraceID, r.RootTraceID,
		r.SubmittedBy, r.Action, r.State, r.UnderAllowance(), r.Position(), r.fold(),
		r.objectedDigest(), r.approvedDigest(), r.refused(), r.lastPendingAt(), r.unusedUntil(),
		r.Deadline, r.Overdue, r.OpenedAt, r.MovedSeq, r.Claim.By, r.Claim.Until,
		r.voters(), r.atRiskColumn(), r.words(), store.JSON(r),
		r.Team, r.Lane(), r.routingDue(), r.Owner)
}

// save writes a review's row, and keeps the counters and the smaller tables in step with it.
// For a new review, before is zero.
func save(w store.Writer, e store.Event, before, after Review) error {
	if err := after.put(w); err != nil {
		return err
	}
	store.Remember(w, rowKey{after.Project, after.ID}, after)
	if err := restrict(w, before, after); err != nil {
		return err
	}
	if err := updateCounters(w, before, after); err != nil {
		return err
	}
	if err := updateSearch(w, e, before, after); err != nil {
		return err
	}
	if isDeparture(before, after) {
		if err := recordDeparture(w, e, after); err != nil {
			return err
		}
	}
	if before.CanStillAct() == after.CanStillAct() && maps.Equal(before.Inputs, after.Inputs) {
		return nil
	}
	return trackInputs(w, before, after)
}

// updateCounters takes the review out of the counters that it was in, and puts it in those that it is in now.
func updateCounters(w store.Writer, before, after Review) error {
	was, is := before.counters(), after.counters()
	for _, name := range slices.Concat(was, is) {
		var delta int64
		if slices.Contains(was, name) {
			delta--
		}
		if slices.Contains(is, name) {
			delta++
		}
		if err := store.Count(w, after.Project, name, delta); err != nil {
			return err
		}
	}
	return nil
}
