package queue_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// wantListing checks the keys of a person's rows. A fold is followed by its size, and their own rows by a bar.
func wantListing(w *queuetest.World, person policy.Actor, filter review.Filter, want string) review.Listing {
	w.T.Helper()
	listing := must(w.Reviews.RowsOwnFirst(w.T.Context(), person, filter))
	var rows []string
	for i, row := range listing.Items {
		rows = append(rows, row.Key)
		if row.Folded > 0 {
			rows[len(rows)-1] += fmt.Sprint("×", row.Folded)
		}
		if i+1 == listing.Own {
			rows = append(rows, "|")
		}
	}
	if got := strings.Join(rows, " "); got != want {
		w.T.Errorf("%s has the rows %q, want %q", person.Name, got, want)
	}
	return listing
}

func TestAnOwnersReviewsComeFirstAndOnlyOnce(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		dana, omar := w.Person("dana", policy.Approver), w.Person("omar", policy.Approver)
		laptop, shop := w.AgentOf(dana, "laptop"), w.Agent("shop")
		edit := func(agent policy.Actor, key string) string {
			return w.Submit(agent, review.Request{Key: key, Category: "edits", Irreversibility: risk.Reversible}).ID
		}
		w.Submit(shop, review.Request{Key: "urgent", Irreversibility: risk.Irreversible})
		first := edit(laptop, "a")
		edit(laptop, "b")
		edit(shop, "x")
		wantListing(w, omar, review.Filter{}, "urgent a×3")
		wantListing(w, dana, review.Filter{}, "a b | urgent x")
		wantListing(w, dana, review.Filter{Oldest: true}, "a b | urgent x")
		wantListing(w, dana, review.Filter{Words: "urgent"}, "urgent")
		wantListing(w, w.Agent("dana"), review.Filter{}, "urgent a×3")

		edit(shop, "y")
		edit(shop, "z")
		paged := review.Filter{Paging: store.Paging{Limit: 1}}
		paged.Cursor = wantListing(w, dana, paged, "a b | urgent").Next
		wantListing(w, dana, paged, "x×3")

		if approved := w.Decide(dana, first, review.Approve); approved.State != review.Approved {
			t.Errorf("the owner's vote leaves it %s", approved.State)
		}
		wantListing(w, dana, review.Filter{State: review.AnyClosed}, "a")

		for _, key := range strings.Fields("c d e f g h i j k l") {
			edit(laptop, key)
		}
		if !wantListing(w, dana, review.Filter{}, "b c d e f g h i j k | urgent x×4").MoreOwn {
			t.Error("nothing says that the owner has more reviews")
		}
	})
}

func TestAnOwnerGainsNoRight(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy("teams: {support: {}, finance: {private: true}}")
		w.TeamMember("fay", "support,finance")
		dana, vera := w.Person("dana", policy.Approver), w.Person("vera", policy.Viewer)
		laptop := w.AgentOf(dana, "laptop")
		approve := func(person, agent policy.Actor, request review.Request) error {
			ballot := review.Ballot{Choice: review.Approve, Revision: 1}
			_, err := w.Reviews.Decide(t.Context(), person, w.Submit(agent, request).ID, ballot)
			return err
		}
		w.Refused(approve(vera, w.AgentOf(vera, "desk"), review.Request{Key: "viewer"}), "forbidden")
		w.Refused(approve(dana, laptop, review.Request{Key: "refund", Team: "support"}), "forbidden")
		w.Refused(approve(dana, laptop, review.Request{Key: "salary", Team: "finance"}), "not_found")
		w.Refused(approve(dana, laptop, review.Request{Key: "asked", RequestedBy: "dana"}), "self_approval")
		wantListing(w, dana, review.Filter{Teams: []string{""}}, "refund asked | viewer")
	})
}

func TestAnOwnersReviewsAreReadFromTheirIndex(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newPlanFixture(t, db)
		laptop := f.AgentOf(f.dana, "laptop")
		for n := range 15 {
			f.Submit(laptop, review.Request{Key: fmt.Sprint("owned ", n)})
		}
		var plans string
		for _, s := range f.record(func() { must(f.Reviews.RowsOwnFirst(t.Context(), f.dana, review.Filter{})) }) {
			if strings.Contains(s.Query, "owned_by = ") && strings.Contains(s.Query, "FROM reviews") {
				plans += f.explain(s)
			}
		}
		sorts := strings.Contains(plans, "TEMP B-TREE") || strings.Contains(plans, "Sort")
		if !strings.Contains(plans, "owned_in_order") || sorts {
			t.Errorf("the owner's reviews are not read in the order of their index:\n%s", plans)
		}
	})
}
