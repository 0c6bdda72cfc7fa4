package queue_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

type searchFixture struct {
	*queuetest.World
	dana, agent policy.Actor
}

func eachSearch(t *testing.T, test func(t *testing.T, f searchFixture)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		test(t, searchFixture{World: w, dana: w.Person("dana", policy.Admin), agent: w.Agent("payer")})
	})
}

// names lists what was found as "kind:name".
func names(found queue.Found) (all []string) {
	for _, r := range found.Reviews.Items {
		all = append(all, "review:"+r.Key)
	}
	for _, a := range found.Actions.Items {
		all = append(all, "action:"+a.Key)
	}
	for _, run := range found.Runs.Items {
		all = append(all, "run:"+run.ID)
	}
	for _, i := range found.Incidents.Items {
		all = append(all, "incident:"+i.Title)
	}
	for _, b := range found.Budgets.Items {
		all = append(all, "budget:"+b.Name)
	}
	for _, r := range found.Reports.Items {
		all = append(all, "report:"+r.Release)
	}
	return all
}

func (f searchFixture) finds(text string, want ...string) {
	f.T.Helper()
	if got := names(must(f.Search(f.T.Context(), f.dana, queue.SearchRequest{Text: text}))); !slices.Equal(got, want) {
		f.T.Errorf("a search for %q found %q, want %q", text, got, want)
	}
}

func (f searchFixture) alert(name string, origin trace.Origin) {
	notice := incident.Notice{About: incident.About{Name: name, Origin: origin}}
	must(f.Incidents.Receive(f.T.Context(), f.agent, []incident.Offer{{Notice: notice}}))
}

// act passes the gate in a run, reports an outcome, and returns the action's ID.
func (f searchFixture) act(key, runID string, outcome gate.State) string {
	call := payment(key)
	call.RunID = runID
	grant := must(f.Gate.Begin(f.T.Context(), f.agent, call))
	must(f.Gate.Report(f.T.Context(), f.agent, grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: outcome}))
	return grant.ActionID
}

func TestASearchFindsEveryKindInAnyState(t *testing.T) {
	eachSearch(t, func(t *testing.T, f searchFixture) {
		const root, child = "4bf92f3577b34da6a3ce929d0e0e4736", "0af7651916cd43dd8448eb211c80319c"
		ctx := t.Context()
		origin := trace.Origin{RunID: "Harbour-7", TraceID: child, RootTraceID: root}
		closed := f.Submit(f.agent, review.Request{Key: "r1", Title: "Überweisung für 100% of the Harbour", Origin: origin})
		f.Decide(f.dana, closed.ID, review.Reject)
		f.Submit(f.agent, review.Request{Key: "r2", Title: "Something else"})
		call := payment("Ärger/pay")
		call.Origin = origin
		call.Vendor = "Acme"
		grant := must(f.Gate.Begin(ctx, f.agent, call))
		f.alert("HarbourDown", origin)
		_, _, err := f.Budgets.Create(ctx, f.dana, budget.Request{Name: "Harbour", Ceiling: new(money.Unit)})
		f.OK(err)
		file := reporttest.Passing(reporttest.Plan(t))
		file.Title = "The harbour floods"
		sent, _, err := f.Experiments.SendReport(ctx, f.dana, file.JSON(), "")
		f.OK(err)
		signOff := "review:" + f.Review(sent.ReviewID).Key
		report := "report:" + sent.Release
		raised := must(f.Incidents.List(ctx, f.dana, incident.Filter{}, store.Paging{})).Items[0]
		alert := "incident:" + raised.Title

		f.finds("harBOUR", signOff, "review:r1", "action:Ärger/pay", "run:Harbour-7", alert, "budget:Harbour", report)
		f.finds(closed.ID, "review:r1")
		f.finds(`"`+closed.ID+`"`, "review:r1")
		f.finds(`"100% of the Harbour"`, "review:r1")
		f.finds(" "+grant.ActionID+" ", "action:Ärger/pay")
		f.finds(raised.ID, alert)
		f.finds(strings.ToUpper(closed.ID), "review:r1")
		f.finds("https://sluice.example.org/reviews/"+closed.ID+"?project=default#history", "review:r1")
		f.finds("http://localhost:8080/api/v1/actions/"+grant.ActionID+"/result", "action:Ärger/pay")
		f.finds("https://sluice.example.org/runs/Harbour%2D7", "run:Harbour-7")
		f.finds("/budgets/Harbour", "budget:Harbour")
		f.finds("https://sluice.example.org/runs/%00")
		f.finds("https://sluice.example.org/reviews")
		f.finds("#100% “Harbour”,", "review:r1")
		f.finds(sent.ID, signOff, report)
		f.finds("harbour 100%", "review:r1")
		f.finds("ÜBERWEISUNG", "review:r1")
		f.finds("ärger acme", "action:Ärger/pay")
		for _, text := range []string{root, strings.ToUpper(child), "traceparent: 00-" + child + "-00f067aa0ba902b7-01"} {
			f.finds(text, "review:r1", "action:Ärger/pay", alert)
		}
		for _, text := range []string{"", "h_rbour", "harbour nowhere", `\`, `"`, `" "`, strings.Repeat("0", 32)} {
			f.finds(text)
		}

		elsewhere := f.AddProject("other").Person("otto", policy.Admin)
		for _, text := range []string{"harbour", closed.ID, root} {
			if got := names(must(f.Search(ctx, elsewhere, queue.SearchRequest{Text: text}))); len(got) > 0 {
				t.Errorf("another project finds %q by %q", got, text)
			}
		}
		f.Refused(errorOf(f.Search(ctx, f.agent, queue.SearchRequest{Text: "harbour"})), "forbidden")
		f.Refused(errorOf(f.Runs(ctx, f.agent, "", store.Paging{})), "forbidden")
		f.Refused(errorOf(f.Search(ctx, f.dana, queue.SearchRequest{Text: "a", Kind: "person"})), "invalid")
		f.Refused(errorOf(f.Search(ctx, f.dana, queue.SearchRequest{Text: "a\x00"})), "invalid")
	})
}

