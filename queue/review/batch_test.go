package review_test

import (
	"fmt"
	"testing"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

func TestABatchTakesOnlyReversibleApprovalsOfOneCategory(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("rules:\n- {name: alone, when: budget_risk > 5, individual: true}")
		batch := review.Batch{Note: "compared"}
		var want []string
		add := func(choice string, revision int, result string, change func(*review.Request)) {
			request := previs(fmt.Sprint(len(want)))
			change(&request)
			id := f.Submit(f.agent, request).ID
			batch.Reviews = append(batch.Reviews, review.BatchItem{ID: id, Revision: revision, Choice: choice})
			want = append(want, result)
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
		batch.Reviews = append(batch.Reviews, review.BatchItem{ID: "none", Revision: 1, Choice: review.Approve})
		want = append(want, " not_found")

		for range 2 { // A repeat gives the same results.
			results, err := f.Reviews.DecideBatch(t.Context(), f.dana, batch)
			f.OK(err)
			for i, result := range results {
				if got := string(result.State) + " " + result.Code; got != want[i] {
					t.Errorf("item %d: got %q, want %q", i, got, want[i])
				}
			}
		}
		if decisions := len(f.Events("review.decided")); decisions != 2 {
			t.Errorf("%d decisions", decisions)
		}
	})
}

func TestALargeBatchIsDecidedInSeveralCommands(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		const size = 120
		var batch review.Batch
		for n := range size {
			request := previs(fmt.Sprint(n))
			if n == size-1 {
				request.Category = "takes"
			}
			id := f.Submit(f.agent, request).ID
			batch.Reviews = append(batch.Reviews, review.BatchItem{ID: id, Revision: 1, Choice: review.Approve})
		}
		perCommand := map[*store.Tx]int{}
		store.React(f.Store.Schema(), func(tx *store.Tx, _ store.Event, _ review.Decided) error {
			perCommand[tx]++
			return nil
		})

		results, err := f.Reviews.DecideBatch(t.Context(), f.dana, batch)
		f.OK(err)
		if len(perCommand) < 2 {
			t.Errorf("it took %d commands", len(perCommand))
		}
		for i, result := range results[:size-1] {
			if result.ID != batch.Reviews[i].ID || result.State != review.Approved {
				t.Errorf("item %d: got %+v", i, result)
			}
		}
		if last := results[size-1]; last.Code != "individual_only" {
			t.Errorf("in a later piece, another category gives %+v", last)
		}
	})
}
