package experiment_test

import (
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

func (b *bench) wantStates(want string) {
	b.T.Helper()
	page, err := b.Experiments.Revisions(b.T.Context(), b.lab, "lost-reply", store.Paging{})
	b.OK(err)
	var got []string
	for _, revision := range page.Items {
		got = append(got, string(revision.State))
	}
	if strings.Join(got, " ") != want {
		b.T.Fatalf("newest first, the revisions are %v, want %s", got, want)
	}
}

func TestAnyChangeNeedsANewApproval(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		same, created, err := b.Experiments.SendPlan(t.Context(), b.lab, reporttest.PlanYAML(t, "environment: staging", "# a remark\r\nenvironment: 'staging'"))
		if b.OK(err); created || same.State != experiment.PlanApproved || same.Plan.Digest() != b.plan.Digest() {
			t.Fatalf("another layout of the same plan gave %+v", same.Revision)
		}
		looser := b.propose(weakened...)
		second := b.propose(append([]string{"not charge twice", "no harm"}, weakened...)...)
		if second.Weakenings != 1 || second.Replaces != 1 || second.Changes[0].Field != "invariants[one-charge].at_most" {
			t.Errorf("a weakening was lost in two steps: %+v", second.Changes)
		}
		if got := b.Review(looser.ReviewID).State; got != review.Cancelled {
			t.Errorf("the overtaken revision's review is %s", got)
		}
		if title := b.Review(second.ReviewID).Title; !strings.Contains(title, "1 weakening") {
			t.Errorf("the queue says %q", title)
		}
		b.wantStates("pending superseded approved")
		b.Decide(b.omar, second.ReviewID, review.Approve)
		b.wantStates("approved superseded superseded")

		back := b.propose()
		b.wantStates("pending approved superseded superseded")
		b.Decide(b.omar, back.ReviewID, review.Reject)
		b.propose()
		b.wantStates("rejected approved superseded superseded")
		if asked, err := b.Experiments.Proposal(t.Context(), b.lab, "lost-reply", b.plan.Digest()); err != nil || asked.State != experiment.PlanRejected {
			t.Errorf("by its digest, the plan is %s (%v)", asked.State, err)
		}
	})
}

func TestOnlyAnotherReviewerApprovesAPlan(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		proposal, _, err := b.Experiments.SendPlan(t.Context(), b.dana, reporttest.PlanYAML(t, weakened...))
		b.OK(err)
		for code, actors := range map[string][]policy.Actor{"self_approval": {b.dana}, "forbidden": {b.lab, b.Local(), b.Person("ana", policy.Approver)}} {
			for _, actor := range actors {
				_, err := b.Reviews.Decide(t.Context(), actor, proposal.ReviewID, review.Ballot{Choice: review.Approve, Revision: 1})
				b.Refused(err, code)
			}
		}
		b.wantStates("pending approved")
	})
}

func TestPlansListsRequiredOnesThatNobodyHasSent(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		b.Policy("experiments: {required_plans: [zebra, lost-reply, alpha]}")
		b.propose("id: lost-reply", "id: middle")
		var got []string
		for paging := (store.Paging{Limit: 3}); ; {
			page, err := b.Experiments.Plans(t.Context(), b.dana, paging)
			b.OK(err)
			for _, status := range page.Items {
				got = append(got, status.ID)
			}
			if paging.Cursor = page.Next; page.Next == "" {
				break
			}
		}
		if strings.Join(got, " ") != "alpha lost-reply middle zebra" {
			t.Errorf("the plans are %v", got)
		}
		_, err := b.Experiments.Plan(t.Context(), b.dana, "unheard-of")
		b.Refused(err, "not_found")
	})
}

func TestBadPoliciesNameTheField(t *testing.T) {
	for source, want := range map[string]string{
		"experiments: {required_plans: [a, a]}": "required_plans[1] names a a second time",
		"experiments: {required_plans: [a b]}":  "required_plans[0] must be",
		"experiments: {max_acceptance: 0s}":     "max_acceptance must be longer",
	} {
		if _, err := policy.Parse([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", source, err)
		}
	}
}
