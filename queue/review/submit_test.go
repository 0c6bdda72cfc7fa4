package review_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
)

func TestAKeyNamesOneExactAction(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent := w.Agent("billing")
		first := w.Submit(agent, review.Request{Key: "k", Title: "Pay", Action: action("pay", `{"id": 9007199254740993, "to": "a"}`)})
		again, created, err := w.Reviews.Submit(t.Context(), agent, review.Request{Key: "k", Title: "Other words", Blocks: 5, Action: action("pay", `{"to":"\u0061","id":9007199254740993}`)})
		if err != nil || created || again.ID != first.ID || again.Title != "Pay" {
			t.Errorf("a repeat gave %+v, %v", again.Terms, err)
		}
		for _, other := range []*review.Action{action("pay", `{"id": 9007199254740992, "to": "a"}`), action("refund", `{"id": 9007199254740993, "to": "a"}`), nil} {
			w.Refused(submit(w, agent, review.Request{Key: "k", Title: "Pay", Action: other}), "key_reused")
		}

		w.Submit(agent, review.Request{Key: "bare", Title: "May I?"})
		w.Refused(submit(w, agent, review.Request{Key: "bare", Title: "May I now?"}), "key_reused")
		if opened := len(w.Events("review.")); opened != 2 {
			t.Errorf("%d events, want 2", opened)
		}
	})
}

// A program may keep a digest, so its form is fixed. This one is from sha256sum.
func TestTheDigestIsOfCanonicalJSON(t *testing.T) {
	got, err := action("pay", `{"b": 1.0, "a": "<"}`).Digest()
	if want := "sha256:e1ecb1ab7bafa84fe0fb06ed9d42b2514cddd0a27fb8d82a9349c6d15be35bd6"; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAnAgentOutsideItsLimitsIsRefusedOnRecord(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy("rules:\n- {name: no-4k, when: action.args.?size.orValue('') == '4k', deny: true, reason: too dear}")
		agent, origin := w.Agent("render", "render.*"), trace.Origin{TraceID: "t-1"}
		allowed := w.Submit(agent, review.Request{Key: "a", Action: action("render.shot", `{}`), Origin: origin})

		w.Refused(submit(w, agent, review.Request{Key: "b", Title: "b", Action: action("episode.publish", `{}`), Origin: origin}), "forbidden")
		w.Refused(submit(w, agent, review.Request{Key: "c", Title: "c", Action: action("render.shot", `{"size": "4k"}`), Origin: origin}), "denied_by_rule")
		w.Refused(second(w.Reviews.Decide(t.Context(), agent, allowed.ID, review.Ballot{Choice: review.Approve, Revision: 1})), "forbidden")
		w.Refused(second(w.Reviews.Decide(t.Context(), w.Local(), allowed.ID, review.Ballot{Choice: review.Approve, Revision: 1})), "forbidden")

		denials := w.Events("access.denied")
		for _, e := range denials {
			var denied policy.Denied
			if w.OK(json.Unmarshal(e.Data, &denied)); denied.TraceID != "t-1" || e.Actor != "agent:render" {
				t.Errorf("recorded as %s %s", e.Actor, e.Data)
			}
		}
		if wantState(w, allowed.ID, review.Pending); len(denials) != 3 || len(w.Events("review.")) != 1 {
			t.Errorf("%d denials", len(denials))
		}
	})
}

func TestRulesApproveOnlyWhatCanBeUndone(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy("rules:\n- {name: cheap, when: budget_risk < 5, auto_approve: true}")
		agent := w.Agent("studio")
		cheap := w.Submit(agent, review.Request{Key: "a", BudgetRisk: dollars(1)})
		if cheap.State != review.Approved || !cheap.Decision.Automatic || cheap.Rules[0].Name != "cheap" || len(cheap.Votes) != 0 {
			t.Errorf("got %+v", cheap.Review)
		}
		wantState(w, w.Submit(agent, review.Request{Key: "b", BudgetRisk: dollars(1), Irreversibility: risk.Irreversible}).ID, review.Pending)
		wantState(w, w.Submit(agent, review.Request{Key: "c", BudgetRisk: dollars(5)}).ID, review.Pending)
	})
}

func TestNothingCrossesProjects(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		other := w.AddProject("other")
		agent, stranger := w.Agent("studio"), other.Person("omar", policy.Admin)
		file, _, err := w.Reviews.StoreFile(t.Context(), agent, "cut.txt", []byte("the cut"))
		w.OK(err)
		ours := w.Submit(agent, review.Request{Key: "k"})

		w.Refused(second(w.Reviews.Get(t.Context(), stranger, ours.ID, 0)), "not_found")
		w.Refused(second(w.Reviews.Decide(t.Context(), stranger, ours.ID, review.Ballot{Choice: review.Approve, Revision: 1})), "not_found")
		w.Refused(submit(other, stranger, review.Request{Key: "k", Title: "k", Evidence: []review.Evidence{review.NewEvidence("", review.Upload, file.ID)}}), "invalid")
		if _, _, err := w.Reviews.ReadFile(t.Context(), stranger, file.ID); !problem.Is(err, problem.NotFound) {
			t.Errorf("reading the file: %v", err)
		}
		if other.Submit(stranger, review.Request{Key: "k"}).ID == ours.ID {
			t.Error("the projects share a key")
		}
	})
}

func within(d time.Duration) review.Due { return review.Due{Timeout: duration.Duration(d)} }
