package review_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

const npmTest = `{"command": "npm test", "description": "Run the tests"}`

// bash is a request under a new key, in the run that these tests share. Each of changes edits it.
func bash(args string, changes ...func(*review.Request)) review.Request {
	request := review.Request{
		Key: ids.New(), Title: "Run a command", Action: action("Bash", args), Origin: trace.Origin{RunID: "session"},
	}
	for _, change := range changes {
		change(&request)
	}
	return request
}

func costing(n int) func(*review.Request) {
	return func(r *review.Request) { r.BudgetRisk = dollars(n) }
}

func withFacts(facts string) func(*review.Request) {
	return func(r *review.Request) { r.Facts = json.RawMessage(facts) }
}

// anHour is an allowance for an hour. With no names, every argument must stay the same.
func anHour(same ...string) review.Allow {
	return review.Allow{For: duration.Duration(time.Hour), Same: same}
}

func anyArguments() review.Allow { return anHour([]string{}...) }

func allowing(allow review.Allow) review.Ballot {
	return review.Ballot{Choice: review.Approve, Revision: 1, Allow: &allow}
}

// allow has dana approve a new review with an allowance, and returns that review.
func (f fixture) allow(request review.Request, allow review.Allow) review.Detail {
	f.T.Helper()
	approved, err := f.Reviews.Decide(f.T.Context(), f.dana, f.Submit(f.agent, request).ID, allowing(allow))
	f.OK(err)
	return approved
}

func (f fixture) wantCovered(request review.Request) review.Detail {
	f.T.Helper()
	got := f.Submit(f.agent, request)
	if got.State != review.Approved || !got.UnderAllowance() {
		f.T.Fatalf("%s is %s, and no allowance covered it: %s", request.Action.Args, got.State, got.NotAllowed)
	}
	return got
}

// wantPerson requires a review to wait for a person, and to give a reason that contains why.
func (f fixture) wantPerson(request review.Request, why string) review.Detail {
	f.T.Helper()
	got := f.Submit(f.agent, request)
	if got.State != review.Pending || !strings.Contains(got.NotAllowed, why) {
		f.T.Fatalf("%s is %s (%s), want it pending (%s)", request.Action.Args, got.State, got.NotAllowed, why)
	}
	return got
}

func (f fixture) allowance(id string) review.AllowanceDocument {
	f.T.Helper()
	found, err := f.Reviews.Allowance(f.T.Context(), f.dana, id)
	f.OK(err)
	return found.Document(f.Store.Now())
}

// pass takes an approval to the gate. Each of changes edits the call.
func (f fixture) pass(approved review.Detail, changes ...func(*gate.Request)) error {
	call := gate.Request{
		Key:    approved.Key,
		Action: review.Action{Name: approved.Action, Args: approved.Content.Args},
		Origin: approved.Origin,
	}
	call.ReviewID = approved.ID
	for _, change := range changes {
		change(&call)
	}
	return errorOf(f.Gate.Begin(f.T.Context(), f.agent, call))
}

func TestAllowanceApprovesMoreOfTheSameAsItsGiver(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`rules: [{name: shell, when: 'action.name == "Bash"', quorum: 1}]`)
		waiting := f.Submit(f.agent, bash(npmTest))
		f.allow(bash(npmTest), anHour())
		f.wantState(waiting.ID, review.Pending)

		_, err := f.Pressure.Pause(t.Context(), f.Local(), "lunch")
		f.OK(err)
		second := f.wantCovered(bash(`{"description":"Run the tests","command":"npm test"}`, func(r *review.Request) {
			r.Irreversibility = risk.Reversible
		}))
		if d := second.Decision; d.By != "dana" || d.Automatic || second.Ending() != "approved under dana's allowance" {
			t.Errorf("it is %s: %+v", second.Ending(), d)
		}
		f.OK(f.pass(second))

		f.wantPerson(bash(`{"command": "npm test"}`), "")
		f.wantPerson(bash(npmTest, func(r *review.Request) { r.RunID = "another" }), "")
		f.wantPerson(bash(npmTest, func(r *review.Request) { r.RunID = "" }), "")
		f.wantPerson(bash(npmTest, func(r *review.Request) { r.Action.Name = "Shell" }), "")
		if other := f.Submit(f.Agent("other"), bash(npmTest)); other.State != review.Pending {
			t.Error("it covered another token")
		}

		trends, err := f.Reviews.Trends(t.Context(), f.dana, review.LastPeriod(f.Store.Now(), time.Hour, 4), f.Store.Now())
		f.OK(err)
		if trends.People[0].Votes != 1 || trends.Categories[0].Decided != 1 {
			t.Errorf("a use counts as a person's work: %+v", trends)
		}
	})
}

