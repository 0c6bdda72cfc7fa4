package gate

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// A step back of the clock concerns every action that can still have an effect: the unsettled ones, and those that
// began while the clock was ahead and failed. One command retimes at most mostRetimedAtOnce of them. For more, it
// opens a retiming, which the sweep works off in pieces.
//
// Meanwhile every command calls catchUpWithClock before it relies on an action or adds to its log. So no answer
// depends on how far the sweep has got, and an action with an event after a step has been retimed for that step.
const mostRetimedAtOnce = 50

// RetimingStarted records that a step of the clock concerns more actions than one command should retime.
type RetimingStarted struct {
	// The clock stepped back from From to To.
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// FirstAhead is the number of the first event that was stamped at or after To.
	FirstAhead int64 `json:"first_ahead"`
}

// RetimingFinished records that every action has caught up with the retimings that started at or before ThroughSeq.
type RetimingFinished struct {
	ThroughSeq int64 `json:"through_seq"`
}

func (RetimingStarted) EventType() string  { return "retiming.started" }
func (RetimingStarted) Describe() string   { return "began to move the times of many actions back" }
func (RetimingFinished) EventType() string { return "retiming.finished" }
func (RetimingFinished) Describe() string  { return "finished moving the times of actions back" }

// retiming is one step of the clock, and its place in the log. An open one is stored as JSON.
type retiming struct {
	RetimingStarted
	Seq int64 `json:"seq"`
}

func (r retiming) event() Retimed { return Retimed{From: r.From, To: r.To} }

// concerns is the condition of selectConcerned, for one action.
func (r retiming) concerns(a Action) bool {
	return a.unsettled() || (a.State() == Failed && a.Seq >= r.FirstAhead)
}

// selectConcerned makes a query for one column of the actions that a step concerns.
// Its arguments are the project twice, and the step's FirstAhead.
func selectConcerned(column string) string {
	from := "SELECT " + column + " FROM actions WHERE project = ? AND "
	return from + "unsettled = 1 UNION ALL " + from + "state = 'failed' AND seq >= ? AND unsettled = 0"
}

func registerRetimings(schema *store.Schema) {
	schema.Tables("retimings")
	store.Project(schema, func(w store.Writer, e store.Event, started RetimingStarted) error {
		store.Forget(w, retimingsCacheKey(e.Stream))
		record := store.JSON(retiming{RetimingStarted: started, Seq: e.Seq})
		return w.Exec("INSERT INTO retimings VALUES (?, ?, ?)", e.Stream, e.Seq, record)
	})
	store.Project(schema, func(w store.Writer, e store.Event, finished RetimingFinished) error {
		store.Forget(w, retimingsCacheKey(e.Stream))
		return w.Exec("DELETE FROM retimings WHERE project = ? AND seq <= ?", e.Stream, finished.ThroughSeq)
	})
}

// retimingsCacheKey is the key under which store.Recall keeps a project's open retimings.
type retimingsCacheKey string

// openRetimings lists a project's retimings, oldest first. Nearly always there are none.
func openRetimings(r store.Reader, project string) ([]retiming, error) {
	return store.Recall(r, retimingsCacheKey(project), func() ([]retiming, error) {
		const query = "SELECT record FROM retimings WHERE project = ? ORDER BY seq"
		return store.All(r, store.Record[retiming], query, project)
	})
}

// retimeActions is the gate's reaction to a step of the clock.
func retimeActions(tx *store.Tx, e store.Event, step store.ClockSteppedBack) error {
	project := tx.Stream()
	firstAhead, _, err := store.SeqRange(tx, project, tx.Now(), time.Time{})
	if err != nil {
		return err
	}
	started := RetimingStarted{From: step.From, To: tx.Now(), FirstAhead: firstAhead}
	query := selectConcerned("id") + " LIMIT ?"
	ids, err := store.All(tx, store.Column[string], query, project, project, firstAhead, mostRetimedAtOnce+1)
	if err != nil {
		return err
	}
	if len(ids) > mostRetimedAtOnce {
		return tx.Append(store.ClockSubject, started)
	}
	open, err := openRetimings(tx, project)
	if err != nil {
		return err
	}
	steps := append(slices.Clone(open), retiming{RetimingStarted: started, Seq: e.Seq})
	slices.Sort(ids)
	for _, id := range ids {
		if _, err := retimeAction(tx, id, steps); err != nil {
			return err
		}
	}
	return nil
}

