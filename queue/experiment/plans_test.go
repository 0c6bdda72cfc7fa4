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

func (f *fixture) wantStates(want string) {
	f.T.Helper()
	page, err := f.Experiments.Revisions(f.T.Context(), f.lab, "lost-reply", store.Paging{})
	f.OK(err)
	var got []string
	for _, revision := range page.Items {
		got = append(got, string(revision.State))
	}
	if strings.Join(got, " ") != want {
		f.T.Fatalf("newest first, the revisions are %v, want %s", got, want)
	}
}

func TestAnyChangeNeedsANewApproval(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		relaidOut := reporttest.PlanYAML(t, "environment: staging", "# a remark\r\nenvironment: 'staging'")
		same, created, err := f.Experiments.SendPlan(t.Context(), f.lab, relaidOut)
		f.OK(err)
		if created || same.State != experiment.PlanApproved || same.Plan.Digest() != f.plan.Digest() {
			t.Fatalf("another layout of the same plan gave %+v", same.Revision)
		}
		looser := f.propose(weakened...)
		second := f.propose(append([]string{"not charge twice", "no harm"}, weakened...)...)
		if second.Weakenings != 1 || second.Replaces != 1 || second.Changes[0].Field != "invariants[one-charge].at_most" {
			t.Errorf("a weakening was lost in two steps: %+v", second.Changes)
		}
		if got := f.Review(looser.ReviewID).State; got != review.Cancelled {
			t.Errorf("the overtaken revision's review is %s", got)
		}
		if title := f.Review(second.ReviewID).Title; !strings.Contains(title, "1 weakening") {
			t.Errorf("the queue says %q", title)
		}
		f.wantStates("pending superseded approved")
		f.Decide(f.omar, second.ReviewID, review.Approve)
		f.wantStates("approved superseded superseded")

		back := f.propose()
		f.wantStates("pending approved superseded superseded")
		f.Decide(f.omar, back.ReviewID, review.Reject)
		f.propose()
		f.wantStates("rejected approved superseded superseded")
		asked, err := f.Experiments.Proposal(t.Context(), f.lab, "lost-reply", f.plan.Digest())
		f.OK(err)
		if asked.State != experiment.PlanRejected {
			t.Errorf("by its digest, the plan is %s", asked.State)
		}
	})
}

func TestOnlyAnotherReviewerApprovesAPlan(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		proposal, _, err := f.Experiments.SendPlan(t.Context(), f.dana, reporttest.PlanYAML(t, weakened...))
		f.OK(err)
		approval := review.Ballot{Choice: review.Approve, Revision: 1}
		for code, actors := range map[string][]policy.Actor{
			"self_approval": {f.dana},
			"forbidden":     {f.lab, f.Local(), f.Person("ana", policy.Approver)},
		} {
			for _, actor := range actors {
				_, err := f.Reviews.Decide(t.Context(), actor, proposal.ReviewID, approval)
				f.Refused(err, code)
			}
		}
		f.wantStates("pending approved")
	})
}

func TestPlansListsRequiredOnesThatNobodyHasSent(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		f.Policy("experiments: {required_plans: [zebra, lost-reply, alpha]}")
		f.propose("id: lost-reply", "id: middle")
		var got []string
		paging := store.Paging{Limit: 3}
		for {
			page, err := f.Experiments.Plans(t.Context(), f.dana, paging)
			f.OK(err)
			for _, status := range page.Items {
				got = append(got, status.ID)
			}
			if page.Next == "" {
				break
			}
			paging.Cursor = page.Next
		}
		if strings.Join(got, " ") != "alpha lost-reply middle zebra" {
			t.Errorf("the plans are %v", got)
		}
		_, err := f.Experiments.Plan(t.Context(), f.dana, "unheard-of")
		f.Refused(err, "not_found")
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