func TestAllowanceHoldsTheNamedArguments(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.allow(bash(`{"command": "deploy s3cret", "cwd": null, "timeout": 5}`), anHour("command", "cwd"))
		f.wantCovered(bash(`{"command": "deploy s3cret", "cwd": null, "added": true}`))
		for _, args := range []string{
			`{"command": "deploy s3cret"}`,
			`{"command": "deploy s3cret ", "cwd": null}`,
			`{"command": "deploy s3cret", "cwd": null, "Command": "rm -r ."}`,
			`["deploy s3cret", null]`,
			`{}`,
		} {
			f.wantPerson(bash(args), "")
		}
		for _, e := range f.Events("") {
			if bytes.Contains(e.Data, []byte("s3cret")) {
				t.Errorf("%s holds the value of an argument", e.Type)
			}
		}
	})
}

func TestFiftyAtOnceAgainstAnAllowanceOfFive(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		five := anHour()
		five.Count = new(5)
		first := f.allow(bash(npmTest), five)
		states := make([]review.State, 50)
		var group sync.WaitGroup
		for i := range states {
			group.Go(func() {
				got, _, err := f.Reviews.Submit(t.Context(), f.agent, bash(npmTest))
				if err != nil {
					t.Error(err)
				}
				states[i] = got.State
			})
		}
		group.Wait()
		counts := map[review.State]int{}
		for _, state := range states {
			counts[state]++
		}
		if counts[review.Approved] != 5 || counts[review.Pending] != 45 {
			t.Errorf("got %v, want 5 approved and 45 pending", counts)
		}
		if got := f.allowance(first.GaveAllowance); got.State != review.AllowanceUsedUp || *got.CountLeft != 0 {
			t.Errorf("the allowance is %+v", got)
		}
	})
}

func TestAllowanceBoundsMoney(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		pay := func(c *gate.Request) {
			c.Budget = "tools"
			c.Cost = dollars(5)
		}
		owner := f.Person("bea", policy.BudgetOwner)
		_, _, err := f.Budgets.Create(t.Context(), owner, budget.Request{Name: "tools", Ceiling: dollars(100)})
		f.OK(err)

		asked := f.Submit(f.agent, bash(npmTest, costing(4)))
		wantRefusedAt(t, f.cast(f.dana, asked.ID, allowing(anHour("command"))), "allow.total")
		f.wantState(asked.ID, review.Pending)

		ten := anHour("command")
		ten.Total = dollars(10)
		f.OK(f.cast(f.dana, asked.ID, allowing(ten)))
		f.wantPerson(bash(npmTest), "names no amount")
		again := bash(npmTest, costing(4))
		f.wantCovered(again)
		f.Refused(f.pass(f.wantCovered(again), pay), "approval_mismatch")
		f.wantPerson(bash(npmTest, costing(7)), "only $6.00 is left")
		f.OK(f.pass(f.wantCovered(bash(npmTest, costing(6))), pay))
		f.wantPerson(bash(npmTest, costing(1)), "only $0.00 is left")

		// With no total, an allowance for the very same call covers the amount that the person saw.
		f.allow(bash(`{"command": "make"}`, costing(4)), anHour("command"))
		f.wantCovered(bash(`{"command": "make"}`, costing(4)))
		f.wantPerson(bash(`{"command": "make"}`, costing(5)), "more money")
		f.wantPerson(bash(`{"command": "make"}`), "names no amount")
		f.wantPerson(bash(`{"command": "make", "jobs": 900}`, costing(4)), "")

		// An agent gains nothing by naming the cost only at the gate.
		f.allow(bash(`{"command": "ls"}`), anHour("command"))
		f.wantPerson(bash(`{"command": "ls"}`, costing(1)), "more money")
		f.Refused(f.pass(f.wantCovered(bash(`{"command": "ls"}`)), pay), "approval_mismatch")
	})
}

