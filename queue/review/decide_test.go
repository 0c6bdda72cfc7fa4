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
	"github.com/sluice-console/sluice/queue/review"
)

func TestEachWaiterOfOneRunGetsItsOwnAnswer(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		run := trace.Origin{RunID: "run"}
		first := f.Submit(f.agent, review.Request{Key: "first", Origin: run}).ID
		second := f.Submit(f.agent, review.Request{Key: "second", Origin: run}).ID
		firstAnswer, secondAnswer := f.await(first), f.await(second)

		f.Decide(f.dana, second, review.Reject)
		if <-secondAnswer != review.Rejected || len(firstAnswer) > 0 {
			t.Fatal("the rejection reached the wrong waiter")
		}
		f.Decide(f.dana, first, review.Approve)
		if <-firstAnswer != review.Approved {
			t.Error("the first was not approved")
		}
	})
}

func TestOneDecisionWinsARaceAndTheLosersLearnWhose(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		id := f.Submit(f.agent, review.Request{Key: "k"}).ID
		people := make([]policy.Actor, 8)
		for i := range people {
			people[i] = f.Person(fmt.Sprint("p", i), policy.Approver)
		}
		ballot := func(i int) review.Ballot {
			return review.Ballot{Choice: []string{review.Approve, review.Reject}[i%2], Revision: 1, Note: "mine"}
		}
		answers := make([]error, len(people))
		var race sync.WaitGroup
		for i, person := range people {
			race.Go(func() { answers[i] = f.cast(person, id, ballot(i)) })
		}
		race.Wait()

		winner := f.Review(id).Decision.By
		for i, person := range people {
			if person.Name == winner {
				f.OK(answers[i])
				f.OK(f.cast(person, id, ballot(i))) // This is a repeat, as after a lost reply.
				f.Refused(f.cast(person, id, ballot(i+1)), "already_decided")
				continue
			}
			f.Refused(answers[i], "already_decided")
			if !strings.Contains(answers[i].Error(), "by "+winner) {
				t.Errorf("%s was told: %v", person.Name, answers[i])
			}
		}
		if decisions := len(f.Events("review.decided")); decisions != 1 {
			t.Errorf("%d decisions", decisions)
		}
	})
}

func TestABallotNeedsWhatItsChoiceNeeds(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		request := review.Request{Key: "k", Action: action("pay", `{}`), Choices: []review.Choice{{ID: "later"}}}
		id := f.Submit(f.agent, request).ID
		for field, ballot := range map[string]review.Ballot{
			"revision": {Choice: review.Approve},
			"note":     {Choice: review.Reject, Revision: 1, Note: " "},
			"choice":   {Choice: "maybe", Revision: 1},
			"amount":   {Choice: review.Approve, Revision: 1, Amount: dollars(1)},
			"args":     {Choice: review.Approve, Revision: 1, Args: json.RawMessage(`{"to": "me"}`)},
		} {
			if refusal, ok := problem.As(f.cast(f.dana, id, ballot)); !ok || refusal.Field != field {
				t.Errorf("%+v: got %v, want a fault in %s", ballot, refusal, field)
			}
		}
		f.Refused(f.cast(f.dana, id, approval(2)), "revision_changed")
		if decided := f.Decide(f.dana, id, "later"); decided.State != review.Answered || !decided.ValidUntil.IsZero() {
			t.Errorf("got %+v", decided.Review)
		}
	})
}

