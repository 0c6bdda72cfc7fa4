package store

import (
	"errors"
	"slices"
	"testing"
	"time"
)

func waitingJob(actor string, priority Priority) *job {
	return &job{Command: Command{Stream: "p", Actor: actor, Priority: priority}}
}

func mustAdd(t *testing.T, q *fairQueue, count int, actor string, priority Priority) {
	t.Helper()
	for range count {
		if err := q.add(waitingJob(actor, priority)); err != nil {
			t.Fatalf("%s was refused: %v", actor, err)
		}
	}
}

// serve takes jobs for the given time, which passes only as they cost it, and adds up each actor's share.
func serve(q *fairQueue, length time.Duration, costs map[string]time.Duration) map[string]time.Duration {
	shares := map[string]time.Duration{}
	for passed := time.Duration(0); passed < length; {
		j := q.take(Ordinary)
		j.took = costs[j.Actor]
		passed += j.took
		shares[j.Actor] += j.took
		q.charge(j, time.Unix(0, 0).Add(passed))
		_ = q.add(waitingJob(j.Actor, j.Priority)) // Each caller sends its next command at once.
	}
	return shares
}

func TestPeopleGoFirstThenResultsThenOtherWork(t *testing.T) {
	q := newFairQueue(commandLimits)
	mustAdd(t, q, 2, "agent:a", Ordinary)
	mustAdd(t, q, 1, "agent:a", ForResult)
	mustAdd(t, q, 1, "agent:b", ForResult)
	mustAdd(t, q, 1, "person:dana", ForPerson)

	var got []Priority
	for j := q.take(Ordinary); j != nil; j = q.take(Ordinary) {
		got = append(got, j.Priority)
	}
	if want := []Priority{ForPerson, ForResult, ForResult, Ordinary, Ordinary}; !slices.Equal(got, want) {
		t.Errorf("the order was %v, want %v", got, want)
	}
}

func TestAFullQueueRefusesOnlyTheCallerThatFilledIt(t *testing.T) {
	q := newFairQueue(commandLimits)
	mustAdd(t, q, commandLimits.total, "agent:looping", Ordinary)
	if err := q.add(waitingJob("agent:looping", Ordinary)); !errors.Is(err, errOverloaded) {
		t.Errorf("one more got %v", err)
	}
	mustAdd(t, q, 1, "agent:looping", ForResult)
	mustAdd(t, q, commandLimits.reserved, "agent:quiet", Ordinary)
	mustAdd(t, q, 500, "person:dana", ForPerson)
}

func TestTokensShareTheWritersTimeHoweverMuchTheySend(t *testing.T) {
	q := newFairQueue(commandLimits)
	mustAdd(t, q, 5000, "agent:many", Ordinary)
	mustAdd(t, q, 200, "agent:large", Ordinary)
	mustAdd(t, q, 1, "agent:quiet", Ordinary)
	shares := serve(q, 9*time.Second, map[string]time.Duration{
		"agent:many": time.Millisecond, "agent:large": 20 * time.Millisecond, "agent:quiet": time.Millisecond,
	})
	for _, actor := range []string{"agent:many", "agent:large", "agent:quiet"} {
		if got := shares[actor]; got < 2800*time.Millisecond || got > 3200*time.Millisecond {
			t.Errorf("%s had %v of 9s", actor, got)
		}
	}
}

func TestAFloodAtAHighPriorityDoesNotStarveOtherWork(t *testing.T) {
	for _, priority := range []Priority{ForResult, ForPerson} {
		q := newFairQueue(commandLimits)
		mustAdd(t, q, 5000, "looping", priority)
		mustAdd(t, q, 1, "quiet", Ordinary)
		costs := map[string]time.Duration{"looping": time.Millisecond, "quiet": time.Millisecond}
		if got := serve(q, 10*time.Second, costs)["quiet"]; got < 4*time.Second {
			t.Errorf("beside a flood at priority %d, other work had %v of 10s", priority, got)
		}

		mustAdd(t, q, 1, "person:dana", ForPerson)
		if next := q.take(ForPerson); next == nil || next.Actor != "person:dana" {
			t.Errorf("beside a flood at priority %d, the next job is %+v", priority, next)
		}
	}
}

func TestAnAbandonedCommandIsNotRun(t *testing.T) {
	q := newFairQueue(commandLimits)
	abandoned := waitingJob("agent:a", Ordinary)
	abandoned.take()
	if err := q.add(abandoned); err != nil {
		t.Fatal(err)
	}
	if j := q.take(Ordinary); j != nil || q.len() != 0 {
		t.Errorf("took %+v, and %d wait", j, q.len())
	}
}
