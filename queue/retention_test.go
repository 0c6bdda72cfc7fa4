package queue_test

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

type retentionFixture struct {
	*queuetest.World
	dana, agent policy.Actor
}

func eachRetentionFixture(t *testing.T, test func(t *testing.T, f retentionFixture)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) { test(t, newRetentionFixture(w)) })
}

func newRetentionFixture(w *queuetest.World) retentionFixture {
	w.Policy("reviews: {keep_content: 2d}")
	return retentionFixture{World: w, dana: w.Person("dana", policy.Admin), agent: w.Agent("payer")}
}

// pass lets time go by, and then does the server's background work.
func (f retentionFixture) pass(d time.Duration) {
	f.T.Helper()
	f.Advance(d)
	f.OK(f.EraseOldContent(f.T.Context()))
}

// decided makes a closed review whose summary and arguments have the word SECRET, which is nowhere in the log.
func (f retentionFixture) decided(key, choice string, evidence ...review.Evidence) review.Detail {
	f.T.Helper()
	action := secretCall(key).Action
	request := review.Request{Key: key, Summary: "SECRET summary", Action: &action, Evidence: evidence}
	return f.Decide(f.dana, f.Submit(f.agent, request).ID, choice)
}

func secretCall(key string) gate.Request {
	return gate.Request{Key: key, Action: review.Action{Name: "mail.send", Args: []byte(`"SECRET ` + key + `"`)}}
}

// ran makes an approved review, and takes its action through the gate to an outcome.
func (f retentionFixture) ran(key string, outcome gate.State) (reviewID, actionID string) {
	f.T.Helper()
	call := secretCall(key)
	call.ReviewID = f.decided(key, review.Approve).ID
	grant := must(f.Gate.Begin(f.T.Context(), f.agent, call))
	result := gate.Result{AttemptID: grant.AttemptID, Outcome: outcome}
	if outcome == gate.Succeeded {
		result.Result = []byte(`"SECRET result"`)
	}
	must(f.Gate.Report(f.T.Context(), f.agent, grant.ActionID, result))
	return call.ReviewID, grant.ActionID
}

func (f retentionFixture) wantErased(want bool, ids ...string) {
	f.T.Helper()
	for _, id := range ids {
		if asked := f.Review(id); asked.Erased != want {
			f.T.Fatalf("%s is erased: %t, want %t", asked.Key, asked.Erased, want)
		}
	}
}

func TestOldContentIsErasedAndTheDecisionStays(t *testing.T) {
	eachRetentionFixture(t, func(t *testing.T, f retentionFixture) {
		used, _ := f.ran("used", gate.Succeeded)
		unused := f.decided("unused", review.Approve, upload(f.World, f.agent, "SECRET scan")).ID
		rejected := f.decided("rejected", review.Reject).ID
		pending := f.Submit(f.agent, review.Request{Key: "pending", Summary: "still to read"}).ID
		other := f.AddProject("other")
		elsewhere := other.Submit(other.Agent("keeper"), review.Request{Key: "k", Summary: "kept for good"}).ID
		other.Decide(other.Person("omar", policy.Admin), elsewhere, review.Reject)
		report := func() string {
			return string(must(json.Marshal(must(f.Decisions(t.Context(), f.dana, review.Filter{})))))
		}
		before := report()

		f.pass(2*duration.Day - time.Second)
		f.wantErased(false, used, unused, rejected)
		f.pass(2 * time.Second)
		f.wantErased(true, used, unused, rejected)
		f.wantErased(false, pending)
		if holds(f.World, "SECRET") || other.Review(elsewhere).Erased {
			t.Error("some content is left, or another project's is gone")
		}
		if after := report(); after != before {
			t.Errorf("the report was %s, and is %s", before, after)
		}

		again := must(f.Gate.Begin(t.Context(), f.agent, secretCall("used")))
		if again.Proceed || !again.Erased || again.State() != gate.Succeeded {
			t.Errorf("a repeat of the key gets %+v", again)
		}
		_, err := f.Gate.Begin(t.Context(), f.agent, gate.Request{Key: "k", Action: secretCall("rejected").Action,
			ReviewID: rejected})
		f.Refused(err, "approval_required")
		f.pass(2 * duration.Day)
		if reviews, actions := len(f.Events("review.erased")), len(f.Events("action.erased")); reviews != 3 || actions != 1 {
			t.Errorf("%d erasures of reviews and %d of actions were recorded", reviews, actions)
		}
	})
}

func TestContentStaysWhileSomebodyMayNeedIt(t *testing.T) {
	eachRetentionFixture(t, func(t *testing.T, f retentionFixture) {
		f.Policy("reviews: {keep_content: 1h, valid_for: 3h}")
		unknown, actionID := f.ran("unknown", gate.Unknown)
		valid := f.decided("valid", review.Approve).ID
		reopened := f.decided("reopened", review.Reject).ID
		must(f.Reviews.Reopen(t.Context(), f.dana, reopened, review.Reopening{}))
		rejected := f.decided("rejected", review.Reject).ID

		f.pass(2 * time.Hour)
		f.wantErased(true, rejected)
		f.wantErased(false, unknown, valid, reopened)
		f.pass(2 * time.Hour)
		f.wantErased(true, valid)
		f.wantErased(false, unknown, reopened)

		must(f.Gate.RecordFinding(t.Context(), f.dana, actionID, gate.Discovery{Applied: true, Note: "it was sent"}))
		f.Decide(f.dana, reopened, review.Reject)
		f.pass(time.Minute)
		f.wantErased(false, unknown, reopened)
		f.pass(time.Hour)
		if holds(f.World, "SECRET") {
			t.Error("some content is left")
		}
	})
}

