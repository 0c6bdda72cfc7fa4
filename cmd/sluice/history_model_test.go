package main

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/anishathalye/porcupine"
)

// A contest is one review, one budget and a few keys, which several callers fight over. This file says
// what Sluice would answer if their calls came one at a time. It shares no code with the server.
const (
	contestCeiling = 10
	contestCost    = 6
	contestTopUp   = 5
	contestTopUps  = 3
	contestKeys    = 4
	approvedKeys   = 2 // the first keys, which both want the one approval
	contestTries   = 3

	// noAnswer is the outcome of a call that may have taken effect at any later time, or never.
	noAnswer = "no answer"
)

type verb string

const (
	decides      verb = "decide"
	begins       verb = "begin"
	reports      verb = "report"
	topsUp       verb = "top up"
	readsReview  verb = "read the review"
	readsBudget  verb = "read the budget"
	readsAttempt verb = "read the action"
	ends         verb = "end" // follows every answer
)

// move is one call to a server.
type move struct {
	verb    verb
	which   int    // the number of its person, key or top-up
	what    string // its choice or outcome
	attempt string
}

type contestKey struct {
	state, attempt string
	tries          int
}

type contestState struct {
	choice   string
	chooser  int
	usedBy   int // one more than the key that has the approval
	toppedUp [contestTopUps]bool
	keys     [contestKeys]contestKey
	over     bool
}

var contestModel = porcupine.Model{
	Init: func() any { return contestState{} },
	Step: func(state, input, output any) (bool, any) {
		next := state.(contestState)
		next.over = next.over || input.(move).verb == ends
		if next.over {
			return true, next
		}
		want := next.play(input.(move))
		// An unanswered call that changes nothing might as well come after the end, so no other place is tried for it.
		return output == want || (output == noAnswer && next != state), next
	},
}

// ended adds the moment after the last answer, at which only unanswered calls are open.
func ended(history []porcupine.Operation) []porcupine.Operation {
	end := porcupine.Operation{Input: move{verb: ends}, Call: math.MaxInt64 - 2, Return: math.MaxInt64 - 1}
	return append(slices.Clip(history), end)
}

func (s *contestState) play(m move) (answer string) {
	switch m.verb {
	case decides:
		return s.decide(m)
	case begins:
		return s.begin(m)
	case reports:
		if key := &s.keys[m.which]; key.attempt == m.attempt {
			key.state = m.what
		}
		return "ok"
	case topsUp:
		s.toppedUp[m.which] = true
		return "ok"
	case readsReview:
		return map[string]string{"": "pending", "approve": "approved", "reject": "rejected"}[s.choice]
	case readsBudget:
		return fmt.Sprint(s.authorized(), s.costOf("succeeded"), s.costOf("running"))
	default:
		return fmt.Sprint(s.keys[m.which].state, s.keys[m.which].tries)
	}
}

func (s *contestState) decide(m move) string {
	if s.choice == "" {
		s.choice, s.chooser = m.what, m.which
	}
	if s.choice != m.what || s.chooser != m.which {
		return "already_decided"
	}
	return "ok"
}

func (s *contestState) begin(m move) string {
	key := &s.keys[m.which]
	needsApproval := m.which < approvedKeys
	left := s.authorized() - s.costOf("succeeded")
	switch {
	case key.state == "succeeded":
		return "done before"
	case key.state == "running":
		return "in_flight"
	case key.tries == contestTries:
		return "attempts_exhausted"
	case needsApproval && s.choice != "approve":
		return "approval_required"
	case needsApproval && s.usedBy != 0 && s.usedBy != m.which+1:
		return "approval_used"
	case left < contestCost:
		return "budget_exhausted"
	case left-s.costOf("running") < contestCost:
		return "budget_held"
	}
	*key = contestKey{state: "running", attempt: m.attempt, tries: key.tries + 1}
	if needsApproval {
		s.usedBy = m.which + 1
	}
	return "proceed"
}

func (s *contestState) authorized() int {
	sum := contestCeiling
	for _, done := range s.toppedUp {
		if done {
			sum += contestTopUp
		}
	}
	return sum
}

func (s *contestState) costOf(state string) (sum int) {
	for _, key := range s.keys {
		if key.state == state {
			sum += contestCost
		}
	}
	return sum
}

func TestTheModelTellsAGoodHistoryFromABadOne(t *testing.T) {
	t.Parallel()
	type step struct {
		move
		answer string
	}
	approve := step{move{verb: decides, what: "approve"}, "ok"}
	topUp := move{verb: topsUp}
	read := move{verb: readsBudget}
	unanswered := step{move{verb: begins, which: 3}, noAnswer}
	granted := func(key int) step { return step{move{verb: begins, which: key}, "proceed"} }
	for name, c := range map[string]struct {
		steps []step
		legal bool
	}{
		"two grants with the money for them": {[]step{{topUp, "ok"}, granted(2), granted(3)}, true},
		"an unanswered top-up that counts":   {[]step{{topUp, noAnswer}, {read, "15 0 0"}}, true},
		"an unanswered call that is refused": {[]step{granted(2), unanswered, {read, "10 0 6"}}, true},
		"an overdraft with no answer":        {[]step{granted(2), unanswered, {read, "10 0 12"}}, false},
		"an overdraft":                       {[]step{granted(2), granted(3)}, false},
		"a key granted twice":                {[]step{{topUp, "ok"}, granted(2), granted(2)}, false},
		"an approval used twice":             {[]step{approve, {topUp, "ok"}, granted(0), granted(1)}, false},
		"two decisions that both win":        {[]step{approve, {move{verb: decides, which: 1, what: "reject"}, "ok"}}, false},
		"a lost top-up":                      {[]step{{topUp, "ok"}, {read, "10 0 0"}}, false},
		"a doubled top-up":                   {[]step{{topUp, noAnswer}, {topUp, "ok"}, {read, "20 0 0"}}, false},
	} {
		var history []porcupine.Operation
		for i, s := range c.steps {
			history = append(history, porcupine.Operation{
				Input:  s.move,
				Output: s.answer,
				Call:   int64(2 * i),
				Return: int64(2*i + 1),
			})
			if s.answer == noAnswer {
				history[i].Return = math.MaxInt64
			}
		}
		if porcupine.CheckOperations(contestModel, ended(history)) != c.legal {
			t.Errorf("%s: legal should be %t", name, c.legal)
		}
	}
}