func TestAQuorumIsOfDistinctPeopleWithTheRole(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("rules:\n- {name: large, when: 'true', quorum: 2, roles: [budget-owner]}")
		admin := f.Person("ines", policy.Admin)
		owner := f.Person("omar", policy.Approver, policy.BudgetOwner)
		id := f.Submit(f.agent, review.Request{Key: "a"}).ID

		f.Refused(f.cast(f.dana, id, approval(1)), "forbidden")
		f.Decide(admin, id, review.Approve)
		f.OK(errorOf(f.Reviews.Claim(t.Context(), owner, id)))
		f.OK(errorOf(f.Reviews.Comment(t.Context(), owner, id, "looking")))
		again := f.Decide(admin, id, review.Approve)
		if again.State != review.Pending || len(again.Votes) != 1 || again.Revision != 1 {
			t.Fatalf("got %+v", again.Review)
		}
		f.Decide(owner, id, review.Approve)
		f.wantState(id, review.Approved)
		f.OK(f.cast(admin, id, approval(1)))

		// One person can reject, with or without the role.
		id = f.Submit(f.agent, review.Request{Key: "b"}).ID
		f.Decide(admin, id, review.Approve)
		f.Decide(f.dana, id, review.Reject)
		f.wantState(id, review.Rejected)
		f.Refused(f.cast(admin, id, approval(1)), "already_decided")
	})
}

func TestAnEditRunsTheRulesAgainAndEarlierVotesLapse(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`rules:
- {name: two, when: 'true', quorum: 2}
- {name: large, when: action.args.amount > 100, irreversibility: irreversible}
- {name: huge, when: action.args.amount > 1000, deny: true}`)
		omar := f.Person("omar", policy.Approver)
		request := review.Request{Key: "k", Editable: true, Action: action("pay", `{"amount": 10}`)}
		asked := f.Submit(f.agent, request)
		edit := func(amount int) review.Ballot {
			return review.Ballot{Choice: review.Approve, Revision: 1, Args: fmt.Appendf(nil, `{"amount":%d}`, amount)}
		}
		f.Decide(f.dana, asked.ID, review.Approve)
		f.Refused(f.cast(omar, asked.ID, edit(5000)), "denied_by_rule")
		f.OK(f.cast(omar, asked.ID, edit(500)))
		f.OK(f.cast(omar, asked.ID, edit(500))) // This is a repeat, as after a lost reply.

		edited := f.Review(asked.ID)
		if edited.State != review.Pending || edited.Revision != 2 || len(edited.Votes) != 1 {
			t.Fatalf("the edit is not a new revision with one vote: %+v", edited.Review)
		}
		if edited.Irreversibility != risk.Irreversible || edited.Digest == asked.Digest {
			t.Fatalf("the edit did not make another, irreversible action: %+v", edited.Review)
		}
		f.Refused(f.cast(f.dana, asked.ID, approval(1)), "revision_changed")
		f.Decide(f.dana, asked.ID, review.Approve)
		repeat := f.Submit(f.agent, request).Document("", time.Time{})
		if string(repeat.Decision.Args) != `{"amount":500}` || string(repeat.OriginalArgs) != `{"amount":10}` {
			t.Errorf("the agent is told %s, from %s", repeat.Decision.Args, repeat.OriginalArgs)
		}
	})
}

func TestANewerPolicyTightensWhatIsPendingAndNeverLoosensIt(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		submitIn := func(category string) string {
			return f.Submit(f.agent, review.Request{Key: category, Category: category}).ID
		}
		f.Policy("rules:\n- {name: old, when: category == 'was-strict', quorum: 2}")
		wasStrict, two, grave, banned := submitIn("was-strict"), submitIn("two"), submitIn("grave"), submitIn("banned")
		f.Policy(`rules:
- {name: two, when: category == 'two', quorum: 2}
- {name: grave, when: category == 'grave', irreversibility: irreversible}
- {name: banned, when: category == 'banned', deny: true}`)

		for _, id := range []string{wasStrict, two} {
			f.Decide(f.dana, id, review.Approve)
			f.wantState(id, review.Pending)
		}
		f.Refused(f.cast(f.dana, grave, approval(1)), "revision_changed")
		f.OK(f.cast(f.dana, grave, approval(2)))
		f.Refused(f.cast(f.dana, banned, approval(1)), "denied_by_rule")
		f.Decide(f.dana, banned, review.Reject)
	})
}
