package queue_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/queuetest"
)

// The model in this file keeps its own books of what people have said, and judges each approval and each grant by
// them. It shares no code with the product. allowance_model_moves_test.go plays the people and the agents.

var allowanceSeeds = flag.Int("allowance-seeds", 2, "how many scripts the model of allowances plays on each database")

const movesInScript = 500

func TestNothingPassesThatNobodyAllowed(t *testing.T) {
	testenv.Slow(t, "it plays long scripts")
	for seed := range *allowanceSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
				m := newAllowanceModel(w, rand.New(rand.NewPCG(uint64(seed), 1)))
				for range movesInScript {
					if fault := m.move(); fault != "" {
						t.Fatalf("%s, after:\n%s", fault, strings.Join(m.story[max(0, len(m.story)-30):], "\n"))
					}
				}
				t.Log(m.seen)
				for _, event := range []string{"covered", "passed under an allowance", "edited", "revised", "restored"} {
					if m.seen[event] == 0 {
						t.Errorf("nothing was %s, so the script proves too little: %v", event, m.seen)
					}
				}
			})
		})
	}
}

const noAmount = -1

// work is what an agent asks for.
type work struct {
	token, run, action string
	args               map[string]string
	amount             int // It is in whole dollars, or noAmount.
	irreversible       bool
	notPlain           bool
	requestedBy        string
}

// identity is the same for two pieces of work if a person's no to one is a no to the other.
func (w work) identity() string { return fmt.Sprint(w.run, w.action, w.args) }

// The policy of the model has a rule for each of these.
func (w work) approvedByRule() bool { return w.action == "read" && !w.irreversible }
func (w work) touchesSecret() bool  { return w.args["path"] == "secret" }

// asking is one review.
type asking struct {
	work
	id      string
	asked   string // It is the identity before any edit.
	pending bool
	// permitted is set while somebody's yes stands and has not been used. under is the allowance that said it, if any.
	permitted bool
	under     *given
}

// given is one allowance.
type given struct {
	id, by       string
	first        work
	same         []string
	length       time.Duration
	until        time.Duration
	count, total int // Zero sets no limit.
	used, spent  int
	ended        bool
}

// books is the part of the model that a restore puts back.
type books struct {
	reviews []*asking
	refused map[string]bool
}

func (b books) copy() books {
	copied := books{refused: maps.Clone(b.refused)}
	for _, r := range b.reviews {
		copied.reviews = append(copied.reviews, new(*r))
	}
	return copied
}

// truth is what is so, whatever Sluice believes.
type truth struct {
	books
	allowances []*given
	now        time.Duration // It never steps back.
	mayApprove map[string]bool
	halts      map[string]string // It maps a halted run, or "" for the project, to the halt's ID.
	longest    time.Duration
	needsTwo   bool // The policy wants two people for a payment.
}

func (t *truth) halted(w work) bool { return t.halts[""] != "" || t.halts[w.run] != "" }

// neverAllowed says what keeps every allowance away from the work.
func (t *truth) neverAllowed(w work) string {
	switch {
	case w.irreversible:
		return "irreversible"
	case w.notPlain:
		return "not plain"
	case t.needsTwo && w.action == "pay":
		return "for two people"
	default:
		return ""
	}
}

// faultInGiving says why the allowance should not have been accepted.
func (t *truth) faultInGiving(a *given) string {
	frees := a.same != nil && len(a.same) < len(a.first.args)
	switch {
	case a.length > t.longest:
		return "longer than the policy allows"
	case frees && a.first.amount > 0 && a.total == 0:
		return "free with money, and has no total"
	default:
		return t.neverAllowed(a.first)
	}
}

// faultInCover says why the allowance should not have approved the work.
func (t *truth) faultInCover(a *given, w work, supersedes bool) string {
	switch {
	case a == nil:
		return "allowed by nobody"
	case supersedes:
		return "a revision"
	case t.halted(w):
		return "halted"
	case t.refused[w.identity()]:
		return "turned down before"
	case !t.mayApprove[a.by] || w.requestedBy == a.by:
		return "not for its giver to approve"
	case w.touchesSecret() && !a.first.touchesSecret():
		return "under a new rule"
	default:
		return cmp.Or(t.neverAllowed(w), a.faultInScope(w), a.faultInLimits(w), a.faultInTime(t.now))
	}
}

func (a *given) faultInScope(w work) string {
	if w.token != a.first.token || w.run != a.first.run || w.action != a.first.action {
		return "of another token, run or action"
	}
	differs := func(name string) bool { return w.args[name] != a.first.args[name] }
	if slices.ContainsFunc(a.same, differs) || (a.same == nil && !maps.Equal(w.args, a.first.args)) {
		return "with other arguments"
	}
	return ""
}

func (a *given) faultInLimits(w work) string {
	switch {
	case a.count > 0 && a.used >= a.count:
		return "past the count"
	case a.total > 0 && (w.amount == noAmount || a.spent+w.amount > a.total):
		return "past the total"
	case a.total == 0 && w.amount > max(0, a.first.amount):
		return "dearer than what was approved"
	default:
		return ""
	}
}

func (a *given) faultInTime(now time.Duration) string {
	switch {
	case a.ended:
		return "after the allowance was ended"
	case now >= a.until:
		return "past the time"
	default:
		return ""
	}
}

// faultInGrant says why the gate should not have let a call through. approval is the review that the gate used,
// and the call's amount is its cost.
func (t *truth) faultInGrant(call work, approval *asking) string {
	switch {
	case t.halted(call):
		return "halted"
	case call.action == "read" && !call.touchesSecret():
		return "" // No rule wants an approval for it.
	case approval == nil || !approval.permitted || approval.identity() != call.identity():
		return "allowed by nobody"
	case approval.amount != noAmount && call.amount > approval.amount:
		return "dearer than its approval"
	case approval.under == nil:
		return ""
	case call.irreversible:
		return "irreversible, under an allowance"
	case approval.under.same != nil && approval.under.total == 0 && approval.amount <= 0 && call.amount > 0:
		return "costly, under an allowance that names no money"
	default:
		return approval.under.faultInTime(t.now)
	}
}
