package queue_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/checkpoint"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
)

// storyFixture runs the story: a series of real commands that makes every type of event at least once.
// The story is divided into chapters, which are methods in the upgrade_story_*_test.go files.
type storyFixture struct {
	*queuetest.World
	ctx               context.Context
	dana, omar, agent policy.Actor
}

func newStoryFixture(w *queuetest.World) storyFixture {
	return storyFixture{
		World: w,
		ctx:   w.T.Context(),
		dana:  w.Person("dana", policy.Admin),
		omar:  w.Person("omar", policy.Admin),
		agent: w.Agent("worker"),
	}
}

// runChapters runs the whole story. The chapters share one project, so each starts with the policy and the clock
// that the one before it left. Add a new chapter before recovery, which leaves the project halted.
func (f storyFixture) runChapters() {
	f.accounts()
	f.memberships()
	f.editedReview()
	f.undecidedReviews()
	f.questionsAndRounds()
	f.ownedAgent()
	f.pressure()
	f.teamPressure()
	f.budgets()
	f.actions()
	f.relayedCall()
	f.modelCalls()
	f.breakers()
	f.incidents()
	f.largeIncidents()
	f.experiments()
	f.channels()
	f.clockSkew()
	f.retiming()
	f.terms()
	f.statement()
	f.flood()
	f.allowances()
	f.routing()
	f.privacy()
	f.audit()
	f.recovery()
}

// do takes all the results of a command, and fails the test if the last one is an error.
func (f storyFixture) do(results ...any) {
	f.T.Helper()
	err, _ := results[len(results)-1].(error)
	f.OK(err)
}

// accounts adds a project, changes people and tokens, and has an agent try what it may not do.
func (f storyFixture) accounts() {
	f.AddProject("studio")
	invitation := must(f.Accounts.Invite(f.ctx, f.Local(), "dana"))
	session := must(f.Accounts.AcceptInvitation(f.ctx, invitation, "correct horse"))
	f.do(f.Accounts.SignOut(f.ctx, f.dana, session))

	f.Agent("retired")
	f.do(f.Accounts.RevokeToken(f.ctx, f.dana, "retired"))

	f.do(f.Accounts.SignInByProvider(f.ctx, account.Identity{
		Issuer:  "https://id.example.org",
		Subject: "1",
		Name:    "vera",
		Roles:   map[string][]policy.Role{f.Project: {policy.Viewer}},
	}))
	f.do(f.Accounts.Unlink(f.ctx, "vera"))
	f.do(f.Accounts.SetDisabled(f.ctx, f.dana, "vera", true))
	f.do(f.Accounts.SetDisabled(f.ctx, f.dana, "vera", false))

	f.Refused(f.Accounts.AddProject(f.ctx, f.agent, "x"), "forbidden")
	_, err := f.Policies.Apply(f.ctx, f.agent, []byte("{}"), policy.AnyVersion)
	f.Refused(err, "forbidden")
}

// channels takes a webhook from its creation to its removal.
func (f storyFixture) channels() {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNoContent)
	}))
	defer receiver.Close()
	first := outbound.Destination{Kind: outbound.Webhook, URL: receiver.URL + "/first"}
	second := outbound.Destination{Kind: outbound.Webhook, URL: receiver.URL + "/second"}

	f.do(f.Notifications.Add(f.ctx, f.dana, "hook", first))
	f.do(f.Notifications.Change(f.ctx, f.dana, "hook", second))
	f.do(f.Notifications.SetEnabled(f.ctx, f.dana, "hook", false))
	f.do(f.Notifications.SetEnabled(f.ctx, f.dana, "hook", true))
	f.do(f.Notifications.SendTest(f.ctx, f.dana, "hook"))
	f.do(f.Notifications.Remove(f.ctx, f.dana, "hook"))
}

// clockSkew does some work while the clock is an hour fast, and then sets the clock back.
func (f storyFixture) clockSkew() {
	f.Clock.Advance(time.Hour)
	f.ask("asked under a fast clock")
	grant := f.begin(payment("granted under a fast clock"))
	f.Agent("made-under-a-fast-clock")

	f.Advance(-time.Hour)
	f.end(grant, gate.Succeeded)
	f.Advance(time.Hour)
}

// audit signs a checkpoint, and lets the content of an approved action grow old enough to be erased.
func (f storyFixture) audit() {
	f.Policy("reviews: {keep_content: 1h, valid_for: 1m}")
	call := payment("kept for an hour")
	call.ReviewID = f.Decide(f.dana, f.ask(call.Key).ID, review.Approve).ID
	f.end(f.begin(call), gate.Succeeded)

	private, _, err := checkpoint.GenerateKey()
	f.OK(err)
	f.ScheduleCheckpoints(must(checkpoint.ParseKey([]byte(private))), 24*time.Hour)
	f.Advance(2 * time.Hour)
	f.OK(f.EraseOldContent(f.ctx))
	f.Policy("{}")
}

// recovery restores a backup that holds an unused approval and a running action.
func (f storyFixture) recovery() {
	f.Decide(f.dana, f.ask("unused").ID, review.Approve)
	f.begin(payment("under way"))
	restore(f.World, backUp(f.World))
	f.Advance(time.Second)
}
