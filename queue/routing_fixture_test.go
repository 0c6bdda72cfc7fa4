package queue_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
)

const routingTeams = `
teams:
  support: {}
  finance: {}
  managers: {}
`

const routingRules = `
rules:
  - {name: large, when: action.name == "refund" && action.args.amount > 1000, team: finance, quorum: 2}
  - {name: refunds, when: action.name == "refund", team: support, escalate: [{after: 30m, team: managers}]}
  - {name: small, when: action.name == "refund" && action.args.amount < 5, auto_approve: true}
`

// routingFixture has sam in support, fay and finn in finance, mia in managers, and an admin who is in no team.
type routingFixture struct {
	*queuetest.World
	agent, sam, fay, finn, mia, admin policy.Actor
}

func eachRouting(t *testing.T, test func(t *testing.T, f routingFixture)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy(routingTeams + routingRules)
		test(t, routingFixture{
			World: w,
			agent: w.Agent("bot"),
			sam:   w.TeamMember("sam", "support"),
			fay:   w.TeamMember("fay", "finance"),
			finn:  w.TeamMember("finn", "finance"),
			mia:   w.TeamMember("mia", "managers"),
			admin: w.Person("root", policy.Admin),
		})
	})
}

func refundOf(amount int) review.Action {
	return review.Action{Name: "refund", Args: fmt.Appendf(nil, `{"amount": %d}`, amount)}
}

// refund asks for a refund. Each of changes edits the request first.
func (f routingFixture) refund(amount int, changes ...func(*review.Request)) review.Detail {
	f.T.Helper()
	request := review.Request{
		Key:             fmt.Sprint("refund-", amount),
		Action:          new(refundOf(amount)),
		Category:        "refunds",
		Irreversibility: risk.Reversible,
		Editable:        true,
	}
	for _, change := range changes {
		change(&request)
	}
	return f.Submit(f.agent, request)
}

// vote is Decide for a vote that may be refused.
func (f routingFixture) vote(person policy.Actor, id, choice string) error {
	ballot := review.Ballot{Choice: choice, Revision: f.Review(id).Revision, Note: "checked"}
	return failure(f.Reviews.Decide(f.T.Context(), person, id, ballot))
}

// call takes a refund to the gate.
func (f routingFixture) call(amount int, reviewID, vendor string) error {
	key := fmt.Sprint("refund-", amount)
	request := gate.Request{Key: key, Action: refundOf(amount), ReviewID: reviewID, Vendor: vendor}
	return failure(f.Gate.Begin(f.T.Context(), f.agent, request))
}

func failure[T any](_ T, err error) error { return err }

// want checks a review's state, and the teams that may decide it.
func (f routingFixture) want(id string, state review.State, deciders ...string) {
	f.T.Helper()
	if got := f.Review(id); got.State != state || !slices.Equal(got.Deciders(), deciders) {
		f.T.Fatalf("%s is %s with %v, want %s with %v", got.Key, got.State, got.Deciders(), state, deciders)
	}
}

// moveTo moves the clock to a time, and sweeps.
func (f routingFixture) moveTo(text string) {
	f.T.Helper()
	f.Advance(must(time.Parse(time.RFC3339, text)).Sub(f.Clock.Now()))
}