func TestAnExactKeyComesFirstAndOnlyOnce(t *testing.T) {
	eachSearch(t, func(t *testing.T, f searchFixture) {
		for _, key := range []string{"shot/1", "shot/10", "shot/11", "shot/2", "shot/12"} {
			f.Submit(f.agent, review.Request{Key: key})
		}
		request := queue.SearchRequest{Text: "shot/1", Kind: search.Review, Paging: store.Paging{Limit: 2}}
		first := must(f.Search(t.Context(), f.dana, request))
		request.Cursor = first.Reviews.Next
		second := must(f.Search(t.Context(), f.dana, request))
		got := slices.Concat(names(first), names(second))
		want := []string{"review:shot/1", "review:shot/12", "review:shot/11", "review:shot/10"}
		if !slices.Equal(got, want) || second.Reviews.Next != "" {
			t.Errorf("got %q and the cursor %q, want %q and none", got, second.Reviews.Next, want)
		}
	})
}

func TestContentThatCanBeErasedIsNeverFindable(t *testing.T) {
	eachSearch(t, func(t *testing.T, f searchFixture) {
		action := review.Action{Name: "mail.send", Args: []byte(`{"to": "quokka"}`)}
		asked := f.Submit(f.agent, review.Request{Key: "letter", Summary: "About a quokka", Action: &action})
		f.finds("quokka")
		must(f.Erase(t.Context(), f.dana, asked.ID, "personal data"))
		f.finds("quokka")
		f.finds("letter", "review:letter")
	})
}

func TestMergedIncidentsAreFoundAsOne(t *testing.T) {
	eachSearch(t, func(_ *testing.T, f searchFixture) {
		f.alert("DiskFull", trace.Origin{TraceID: "one"})
		f.alert("DiskFull", trace.Origin{TraceID: "two"})
		f.alert("DiskFull", trace.Origin{TraceID: "two", RootTraceID: "one"})
		for _, text := range []string{"diskfull", "one", "two"} {
			f.finds(text, "incident:DiskFull")
		}
	})
}

// runs reads the whole list, in pages of a size.
func (f searchFixture) runs(words string, size int) (all []string) {
	paging := store.Paging{Limit: size}
	for {
		page := must(f.Runs(f.T.Context(), f.dana, words, paging))
		for _, run := range page.Items {
			all = append(all, fmt.Sprint(run.ID, run.RunCounts))
		}
		if page.Next == "" {
			return all
		}
		paging.Cursor = page.Next
	}
}

func TestRunsComeInDoubtThenWaitingThenRecent(t *testing.T) {
	eachSearch(t, func(t *testing.T, f searchFixture) {
		ask := func(key, runID string) string {
			return f.Submit(f.agent, review.Request{Key: key, Origin: trace.Origin{RunID: runID}}).ID
		}
		wantRuns := func(words string, want ...string) {
			t.Helper()
			for _, size := range []int{1, 2, 50} {
				if got := f.runs(words, size); !slices.Equal(got, want) {
					t.Errorf("in pages of %d: got %q, want %q", size, got, want)
				}
			}
		}
		unknown := f.act("a", "doubt", gate.Unknown)
		waiting := ask("b", "wait-1")
		ask("c", "wait-2")
		f.act("d", "done-1", gate.Succeeded)
		f.act("e", "done-2", gate.Succeeded)
		f.act("f", "done-1", gate.Failed)
		ask("g", "")
		wantRuns("", "doubt{1 1 1 1}", "wait-2{1 0 1 0}", "wait-1{1 0 1 0}", "done-1{0 2 0 0}", "done-2{0 1 0 0}")
		wantRuns("-2", "wait-2{1 0 1 0}", "done-2{0 1 0 0}")

		f.Advance(time.Minute)
		f.Decide(f.dana, must(f.Gate.Find(t.Context(), f.dana, unknown)).OutcomeReviewID, gate.Applied)
		f.Decide(f.dana, waiting, review.Approve)
		wantRuns("", "wait-2{1 0 1 0}", "wait-1{1 0 0 0}", "doubt{1 1 0 0}", "done-1{0 2 0 0}", "done-2{0 1 0 0}")
		if run := must(f.Runs(t.Context(), f.dana, "wait-1", store.Paging{})).Items[0]; !run.ActiveAt.Equal(f.Store.Now()) {
			t.Errorf("the run was last active at %v, want %v", run.ActiveAt, f.Store.Now())
		}
		f.Refused(errorOf(f.Runs(t.Context(), f.dana, "", store.Paging{Cursor: "3_0"})), "invalid")
	})
}

func TestARunsCountsAddUpWithinOneBatch(t *testing.T) {
	eachSearch(t, func(t *testing.T, f searchFixture) {
		submit := func(key string) func() {
			return func() {
				request := review.Request{Key: key, Title: key, Origin: trace.Origin{RunID: "run"}}
				if _, _, err := f.Reviews.Submit(t.Context(), f.agent, request); err != nil {
					t.Error(err)
				}
			}
		}
		submit("a")()
		storetest.InOneBatch(f.Store, submit("b"), submit("c"), submit("d"))
		if got := f.runs("", 50); !slices.Equal(got, []string{"run{4 0 4 0}"}) {
			t.Errorf("got %q", got)
		}
	})
}