func TestContentStaysUntilAnActionIsUndoneAsAsked(t *testing.T) {
	eachRetentionFixture(t, func(t *testing.T, f retentionFixture) {
		approval, actionID := f.ran("mistake", gate.Unknown)
		doubt := must(f.Gate.Find(t.Context(), f.dana, actionID)).OutcomeReviewID
		ballot := review.Ballot{Choice: gate.Compensate, Revision: f.Review(doubt).Revision, Note: "take it back"}
		must(f.Reviews.Decide(t.Context(), f.dana, doubt, ballot))
		f.pass(3 * duration.Day)
		f.wantErased(false, approval)
		if again := must(f.Gate.Begin(t.Context(), f.agent, secretCall("mistake"))); again.Erased {
			t.Fatal("the agent is asked to undo an action whose arguments are gone")
		}

		undo := gate.Request{Key: "undo", Action: review.Action{Name: "mail.recall"}, Compensates: actionID}
		grant := must(f.Gate.Begin(t.Context(), f.agent, undo))
		done := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Succeeded}
		must(f.Gate.Report(t.Context(), f.agent, grant.ActionID, done))
		f.pass(time.Minute)
		if holds(f.World, "SECRET") {
			t.Error("some content is left")
		}
	})
}

func TestAnUploadGoesWithTheLastReviewThatNamesIt(t *testing.T) {
	eachRetentionFixture(t, func(t *testing.T, f retentionFixture) {
		ofTheOld, ofAll := upload(f.World, f.agent, "only the old name this"), upload(f.World, f.agent, "all name this")
		for i := range 55 { // That is more than one command takes.
			f.decided(fmt.Sprint(i), review.Reject, ofTheOld, ofAll, ofAll)
		}
		f.pass(duration.Day)
		f.decided("younger", review.Reject, ofAll)
		f.pass(duration.Day + time.Second)
		if holds(f.World, "only the old name this") || !holds(f.World, "all name this") {
			t.Error("the wrong uploads were erased")
		}
		f.pass(duration.Day)
		if holds(f.World, "all name this") {
			t.Error("an upload outlived the last review that named it")
		}
	})
}

func TestAGroupOfErasuresSeesWhatHappenedSinceItsSearch(t *testing.T) {
	eachRetentionFixture(t, func(t *testing.T, f retentionFixture) {
		logo := upload(f.World, f.agent, "the logo")
		searchNowAndErase := func(id string) func() error {
			group := must(review.NewErasureGroup(f.Read(), f.Project, []string{id}))
			run := func(tx *store.Tx) error {
				if err := group.CatchUp(tx); err != nil {
					return err
				}
				return group.Erase(tx, id, "old")
			}
			return func() error {
				return f.Store.Do(t.Context(), store.Command{Stream: f.Project, Actor: store.SystemActor, Run: run})
			}
		}
		eraseFirst := searchNowAndErase(f.decided("first", review.Reject, logo).ID)
		second, third := f.decided("second", review.Reject, logo).ID, f.decided("third", review.Reject, logo).ID
		f.OK(eraseFirst())
		if !holds(f.World, "the logo") {
			t.Fatal("an upload was taken from a newer review")
		}
		eraseSecond := searchNowAndErase(second)
		erase(f.World, third)
		f.Refused(eraseSecond(), "overloaded")
	})
}

func TestThePolicyAloneTurnsErasingOn(t *testing.T) {
	t.Parallel()
	f := newRetentionFixture(queuetest.New(t, storetest.SQLite(t)))
	f.Policy("{}")
	byHand, _ := f.ran("erased by hand", gate.Succeeded)
	erase(f.World, byHand)
	old := f.decided("old", review.Reject).ID
	f.pass(3650 * duration.Day)
	f.wantErased(false, old)
	_, err := f.Policies.Apply(t.Context(), f.dana, []byte("reviews: {keep_content: 0s}"), policy.AnyVersion)
	f.Refused(err, "invalid")

	f.Policy("reviews: {keep_content: 90d}")
	var running sync.WaitGroup
	running.Go(func() { f.Run(t.Context()) })
	t.Cleanup(running.Wait)
	testenv.Eventually(t, "the server to erase the old content", func() bool { return !holds(f.World, "SECRET") })
}

func TestARestoreErasesOldContentAgain(t *testing.T) {
	t.Parallel()
	f := newRetentionFixture(queuetest.New(t, storetest.SQLite(t)))
	f.ran("used", gate.Succeeded)
	file := backUp(f.World)
	f.pass(3 * duration.Day)
	restore(f.World, file)
	if left := must(store.Value[int](f.Read(), "SELECT count(*) FROM bodies")); left != 0 {
		t.Errorf("%d bodies came back", left)
	}
}