// catchUpWithClock retimes an action that an open retiming has not reached, and returns the action as it then is.
func (c command) catchUpWithClock(a Action) (Action, error) {
	open, err := openRetimings(c, c.Stream())
	if err != nil {
		return Action{}, err
	}
	if len(open) == 0 {
		return a, nil
	}
	return retimeAction(c.Tx, a.ActionID, open)
}

// retimeAction applies the steps that followed an action's last event, and returns the action as it then is.
func retimeAction(tx *store.Tx, id string, steps []retiming) (Action, error) {
	a, err := Find(tx, tx.Stream(), id)
	if err != nil {
		return Action{}, err
	}
	const lastEvent = `SELECT seq FROM events WHERE stream = ? AND subject = ? AND type LIKE 'action.%'
		ORDER BY seq DESC LIMIT 1`
	lastSeq, err := store.Value[int64](tx, lastEvent, tx.Stream(), id)
	if err != nil {
		return Action{}, err
	}
	for _, step := range steps {
		if step.Seq < lastSeq || !step.concerns(a) {
			continue
		}
		a, err = step.applyTo(tx, a)
		if err != nil {
			return Action{}, err
		}
	}
	return a, nil
}

// applyTo lapses an action's approval if the step has put its age in doubt, and moves the action's times back.
func (r retiming) applyTo(tx *store.Tx, a Action) (Action, error) {
	if approvalID := a.Last().ReviewID; approvalID != "" {
		if err := review.LapseIfDoubtful(tx, approvalID, r.From, r.To); err != nil {
			return Action{}, err
		}
	}
	if !r.event().changes(a) {
		return a, nil
	}
	if err := tx.AppendAs(store.SystemActor, a.ActionID, r.event()); err != nil {
		return Action{}, err
	}
	return Find(tx, tx.Stream(), a.ActionID)
}

// finishRetimings catches every action up with the open retimings, and then closes them.
func (s *Service) finishRetimings(ctx context.Context, project string) error {
	r := s.guard.Store().Read(ctx)
	open, err := openRetimings(r, project)
	if err != nil {
		return err
	}
	if len(open) == 0 {
		return nil
	}
	ids, err := findBehind(r, project, open)
	if err != nil {
		return err
	}
	if err := s.handleInPieces(ctx, project, ids, command.catchUpWithClock); err != nil {
		return err
	}
	through := open[len(open)-1].Seq
	return s.guard.Store().DoAsSystem(ctx, project, func(tx *store.Tx) error {
		stillOpen, err := openRetimings(tx, project)
		if err != nil {
			return err
		}
		if len(stillOpen) == 0 || stillOpen[0].Seq > through {
			return nil // Another process has finished them.
		}
		return tx.Append(store.ClockSubject, RetimingFinished{ThroughSeq: through})
	})
}

// findBehind lists the actions that the retimings may still have something to do for.
func findBehind(r store.Reader, project string, open []retiming) ([]string, error) {
	firstAhead := open[0].FirstAhead
	for _, step := range open {
		firstAhead = min(firstAhead, step.FirstAhead)
	}
	var ids []string
	collect := func(row store.Row) error {
		a, err := store.Record[Action](row)
		if err != nil {
			return err
		}
		moves := slices.ContainsFunc(open, func(step retiming) bool { return step.event().changes(a) })
		if moves || a.Last().ReviewID != "" {
			ids = append(ids, a.ActionID)
		}
		return nil
	}
	err := r.Each(collect, selectConcerned("record"), project, project, firstAhead)
	return ids, err
}