func TestAllowanceNeitherStartsFromNorCovers(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`rules:
  - {name: two, when: category == "two", quorum: 2}
  - {name: alone, when: category == "alone", individual: true}
  - {name: never, when: category == "never", deny: true}
  - {name: new, when: category == "new", require_approval: true}`)
		f.allow(bash(npmTest), anyArguments())
		category := func(name string) func(*review.Request) { return func(r *review.Request) { r.Category = name } }
		for why, change := range map[string]func(*review.Request){
			"cannot be undone":     func(r *review.Request) { r.Irreversibility = risk.Irreversible },
			"more than one person": category("two"),
			"decided on its own":   category("alone"),
			"on its own":           category("release"),
			"more than plain":      withFacts(`{"kind": "shell", "plain": false}`),
			"plain words":          withFacts(`{"kind": "shell"}`),
		} {
			waiting := f.wantPerson(bash(npmTest, change), why)
			wantRefusedAt(t, f.cast(f.dana, waiting.ID, allowing(anHour())), "allow")
			if after := f.Review(waiting.ID); after.State != review.Pending || len(after.Votes) > 0 {
				t.Errorf("%s: the refused ballot left a vote", why)
			}
		}
		f.wantPerson(bash(npmTest, category("new")), "rule new")
		f.wantPerson(bash(npmTest, func(r *review.Request) { r.RequestedBy = "dana" }), "dana could not approve")
		f.Refused(f.trySubmit(f.agent, bash(npmTest, category("never"))), "denied_by_rule")

		covered := f.wantCovered(bash(`{"command": "ls"}`, withFacts(`{"kind": "shell", "plain": true}`)))
		f.Refused(f.pass(covered, func(c *gate.Request) { c.Irreversibility = risk.Irreversible }), "approval_required")
	})
}

func TestMalformedAllowanceChangesNothing(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		asked := f.Submit(f.agent, bash(npmTest))
		hour := duration.Duration(time.Hour)
		for field, allow := range map[string]review.Allow{
			"allow.for":     {},
			"allow.count":   {For: hour, Count: new(0)},
			"allow.total":   {For: hour, Total: dollars(0)},
			"allow.same[1]": anHour("command", "comand"),
		} {
			wantRefusedAt(t, f.cast(f.dana, asked.ID, allowing(allow)), field)
		}
		wantRefusedAt(t, f.cast(f.dana, asked.ID, allowing(review.Allow{For: 9 * hour})), "allow.for")
		rejection := review.Ballot{Choice: review.Reject, Revision: 1, Note: "no", Allow: new(anHour())}
		wantRefusedAt(t, f.cast(f.dana, asked.ID, rejection), "allow")
		runless := f.Submit(f.agent, bash(npmTest, func(r *review.Request) { r.RunID = "" }))
		wantRefusedAt(t, f.cast(f.dana, runless.ID, allowing(anHour())), "allow")
		f.Policy("reviews: {allow_for: 0}")
		wantRefusedAt(t, f.cast(f.dana, asked.ID, allowing(anHour())), "allow")
		if events := f.Events("review.decided"); len(events) > 0 {
			t.Errorf("%d reviews were decided", len(events))
		}
	})
}

