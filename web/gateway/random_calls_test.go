package gateway_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// The manual's rules for repeats meet each other in more ways than stories can cover. Here one token makes the same
// few calls in random runs and under random keys, while a reviewer approves and edits, and the bank fails.
// Each call that reaches the bank is judged by the books that the test keeps.
func TestRandomCallsNeverRepeatAnEffectUnseen(t *testing.T) {
	t.Parallel()
	const seeds, steps = 12, 150
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c := &randomCalls{bankFixture: newBankFixture(t, webtest.SQLite(t)), random: rand.New(rand.NewPCG(seed, 0))}
			c.Policy(noBreaker + approveFive)
			for range steps {
				c.step()
			}
			if len(c.effects) < 3 {
				t.Errorf("only %d calls took effect, which proves too little", len(c.effects))
			}
		})
	}
}

type randomCalls struct {
	*bankFixture
	random *rand.Rand
	// asked has the reviews that the gateway has named, and story says what has happened, for a failure's message.
	asked, story []string
	effects      []*effect
}

// effect is a refund in the bank's books.
type effect struct {
	body, run, actionID, reviewID string
	// knownAt is when Sluice learned of it. It is zero while the outcome is unknown.
	knownAt time.Time
	unheard bool
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (c *randomCalls) note(format string, args ...any) {
	c.story = append(c.story, fmt.Sprintf(format, args...))
}

func (c *randomCalls) step() {
	switch n := c.random.IntN(20); {
	case n < 11:
		c.call()
	case n < 17:
		c.approve()
	case n < 19:
		c.settleUnknown()
	default:
		pause := oneOf(c.random, time.Minute, 11*time.Minute)
		c.note("%s pass", pause)
		c.Advance(pause)
	}
}

func (c *randomCalls) amount() string {
	return oneOf(c.random, five, `{"amount":20}`, `{"amount":30}`)
}

func (c *randomCalls) call() {
	body := c.amount()
	run := oneOf(c.random, "", "run-1", "run-2")
	key := oneOf(c.random, "", "", "a"+body, "b"+body)
	status := oneOf(c.random, 200, 200, 200, 200, 429, 429, 400, 502)
	switch status {
	case http.StatusOK:
		c.bank.failWith(nil)
	case http.StatusBadGateway:
		c.bank.failWith(dropReply)
	default:
		c.bank.answerWith(status)
	}
	caller := c.inRun(run)
	caller.Header.Set("Idempotency-Key", key)

	before := len(c.bank.calls())
	answer := caller.Post(refunds, body)
	c.note("%s in run %q with key %q: %.90s", body, run, key, answer.Body)
	if strings.Contains(answer.Body, `"code":"approval_pending"`) {
		c.asked = append(c.asked, answer.Field("review_id"))
	}
	received := c.bank.calls()[before:]
	if len(received) == 0 {
		return
	}
	sent := &effect{body: received[0].body, run: run, unheard: status == http.StatusBadGateway}
	sent.actionID = cmp.Or(answer.Header.Get("Sluice-Action-Id"), answer.Field("action_id"))
	sent.reviewID = c.action(sent.actionID).Last().ReviewID
	c.note("  sent %s as action %s under review %s", sent.body, sent.actionID, sent.reviewID)
	c.judge(sent, key != "")
	if status == http.StatusOK {
		sent.knownAt = c.Clock.Now()
	}
	if status == http.StatusOK || sent.unheard {
		c.effects = append(c.effects, sent)
	}
}

// judge fails the test if a call should not have reached the bank.
func (c *randomCalls) judge(sent *effect, hasKey bool) {
	var repeated *effect
	for _, earlier := range c.effects {
		if earlier.reviewID == sent.reviewID {
			c.fail("its approval had already had an effect")
		}
		if earlier.body != sent.body {
			continue
		}
		if earlier.knownAt.IsZero() {
			c.fail("it passed the unknown outcome of " + earlier.actionID)
		}
		sameRun := earlier.run == sent.run || earlier.run == "" || sent.run == ""
		recent := c.Clock.Now().Sub(earlier.knownAt) < 10*time.Minute
		if earlier.unheard || (!hasKey && sameRun && recent) {
			repeated = earlier
		}
	}
	if repeated == nil {
		return
	}
	approval := c.Review(sent.reviewID)
	showsIt := func(e review.Evidence) bool { return strings.Contains(e.Text(), repeated.actionID) }
	if !approval.ReadByPerson() || !slices.ContainsFunc(approval.Content.Evidence, showsIt) {
		c.fail("no person was shown that it repeats " + repeated.actionID)
	}
}

func (c *randomCalls) fail(why string) {
	c.t.Fatalf("the last call was sent, but %s:\n%s", why, strings.Join(c.story, "\n"))
}

func (c *randomCalls) approve() {
	c.asked = slices.DeleteFunc(c.asked, func(id string) bool { return c.Review(id).State != review.Pending })
	if len(c.asked) == 0 {
		return
	}
	id := oneOf(c.random, c.asked...)
	if c.random.IntN(2) == 0 {
		c.note("review %s is approved", id)
		c.Decide(c.dana, id, review.Approve)
		return
	}
	body := c.amount()
	c.note("review %s is approved for %s", id, body)
	c.approveEdited(id, `{"path":"/v1/refunds","body":`+body+`}`)
}

func (c *randomCalls) settleUnknown() {
	for _, e := range c.effects {
		if e.knownAt.IsZero() {
			c.note("action %s is found applied", e.actionID)
			c.settle(e.actionID, gate.Applied)
			e.knownAt = c.Clock.Now()
		}
	}
}
