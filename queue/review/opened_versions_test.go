package review_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/sluice-console/sluice/queue/review"
)

func TestOnlyRoundsOpenWithTheSecondVersion(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Submit(f.agent, bash(npmTest))
		limited := f.Agent("limited", "render.*")
		outside := f.Submit(limited, review.Request{Key: "outside", Title: "Shall I go on?"})
		first := f.Submit(f.agent, bash(npmTest, func(r *review.Request) { r.Revisable = true }))
		second := f.Submit(f.agent, bash(npmTest, func(r *review.Request) { r.Supersedes = first.ID }))

		var versions []int
		for _, e := range f.Events("review.opened") {
			versions = append(versions, e.Version)
			if bytes.Contains(e.Data, []byte(f.agent.TokenID)) {
				t.Errorf("the token is in %s", e.Data)
			}
		}
		if want := []int{1, 1, 2, 2}; !slices.Equal(versions, want) {
			t.Errorf("the versions are %v, want %v", versions, want)
		}

		for _, id := range []string{outside.ID, second.ID} {
			f.Decide(f.dana, id, review.Reject)
			f.OK(errorOf(f.Reviews.Reopen(t.Context(), f.dana, id, review.Reopening{})))
		}
		if scope, round := f.Review(outside.ID).OutsideScope, f.Review(second.ID).Round(); len(scope) != 1 || round != 2 {
			t.Errorf("reopening left the scope %q and the round %d", scope, round)
		}
	})
}