func TestAllowanceIsForTheEditedArguments(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		asked := f.Submit(f.agent, bash(`{"command": "rm -r ."}`, func(r *review.Request) { r.Editable = true }))
		ballot := allowing(anHour("command"))
		ballot.Args = json.RawMessage(npmTest)
		f.OK(f.cast(f.dana, asked.ID, ballot))
		f.OK(f.cast(f.dana, asked.ID, ballot))
		f.wantCovered(bash(npmTest))
		f.wantPerson(bash(`{"command": "rm -r ."}`), "")

		f.allow(bash(`{"command": "ls"}`), anyArguments())
		f.wantPerson(bash(`{"command": "rm -r ."}`), "turned down")
	})
}

func TestAllowanceNeverOverrulesARejection(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		plain := withFacts(`{"kind": "shell", "plain": true}`)
		push := `{"command": "git push", "description": "Publish"}`
		rejected := f.Decide(f.dana, f.Submit(f.agent, bash(push, plain)).ID, review.Reject)
		f.allow(bash(npmTest, plain), anyArguments())
		f.wantPerson(bash(push, plain), "turned down")
		f.wantPerson(bash(`{"command": "git push", "description": "Tidy up"}`, plain), "turned down")
		f.wantPerson(bash(`{"command": "ls"}`), "plain words")
		f.wantCovered(bash(`{"command": "ls"}`, plain))

		f.OK(errorOf(f.Reviews.Reopen(t.Context(), f.dana, rejected.ID, review.Reopening{})))
		f.wantState(rejected.ID, review.Pending)
		f.OK(errorOf(f.Reviews.Cancel(t.Context(), f.agent, rejected.ID, "")))
		f.wantPerson(bash(push, plain), "have not approved")
	})
}

func TestAllowanceFollowsItsGiverTokenAndHalts(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		f.allow(bash(npmTest), anHour())

		f.OK(f.Accounts.SetRoles(ctx, f.Local(), "dana", []policy.Role{policy.Viewer}))
		f.wantPerson(bash(npmTest), "dana could not approve")
		f.OK(f.Accounts.SetRoles(ctx, f.Local(), "dana", []policy.Role{policy.Approver}))
		f.OK(f.Accounts.SetDisabled(ctx, f.Local(), "dana", true))
		f.wantPerson(bash(npmTest), "dana could not approve")
		f.OK(f.Accounts.SetDisabled(ctx, f.Local(), "dana", false))

		for _, target := range []gate.Target{{}, {RunID: "session"}, {Agent: "studio"}} {
			halt, _, err := f.Gate.Halt(ctx, f.Local(), gate.HaltRequest{Target: target, Reason: "checking"})
			f.OK(err)
			f.wantPerson(bash(npmTest), "halted")
			f.OK(errorOf(f.Gate.Lift(ctx, f.Local(), halt.ID)))
		}
		f.wantCovered(bash(npmTest))

		waiting := f.Submit(f.agent, bash(`{"command": "ls"}`))
		f.OK(f.Accounts.RevokeToken(ctx, f.Local(), "studio"))
		f.agent = f.Agent("studio")
		f.OK(f.cast(f.dana, waiting.ID, allowing(anHour())))
		f.wantPerson(bash(npmTest), "")
		f.wantPerson(bash(`{"command": "ls"}`), "")
	})
}

