package review_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
)

func cast(w *queuetest.World, person policy.Actor, id string, ballot review.Ballot) error {
	return second(w.Reviews.Decide(w.T.Context(), person, id, ballot))
}

func approval(revision int) review.Ballot {
	return review.Ballot{Choice: review.Approve, Revision: revision}
}

func TestEachWaiterOfOneRunGetsItsOwnAnswer(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent, dana := w.Agent("studio"), w.Person("dana", policy.Approver)
		wait := func(key string) (string, chan review.State) {
			id, answer := w.Submit(agent, review.Request{Key: key, Origin: trace.Origin{RunID: "run"}}).ID, make(chan review.State, 1)
			go func() {
				decided, _ := w.Reviews.Get(t.Context(), agent, id, time.Hour)
				answer <- decided.State
			}()
			return id, answer
		}
		first, firstAnswer := wait("first")
		last, lastAnswer := wait("second")
		if w.Decide(dana, last, review.Reject); <-lastAnswer != review.Rejected || len(firstAnswer) > 0 {
			t.Fatal("the rejection reached the wrong waiter")
		}
		if w.Decide(dana, first, review.Approve); <-firstAnswer != review.Approved {
			t.Error("the first was not approved")
		}
	})
}

func TestOneDecisionWinsARaceAndTheLosersLearnWhose(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		id := w.Submit(w.Agent("studio"), review.Request{Key: "k"}).ID
		people, answers := make([]policy.Actor, 8), make([]error, 8)
		for i := range people {
			people[i] = w.Person(fmt.Sprint("p", i), policy.Approver)
		}
		ballot := func(i int) review.Ballot {
			return review.Ballot{Choice: []string{review.Approve, review.Reject}[i%2], Revision: 1, Note: "mine"}
		}
		var race sync.WaitGroup
		for i, person := range people {
			race.Go(func() { answers[i] = cast(w, person, id, ballot(i)) })
		}
		race.Wait()

		winner := w.Review(id).Decision.By
		for i, person := range people {
			if person.Name == winner {
				w.OK(answers[i])
				w.OK(cast(w, person, id, ballot(i))) // as after a lost reply
				w.Refused(cast(w, person, id, ballot(i+1)), "already_decided")
			} else if w.Refused(answers[i], "already_decided"); !strings.Contains(answers[i].Error(), "by "+winner) {
				t.Errorf("%s was told: %v", person.Name, answers[i])
			}
		}
		if decisions := len(w.Events("review.decided")); decisions != 1 {
			t.Errorf("%d decisions", decisions)
		}
	})
}

func TestABallotNeedsWhatItsChoiceNeeds(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		dana := w.Person("dana", policy.Approver)
		id := w.Submit(w.Agent("studio"), review.Request{Key: "k", Action: action("pay", `{}`), Choices: []review.Choice{{ID: "later"}}}).ID
		for field, ballot := range map[string]review.Ballot{
			"revision": {Choice: review.Approve},
			"note":     {Choice: review.Reject, Revision: 1, Note: " "},
			"choice":   {Choice: "maybe", Revision: 1},
			"amount":   {Choice: review.Approve, Revision: 1, Amount: dollars(1)},
			"args":     {Choice: review.Approve, Revision: 1, Args: json.RawMessage(`{"to": "me"}`)},
		} {
			if refusal, ok := problem.As(cast(w, dana, id, ballot)); !ok || refusal.Field != field {
				t.Errorf("%+v: got %v, want a fault in %s", ballot, refusal, field)
			}
		}
		w.Refused(cast(w, dana, id, approval(2)), "revision_changed")
		if decided := w.Decide(dana, id, "later"); decided.State != review.Answered || !decided.ValidUntil.IsZero() {
			t.Errorf("got %+v", decided.Review)
		}
	})
}

func TestAQuorumIsOfDistinctPeopleWithTheRole(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy("rules:\n- {name: large, when: 'true', quorum: 2, roles: [budget-owner]}")
		agent := w.Agent("studio")
		dana, omar, plain := w.Person("dana", policy.Admin), w.Person("omar", policy.Approver, policy.BudgetOwner), w.Person("plain", policy.Approver)
		id := w.Submit(agent, review.Request{Key: "a"}).ID

		w.Refused(cast(w, plain, id, approval(1)), "forbidden")
		w.Decide(dana, id, review.Approve)
		w.OK(second(w.Reviews.Claim(t.Context(), omar, id)))
		w.OK(second(w.Reviews.Comment(t.Context(), omar, id, "looking")))
		if again := w.Decide(dana, id, review.Approve); again.State != review.Pending || len(again.Votes) != 1 || again.Revision != 1 {
			t.Fatalf("got %+v", again.Review)
		}
		w.Decide(omar, id, review.Approve)
		wantState(w, id, review.Approved)
		w.OK(cast(w, dana, id, approval(1)))

		id = w.Submit(agent, review.Request{Key: "b"}).ID
		w.Decide(dana, id, review.Approve)
		w.Decide(plain, id, review.Reject)
		wantState(w, id, review.Rejected)
		w.Refused(cast(w, dana, id, approval(1)), "already_decided")
	})
}

