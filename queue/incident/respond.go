package incident

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// MaxSnooze is the longest that calls may be held back at a time.
const MaxSnooze = 7 * duration.Day

// response returns the event that an operator's command appends,
// or nil if there is nothing to do, which makes every response safe to repeat.
type response func(*store.Tx, Summary) (store.Payload, error)

// respond runs an operator's command on one incident.
func (s *Service) respond(ctx context.Context, actor policy.Actor, id string, decide response) error {
	return s.guard.Do(ctx, actor, policy.Operate, func(tx *store.Tx, _ policy.Actor) error {
		i, err := ReadSummary(tx, tx.Stream(), id)
		if err != nil {
			return err
		}
		return decide.run(tx, i)
	})
}

func (decide response) run(tx *store.Tx, i Summary) error {
	event, err := decide(tx, i)
	if err != nil {
		return err
	}
	if event == nil {
		return nil
	}
	return tx.Append(i.ID, event)
}

func (i Incident) requireUnresolved() error {
	if i.Unresolved() {
		return nil
	}
	return problem.New(problem.Conflict, "already_resolved",
		"%s has resolved this incident; reopen it first", policy.NameOf(i.Resolved.By))
}

func checkNote(note string) error { return check.Text("note", note, check.MaxNote) }

// Acknowledge stops the reminders, and assigns the incident to the actor if it has nobody.
func (s *Service) Acknowledge(ctx context.Context, actor policy.Actor, id, note string) error {
	return s.respond(ctx, actor, id, func(tx *store.Tx, i Summary) (store.Payload, error) {
		if err := cmp.Or(checkNote(note), i.requireUnresolved()); err != nil {
			return nil, err
		}
		if i.State == StateAcknowledged {
			return nil, nil
		}
		return Acknowledged{Headline: i.Headline, Note: note}, i.requireNoWorse(tx)
	})
}

// Resolve ends an incident, and the current episode of each of its alerts.
// Unknown outcomes stay unknown, and wait for an operator as before.
func (s *Service) Resolve(ctx context.Context, actor policy.Actor, id, note string) error {
	return s.respond(ctx, actor, id, s.resolution(actor, note))
}

// Change is an incident on each side of a command.
type Change struct{ Before, After Summary }

// RehearseResolve runs Resolve and undoes it, to say what it would do.
func (s *Service) RehearseResolve(ctx context.Context, actor policy.Actor, id string) (c Change, err error) {
	rehearsal, _ := store.Rehearse(ctx)
	err = s.guard.Do(rehearsal, actor, policy.Operate, func(tx *store.Tx, _ policy.Actor) (err error) {
		c.Before, err = ReadSummary(tx, tx.Stream(), id)
		if err != nil {
			return err
		}
		if err := s.resolution(actor, "").run(tx, c.Before); err != nil {
			return err
		}
		c.After, err = ReadSummary(tx, tx.Stream(), id)
		return err
	})
	return c, err
}

func (s *Service) resolution(actor policy.Actor, note string) response {
	return func(tx *store.Tx, i Summary) (store.Payload, error) {
		if err := checkNote(note); err != nil {
			return nil, err
		}
		if !i.Unresolved() {
			return lateNote(tx, i.ID, actor, note)
		}
		if err := i.requireNothingNew(tx); err != nil {
			return nil, err
		}
		if err := closeAlerts(tx, i); err != nil {
			return nil, err
		}
		worst, err := headlineOfEpisode(tx, i.Incident)
		return Resolved{Headline: worst, Note: note}, err
	}
}

// lateNote keeps the note of somebody who came to resolve an incident that was resolved already.
// It returns nil if there is no note, or if this repeats their request.
func lateNote(tx *store.Tx, id string, actor policy.Actor, note string) (store.Payload, error) {
	const eventsSearched = 20
	if strings.TrimSpace(note) == "" {
		return nil, nil
	}
	latest, err := store.History(tx, tx.Stream(), id, eventsSearched)
	if err != nil {
		return nil, err
	}
	for _, e := range latest {
		var said struct{ Note, Text string } // as in Resolved and Noted
		if err := json.Unmarshal(e.Data, &said); err != nil {
			return nil, err
		}
		if e.Actor == actor.String() && cmp.Or(said.Note, said.Text) == note {
			return nil, nil
		}
	}
	return Noted{Text: note}, nil
}

// Reopen calls people to a resolved incident, which then stays open until a person resolves it.
func (s *Service) Reopen(ctx context.Context, actor policy.Actor, id, note string) error {
	return s.respond(ctx, actor, id, func(tx *store.Tx, i Summary) (store.Payload, error) {
		if err := checkNote(note); err != nil {
			return nil, err
		}
		if i.Unresolved() {
			return nil, nil
		}
		timings, err := s.timings(tx, tx.Stream())
		if err != nil {
			return nil, err
		}
		raised := raise(i.Headline, Reopened, timings, tx.Now())
		raised.Note = note
		return raised, nil
	})
}

// Assign hands an incident to an operator, or with no name to nobody.
func (s *Service) Assign(ctx context.Context, actor policy.Actor, id, name string) error {
	name = account.FoldName(name)
	return s.respond(ctx, actor, id, func(tx *store.Tx, i Summary) (store.Payload, error) {
		operators, err := Operators(tx, tx.Stream())
		switch {
		case err != nil:
			return nil, err
		case name == i.Assignee:
			return nil, nil
		case name != "" && !slices.Contains(operators, name):
			return nil, problem.Field("assignee", "must be an operator in this project, and %.64q is not", name)
		default:
			const format = "it has been assigned to %s since you read it"
			return Assigned{To: name}, tx.RequireSeen(i.Assignee, format, cmp.Or(i.Assignee, "nobody"))
		}
	})
}

// Operators names the people who can act on the project's incidents.
func Operators(r store.Reader, project string) (names []string, err error) {
	members, err := account.MembersOf(r, project)
	if err != nil {
		return nil, err
	}
	for _, member := range members {
		if !member.Disabled && member.Actor().Can(policy.Operate) {
			names = append(names, member.Name)
		}
	}
	return names, nil
}

// Snooze holds back calls for a while, unless the incident gets worse. Zero ends a snooze.
func (s *Service) Snooze(ctx context.Context, actor policy.Actor, id string, length time.Duration) error {
	return s.respond(ctx, actor, id, func(tx *store.Tx, i Summary) (store.Payload, error) {
		switch {
		case length < 0 || length > MaxSnooze:
			return nil, problem.Field("duration", "must be at most %s", duration.Duration(MaxSnooze))
		case length > 0:
			until := tx.Now().Add(length).Truncate(time.Microsecond)
			return Snoozed{Until: until}, cmp.Or(i.requireUnresolved(), i.requireNoWorse(tx), i.requireAwake(tx))
		case i.IsSnoozed(tx.Now()):
			return Snoozed{}, nil
		default:
			return nil, nil
		}
	})
}

// AddNote adds a remark to the timeline.
func (s *Service) AddNote(ctx context.Context, actor policy.Actor, id, note string) error {
	return s.respond(ctx, actor, id, func(*store.Tx, Summary) (store.Payload, error) {
		return Noted{Text: note}, cmp.Or(check.Required("note", note), checkNote(note))
	})
}