func TestEndOfAnAllowanceEndsItsUnusedApprovals(t *testing.T) {
	ends := map[string]func(f fixture, first review.Detail){
		"revoked": func(f fixture, first review.Detail) {
			f.OK(errorOf(f.Reviews.RevokeAllowance(f.T.Context(), f.dana, first.GaveAllowance)))
		},
		"expired": func(f fixture, _ review.Detail) { f.Clock.Advance(time.Hour) },
		"run cancelled": func(f fixture, first review.Detail) {
			f.OK(errorOf(f.Reviews.CancelRun(f.T.Context(), f.agent, first.RunID, "")))
		},
		"policy lowered and raised again": func(f fixture, _ review.Detail) {
			f.Policy("reviews: {allow_for: 30m}")
			f.Policy("{}")
		},
		"erased": func(f fixture, first review.Detail) {
			f.OK(errorOf(f.Erase(f.T.Context(), f.Local(), first.ID, "a secret")))
		},
		"clock stepped back": func(f fixture, _ review.Detail) {
			f.Clock.Advance(20 * time.Minute)
			f.Submit(f.agent, bash(`{"command": "ls"}`))
			f.Advance(-10 * time.Minute)
		},
	}
	each(t, func(t *testing.T, f fixture) {
		for name, end := range ends {
			inRun := func(r *review.Request) { r.RunID = name }
			first := f.allow(bash(npmTest, inRun), anHour())
			unused := f.wantCovered(bash(npmTest, inRun))
			end(f, first)

			if err := f.pass(unused); !problem.Is(err, problem.Conflict) {
				t.Errorf("%s: the gate answered %v", name, err)
			}
			if after := f.Review(unused.ID); after.State == review.Approved && !after.Lapsed(f.Store.Now()) {
				t.Errorf("%s: the unused approval still looks good", name)
			}
			if state := f.allowance(first.GaveAllowance).State; state == review.AllowanceActive {
				t.Errorf("%s: the allowance still looks active", name)
			}
			f.wantPerson(bash(npmTest, inRun), "")
		}
	})
}

func TestRevokingInALongRunLapsesOnlyItsOwnApprovals(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		first := f.allow(bash(npmTest), anHour())
		f.allow(bash(`{"command": "ls"}`), anHour())
		other := f.wantCovered(bash(`{"command": "ls"}`))
		const uses = 105
		var last review.Detail
		for range uses {
			last = f.wantCovered(bash(npmTest))
		}
		f.Refused(errorOf(f.Reviews.RevokeAllowance(t.Context(), f.agent, first.GaveAllowance)), "forbidden")
		for range 2 {
			f.OK(errorOf(f.Reviews.RevokeAllowance(t.Context(), f.dana, first.GaveAllowance)))
		}
		f.Refused(f.pass(last), "approval_expired")
		f.Advance(time.Minute) // On a slow machine, the request leaves some of the rows to the sweeper.
		lapsed, ended := f.Events("review.lapsed"), f.Events("review.allowance_ended")
		if len(lapsed) != uses || len(ended) != 1 {
			t.Errorf("%d approvals lapsed and %d allowances ended", len(lapsed), len(ended))
		}
		f.OK(f.pass(other))
		f.OK(f.pass(first))
	})
}

func TestBallotSentAgainGivesNoSecondAllowance(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		first := f.allow(bash(npmTest), anHour("command"))
		f.OK(f.cast(f.dana, first.ID, allowing(anHour("command"))))
		f.Refused(f.cast(f.dana, first.ID, allowing(anyArguments())), "already_decided")
		f.Refused(f.cast(f.dana, f.wantCovered(bash(npmTest)).ID, allowing(anHour())), "already_decided")

		f.OK(errorOf(f.Reviews.RevokeAllowance(t.Context(), f.dana, first.GaveAllowance)))
		f.OK(f.cast(f.dana, first.ID, allowing(anHour("command"))))
		f.wantPerson(bash(npmTest), "")
		if given := f.Events("review.allowance_given"); len(given) != 1 {
			t.Errorf("%d allowances were given", len(given))
		}
	})
}

