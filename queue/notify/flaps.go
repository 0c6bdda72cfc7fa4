package notify

import (
	"context"
	"encoding/json"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
)

// An incident flaps when it keeps easing and worsening by itself, each time within the policy's steady_after. It may
// resolve and reopen, or fall and rise in severity while another alert holds it open.
// People are told of the first worsening as usual, and at the second that it is flapping. From then on each change is
// held back, and replaces the one held before. Once the incident has been steady, the held one is routed after all.
//
// So the last thing that people hear of a flapping incident is that it is open, and they hear that it has resolved
// only when that has lasted. A severity worse than they heard, a reminder and what a person does are never held.

const (
	// flappingFrom is the change that makes an incident flapping: it has eased, worsened, eased and worsened.
	flappingFrom = 4
	// retellAfter is how many times steady_after passes before people hear again of an incident that still flaps.
	retellAfter = 4

	// flappingHeadline follows the severity.
	flappingHeadline = " incident is flapping"
)

// movement is what an event of an incident means for its flapping.
type movement int

const (
	unmoved     movement = iota
	eased                // An alert ended, so it resolved or fell in severity.
	worsened             // An alert fired, so it reopened or rose in severity.
	calledAgain          // It was raised for another reason, such as a reminder.
	takenOver            // A person resolved or reopened it, or it was merged.
)

func movementOf(e store.Event, why incident.Why) movement {
	byItself := e.Actor == store.SystemActor
	resolved := e.Type == incident.Resolved{}.EventType()
	switch {
	case resolved && byItself, e.Type == incident.Regraded{}.EventType(), isRefiring(e):
		return eased
	case resolved, e.Type == incident.Merged{}.EventType():
		return takenOver
	case e.Type != incident.Raised{}.EventType(), why == incident.Opened:
		return unmoved
	case !byItself:
		return takenOver
	case why == incident.Reopened, why == incident.SeverityRose:
		return worsened
	default:
		return calledAgain
	}
}

// isRefiring reports whether an alert that had resolved fires again among silent ones. Those kept the incident from
// resolving, so this event stands in for the resolve. The call follows it.
func isRefiring(e store.Event) bool {
	var relapsed incident.Relapsed
	return e.Type == relapsed.EventType() && json.Unmarshal(e.Data, &relapsed) == nil && relapsed.Refired
}

// flap is an incident's latest run of changes. It is the zero flap while the incident is steady.
type flap struct {
	changes   int // How often it has changed direction. It is odd if it last eased.
	changedAt time.Time
	told      incident.Severity // that of the call that people heard last, or empty if it has eased since
	toldAt    time.Time
	heldSeq   int64 // the event that is held back, or 0
}

func (f flap) isFlapping() bool { return f.changes >= flappingFrom }

// turnsWith reports whether a movement changes the flap's direction. Two steps the same way are one change,
// and the first change is an easing.
func (f flap) turnsWith(m movement) bool {
	hasEased := f.changes%2 == 1
	return (m == eased && !hasEased) || (m == worsened && hasEased)
}

// after returns the flap as it stands after one more notice, and the notice as it is to be routed.
func (f flap) after(n notice, steadyAfter time.Duration) (flap, notice) {
	if n.movement == calledAgain && f.heldSeq != 0 {
		n.effect = calls // It stands in for the held call, so it must ring even where the last one was acknowledged.
	}
	if n.movement == takenOver || n.at.Sub(f.changedAt) >= steadyAfter {
		f = flap{}
	}
	wasFlapping := f.isFlapping()
	turns := f.turnsWith(n.movement)
	if turns {
		f.changes++
	}
	if n.movement == eased || n.movement == worsened {
		f.changedAt = n.at
	}
	severity := incident.Severity(n.Severity)
	isNews := n.movement == calledAgain || severity.Rank() > f.told.Rank() ||
		n.at.Sub(f.toldAt) >= retellAfter*steadyAfter
	if wasFlapping && (n.movement == eased || !isNews) {
		f.heldSeq = n.seq
		n.held = true
		return f, n
	}
	f.heldSeq = 0
	if !n.isCall() {
		f.told = "" // People now take the worst for over, so its next call is news.
		return f, n
	}
	f.toldAt = n.at
	f.told = severity
	if f.isFlapping() && turns {
		n.message.Headline = words.Capitalized(severity) + flappingHeadline
		n.message.Facts = append(n.message.Facts, "its alerts keep ending and firing again",
			"you hear again once it has been steady for "+duration.Rough(steadyAfter))
	}
	return f, n
}

func findFlap(r store.Reader, project, id string) (flap, error) {
	scan := func(row store.Row) (f flap, err error) {
		err = row.Scan(&f.changes, &f.changedAt, &f.told, &f.toldAt, &f.heldSeq)
		return f, err
	}
	const query = "SELECT changes, changed_at, told, told_at, held_seq FROM flaps WHERE project = ? AND incident = ?"
	f, _, err := store.One(r, scan, query, project, id)
	return f, err
}

