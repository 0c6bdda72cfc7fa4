package review_test

import (
	"encoding/json"
	"testing"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

func TestAKeyNamesOneExactAction(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		const args = `{"id": 9007199254740993, "to": "a"}`
		first := f.Submit(f.agent, review.Request{Key: "k", Title: "Pay", Action: action("pay", args)})
		again, created, err := f.Reviews.Submit(t.Context(), f.agent, review.Request{
			Key:    "k",
			Title:  "Other words",
			Blocks: 5,
			Action: action("pay", `{"to":"\u0061","id":9007199254740993}`),
		})
		if err != nil || created || again.ID != first.ID || again.Title != "Pay" {
			t.Errorf("a repeat gave %+v, %v", again.Terms, err)
		}
		others := []*review.Action{action("pay", `{"id": 9007199254740992, "to": "a"}`), action("refund", args), nil}
		for _, other := range others {
			f.Refused(f.trySubmit(f.agent, review.Request{Key: "k", Title: "Pay", Action: other}), "key_reused")
		}

		f.Submit(f.agent, review.Request{Key: "bare", Title: "May I?"})
		f.Refused(f.trySubmit(f.agent, review.Request{Key: "bare", Title: "May I now?"}), "key_reused")
		if opened := len(f.Events("review.")); opened != 2 {
			t.Errorf("%d events, want 2", opened)
		}
	})
}

// A program may keep a digest, so its form is fixed. This one is from sha256sum.
func TestTheDigestIsOfCanonicalJSON(t *testing.T) {
	const want = "sha256:e1ecb1ab7bafa84fe0fb06ed9d42b2514cddd0a27fb8d82a9349c6d15be35bd6"
	got, err := action("pay", `{"b": 1.0, "a": "<"}`).Digest()
	if got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAnAgentOutsideItsLimitsIsRefusedOnRecord(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("rules:\n- {name: no-4k, when: action.args.?size.orValue('') == '4k', deny: true, reason: too dear}")
		limited := f.Agent("render", "render.*")
		request := func(key, name, args string) review.Request {
			origin := trace.Origin{TraceID: "t-1"}
			return review.Request{Key: key, Title: key, Action: action(name, args), Origin: origin}
		}
		allowed := f.Submit(limited, request("a", "render.shot", `{}`)).ID

		f.Refused(f.trySubmit(limited, request("b", "episode.publish", `{}`)), "forbidden")
		f.Refused(f.trySubmit(limited, request("c", "render.shot", `{"size": "4k"}`)), "denied_by_rule")
		f.Refused(f.cast(limited, allowed, approval(1)), "forbidden")
		f.Refused(f.cast(f.Local(), allowed, approval(1)), "forbidden")

		denials := f.Events("access.denied")
		for _, e := range denials {
			var denied policy.Denied
			f.OK(json.Unmarshal(e.Data, &denied))
			if denied.TraceID != "t-1" || e.Actor != "agent:render" {
				t.Errorf("recorded as %s %s", e.Actor, e.Data)
			}
		}
		f.wantState(allowed, review.Pending)
		if len(denials) != 3 || len(f.Events("review.")) != 1 {
			t.Errorf("%d denials", len(denials))
		}
	})
}

func TestRulesApproveOnlyWhatCanBeUndone(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("rules:\n- {name: cheap, when: budget_risk < 5, auto_approve: true}")
		cheap := f.Submit(f.agent, review.Request{Key: "a", BudgetRisk: dollars(1)})
		byRule := cheap.State == review.Approved && cheap.Decision.Automatic && cheap.Rules[0].Name == "cheap"
		if !byRule || len(cheap.Votes) != 0 {
			t.Errorf("got %+v", cheap.Review)
		}
		irreversible := review.Request{Key: "b", BudgetRisk: dollars(1), Irreversibility: risk.Irreversible}
		f.wantState(f.Submit(f.agent, irreversible).ID, review.Pending)
		f.wantState(f.Submit(f.agent, review.Request{Key: "c", BudgetRisk: dollars(5)}).ID, review.Pending)
	})
}

func TestNothingCrossesProjects(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		other := f.AddProject("other")
		stranger := other.Person("omar", policy.Admin)
		file, _, err := f.Reviews.StoreFile(t.Context(), f.agent, "cut.txt", []byte("the cut"))
		f.OK(err)
		ours := f.Submit(f.agent, review.Request{Key: "k"})

		f.Refused(errorOf(f.Reviews.Get(t.Context(), stranger, ours.ID, 0)), "not_found")
		f.Refused(f.cast(stranger, ours.ID, approval(1)), "not_found")
		ourFile := []review.Evidence{review.NewEvidence("", review.Upload, file.ID)}
		f.Refused(f.trySubmit(stranger, review.Request{Key: "k", Title: "k", Evidence: ourFile}), "invalid")
		if _, _, err := f.Reviews.ReadFile(t.Context(), stranger, file.ID); !problem.Is(err, problem.NotFound) {
			t.Errorf("reading the file: %v", err)
		}
		if other.Submit(stranger, review.Request{Key: "k"}).ID == ours.ID {
			t.Error("the projects share a key")
		}
	})
}