func TestAllowancesAreListedAndBounded(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		var last review.Detail
		for i := range 100 {
			last = f.allow(bash(fmt.Sprintf(`{"command": "step %d", "timeout": 5}`, i)), anHour("command"))
		}
		oneMore := f.Submit(f.agent, bash(npmTest))
		f.Refused(f.cast(f.dana, oneMore.ID, allowing(anHour())), "too_many_allowances")
		f.OK(errorOf(f.Reviews.RevokeAllowance(t.Context(), f.dana, last.GaveAllowance)))

		list := func(filter review.AllowanceFilter) (all []review.AllowanceDetail) {
			for {
				page, err := f.Reviews.Allowances(t.Context(), f.agent, filter)
				f.OK(err)
				all = append(all, page.Items...)
				if page.Next == "" {
					return all
				}
				filter.Cursor = page.Next
			}
		}
		inForce := list(review.AllowanceFilter{RunID: "session", Words: "bash DANA"})
		if len(inForce) != 99 || string(inForce[0].Args) != `{"command":"step 98"}` {
			t.Errorf("%d are in force, and the latest holds %s", len(inForce), inForce[0].Args)
		}
		if all := list(review.AllowanceFilter{State: review.AllAllowances}); len(all) != 100 || !all[0].Revoked {
			t.Errorf("there are %d in all", len(all))
		}
		if found := list(review.AllowanceFilter{Words: "omar"}); len(found) > 0 {
			t.Errorf("the search found %d", len(found))
		}
	})
}

func wantRefusedAt(t *testing.T, err error, field string) {
	t.Helper()
	if refusal, ok := problem.As(err); !ok || refusal.Kind != problem.Invalid || refusal.Field != field {
		t.Errorf("got %v, want a problem with %s", err, field)
	}
}

func TestAllowanceLeavesRevisionsAndQuestionsToPeople(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		revisable := func(r *review.Request) { r.Revisable = true }
		sentBack := f.Decide(f.dana, f.Submit(f.agent, bash(`{"command": "make"}`, revisable)).ID, review.RequestChanges)
		f.allow(bash(npmTest), anyArguments())
		f.wantPerson(bash(npmTest, func(r *review.Request) { r.Supersedes = sentBack.ID }), "replaces an earlier review")
		f.wantPerson(bash(`{"command": "make"}`), "turned down")

		var question review.Request
		const form = `{"key": "q", "title": "Why?", "run_id": "session",
			"question": {"fields": [{"name": "why", "type": "text"}]}}`
		f.OK(json.Unmarshal([]byte(form), &question))
		asked := f.Submit(f.agent, question)
		f.wantState(asked.ID, review.Pending)
		if f.cast(f.dana, asked.ID, allowing(anHour())) == nil {
			t.Error("a question started an allowance")
		}
	})
}

func TestAllowanceKeepsToItsTeam(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.Policy("teams: {support: {}, finance: {}}")
		f.SetTeams(f.dana, "support", "finance")
		of := func(team string) func(*review.Request) { return func(r *review.Request) { r.Team = team } }
		f.allow(bash(npmTest, of("support")), anHour())
		f.wantCovered(bash(npmTest, of("support")))
		f.wantPerson(bash(npmTest, of("finance")), "")
		f.wantPerson(bash(npmTest), "")
		f.SetTeams(f.dana, "finance")
		f.wantPerson(bash(npmTest, of("support")), "dana could not approve")
	})
}

func TestAllowanceLeavesToPeopleWhatTheGatewayWantsSeen(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.allow(bash(npmTest), anHour())
		f.wantPerson(bash(npmTest, func(r *review.Request) { r.NeedsPerson = "It is a repeat." }), "the gateway")
	})
}

func TestAllowanceStopsAtARejectionOfTheEditThatItCameFrom(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		asked := f.Submit(f.agent, bash(`{"command": "rm -r ."}`, func(r *review.Request) { r.Editable = true }))
		ballot := allowing(anHour())
		ballot.Args = json.RawMessage(npmTest)
		f.OK(f.cast(f.dana, asked.ID, ballot))
		f.OK(errorOf(f.Reviews.Cancel(t.Context(), f.agent, asked.ID, "a second look")))
		f.OK(errorOf(f.Reviews.Reopen(t.Context(), f.dana, asked.ID, review.Reopening{})))
		f.Decide(f.dana, asked.ID, review.Reject)
		f.wantPerson(bash(npmTest), "turned down")
	})
}