func (f flap) save(tx *store.Tx, id string) error {
	if f.changes == 0 {
		return tx.Exec("DELETE FROM flaps WHERE project = ? AND incident = ?", tx.Stream(), id)
	}
	const upsert = `INSERT INTO flaps VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (project, incident) DO UPDATE SET
		changes = excluded.changes, changed_at = excluded.changed_at,
		told = excluded.told, told_at = excluded.told_at, held_seq = excluded.held_seq`
	return tx.Exec(upsert, tx.Stream(), id, f.changes, f.changedAt, f.told, f.toldAt, f.heldSeq)
}

// holdFlaps returns the notices with those marked that are to be held back.
func holdFlaps(tx *store.Tx, rules policy.Notifications, notices []notice) ([]notice, error) {
	marked := make([]notice, len(notices))
	for i, n := range notices {
		marked[i] = n
		if n.movement == unmoved {
			continue
		}
		f, err := findFlap(tx, tx.Stream(), n.topic)
		if err != nil {
			return nil, err
		}
		if n.at.After(tx.Now()) { // The clock has stepped back since.
			n.at = tx.Now()
		}
		f, marked[i] = f.after(n, rules.SteadyAfter.Std())
		if err := f.save(tx, n.topic); err != nil {
			return nil, err
		}
	}
	return marked, nil
}

// steadyPage is the most flaps that one command ends. Each may queue a message for every channel.
const steadyPage = 20

// steadyIncidents lists a page of the incidents whose flaps are over.
func steadyIncidents(r store.Reader, project string, rules policy.Notifications, now time.Time) ([]string, error) {
	const query = "SELECT incident FROM flaps WHERE project = ? AND changed_at <= ? ORDER BY changed_at LIMIT ?"
	return store.All(r, store.Column[string], query, project, now.Add(-rules.SteadyAfter.Std()), steadyPage)
}

// endFlaps forgets the flaps of the incidents that have become steady, and routes what was held for them.
// It looks without the project's lock first, so that a sweep with nothing to do costs no write.
func (s *Service) endFlaps(ctx context.Context, project string, rules policy.Notifications) error {
	for range mostPages {
		steady, err := steadyIncidents(s.store.Read(ctx), project, rules, s.store.Now())
		if err != nil {
			return err
		}
		if len(steady) == 0 {
			return nil
		}
		if err := s.do(ctx, project, func(tx *store.Tx) error { return s.endSomeFlaps(tx, rules) }); err != nil {
			return err
		}
		s.wake()
	}
	return nil
}

func (s *Service) endSomeFlaps(tx *store.Tx, rules policy.Notifications) error {
	steady, err := steadyIncidents(tx, tx.Stream(), rules, tx.Now())
	if err != nil {
		return err
	}
	var released []notice
	for _, id := range steady {
		n, wanted, err := s.heldNotice(tx, id)
		if err != nil {
			return err
		}
		if wanted {
			released = append(released, n)
		}
		if err := (flap{}).save(tx, id); err != nil {
			return err
		}
	}
	return routeToChannels(tx, rules, released, Channel.routeReleased)
}

// heldNotice reads what was held back of an incident. It is wanted only if it is still true, and for a call,
// only if nobody has acknowledged or snoozed the incident meanwhile.
func (s *Service) heldNotice(tx *store.Tx, id string) (n notice, wanted bool, err error) {
	f, err := findFlap(tx, tx.Stream(), id)
	if err != nil {
		return notice{}, false, err
	}
	if f.heldSeq == 0 {
		return notice{}, false, nil
	}
	e, err := eventAt(tx, tx.Stream(), f.heldSeq)
	if err != nil {
		return notice{}, false, err
	}
	n, err = noticeOf(tx, s.store.Schema(), e, "") // An incident's notice names no money.
	if err != nil {
		return notice{}, false, err
	}
	current, err := incident.Find(tx, tx.Stream(), id)
	if err != nil {
		return notice{}, false, err
	}
	if n.effect == closes {
		return n, !current.Unresolved(), nil
	}
	if !n.isCall() { // It is a fall in severity.
		return n, current.Unresolved() && string(current.Severity) == n.Severity, nil
	}
	n.message.Facts = append(n.message.Facts, "it has stopped flapping, and is still open")
	return n, current.State == incident.StateOpen && !current.IsSnoozed(tx.Now()), nil
}

// routeReleased routes a notice that was held back, to a channel that it was held back from.
func (c Channel) routeReleased(tx *store.Tx, n notice, routes []policy.Route, own bool) error {
	timing := c.timingOf(n, routes, own)
	if !c.holdsFlaps(timing, own) {
		return nil
	}
	return c.route(tx, n, timing)
}