func TestAnEditRunsTheRulesAgainAndEarlierVotesLapse(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy(`rules:
- {name: two, when: 'true', quorum: 2}
- {name: large, when: action.args.amount > 100, irreversibility: irreversible}
- {name: huge, when: action.args.amount > 1000, deny: true}`)
		agent, dana, omar := w.Agent("billing"), w.Person("dana", policy.Approver), w.Person("omar", policy.Approver)
		request := review.Request{Key: "k", Editable: true, Action: action("pay", `{"amount": 10}`)}
		asked := w.Submit(agent, request)
		edit := func(amount int) review.Ballot {
			return review.Ballot{Choice: review.Approve, Revision: 1, Args: fmt.Appendf(nil, `{"amount":%d}`, amount)}
		}
		w.Decide(dana, asked.ID, review.Approve)
		w.Refused(cast(w, omar, asked.ID, edit(5000)), "denied_by_rule")
		w.OK(cast(w, omar, asked.ID, edit(500)))
		w.OK(cast(w, omar, asked.ID, edit(500))) // as after a lost reply

		edited := w.Review(asked.ID)
		if edited.State != review.Pending || edited.Revision != 2 || len(edited.Votes) != 1 || edited.Irreversibility != risk.Irreversible || edited.Digest == asked.Digest {
			t.Fatalf("got %+v", edited.Review)
		}
		w.Refused(cast(w, dana, asked.ID, approval(1)), "revision_changed")
		w.Decide(dana, asked.ID, review.Approve)
		repeat := w.Submit(agent, request).Document("", time.Time{})
		if string(repeat.Decision.Args) != `{"amount":500}` || string(repeat.OriginalArgs) != `{"amount":10}` {
			t.Errorf("the agent is told %s, from %s", repeat.Decision.Args, repeat.OriginalArgs)
		}
	})
}

func TestANewerPolicyTightensWhatIsPendingAndNeverLoosensIt(t *testing.T) {
	queuetest.Each(t, func(_ *testing.T, w *queuetest.World) {
		agent, dana := w.Agent("studio"), w.Person("dana", policy.Approver)
		submitIn := func(category string) string {
			return w.Submit(agent, review.Request{Key: category, Category: category}).ID
		}
		w.Policy("rules:\n- {name: old, when: category == 'was-strict', quorum: 2}")
		wasStrict, two, grave, banned := submitIn("was-strict"), submitIn("two"), submitIn("grave"), submitIn("banned")
		w.Policy(`rules:
- {name: two, when: category == 'two', quorum: 2}
- {name: grave, when: category == 'grave', irreversibility: irreversible}
- {name: banned, when: category == 'banned', deny: true}`)

		for _, id := range []string{wasStrict, two} {
			w.Decide(dana, id, review.Approve)
			wantState(w, id, review.Pending)
		}
		w.Refused(cast(w, dana, grave, approval(1)), "revision_changed")
		w.OK(cast(w, dana, grave, approval(2)))
		w.Refused(cast(w, dana, banned, approval(1)), "denied_by_rule")
		w.Decide(dana, banned, review.Reject)
	})
}

func TestABatchTakesOnlyReversibleApprovalsOfOneCategory(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy("rules:\n- {name: alone, when: budget_risk > 5, individual: true}")
		agent, dana := w.Agent("studio"), w.Person("dana", policy.Approver)
		batch, want := review.Batch{Note: "compared"}, []string{}
		add := func(choice string, revision int, result string, change func(*review.Request)) {
			request := previs(fmt.Sprint(len(want)))
			change(&request)
			batch.Reviews, want = append(batch.Reviews, review.BatchItem{ID: w.Submit(agent, request).ID, Revision: revision, Choice: choice}), append(want, result)
		}
		same := func(*review.Request) {}
		add(review.Approve, 1, "pending individual_only", func(r *review.Request) { r.Category = "Release" })
		add(review.Approve, 1, "approved ", same)
		add(review.Reject, 1, "rejected ", same)
		add(review.Approve, 2, "pending revision_changed", same)
		add(review.Approve, 1, "pending individual_only", func(r *review.Request) { r.Category = "rights" })
		add(review.Approve, 1, "pending individual_only", func(r *review.Request) { r.Category = "takes" })
		add(review.Reject, 1, "pending individual_only", func(r *review.Request) { r.Irreversibility = risk.Costly })
		add(review.Approve, 1, "pending individual_only", func(r *review.Request) { r.BudgetRisk = dollars(9) })
		batch.Reviews, want = append(batch.Reviews, review.BatchItem{ID: "none", Revision: 1, Choice: review.Approve}), append(want, " not_found")

		for range 2 { // a repeat gives the same results
			results, err := w.Reviews.DecideBatch(t.Context(), dana, batch)
			w.OK(err)
			for i, result := range results {
				if got := string(result.State) + " " + result.Code; got != want[i] {
					t.Errorf("item %d: got %q, want %q", i, got, want[i])
				}
			}
		}
		if decisions := len(w.Events("review.decided")); decisions != 2 {
			t.Errorf("%d decisions", decisions)
		}
	})
}
