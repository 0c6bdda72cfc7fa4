package queue_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// privacyPolicy takes whether finance is private, and the team that decides invoices.
const privacyPolicy = `
teams: {finance: {private: %t}, support: {}, managers: {}}
rules:
  - {name: invoices, when: action.name == "invoice.pay", team: %s, escalate: [{after: 1h, team: managers}]}
  - {name: small, when: action.name == "invoice.pay" && action.args.amount < 5, auto_approve: true}
`

// privacyFixture has fay in finance, which is private, sam in support, mia in managers, an operator and two agents.
type privacyFixture struct {
	*queuetest.World
	billing, other, fay, sam, mia, operator policy.Actor
}

func eachPrivacy(t *testing.T, test func(t *testing.T, f privacyFixture)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		f := privacyFixture{
			World:    w,
			billing:  w.Agent("billing"),
			other:    w.Agent("Billing-2"),
			fay:      w.TeamMember("fay", "finance"),
			sam:      w.TeamMember("sam", "support"),
			mia:      w.TeamMember("mia", "managers"),
			operator: w.Person("otto", policy.Operator),
		}
		f.setPolicy(true, "finance")
		test(t, f)
	})
}

func (f privacyFixture) setPolicy(private bool, team string) {
	f.Policy(fmt.Sprintf(privacyPolicy, private, team))
}

func invoiceOf(amount int) review.Action {
	return review.Action{Name: "invoice.pay", Args: fmt.Appendf(nil, `{"amount": %d}`, amount)}
}

func (f privacyFixture) invoice(amount int, evidence ...review.Evidence) review.Detail {
	f.T.Helper()
	return f.Submit(f.billing, review.Request{
		Key:             fmt.Sprint("invoice-", amount),
		Title:           "Pay Nordwind",
		Action:          new(invoiceOf(amount)),
		Category:        "payments",
		Irreversibility: risk.Reversible,
		Evidence:        evidence,
	})
}

func (f privacyFixture) begin(agent policy.Actor, call gate.Request) (gate.Answer, error) {
	return f.Gate.Begin(f.T.Context(), agent, call)
}

// wantSeenBy checks who can read a review, an action or a file, and its events, among the fixture's callers.
func (f privacyFixture) wantSeenBy(id string, insiders ...policy.Actor) {
	f.T.Helper()
	ctx := f.T.Context()
	for _, actor := range []policy.Actor{f.billing, f.other, f.fay, f.sam, f.mia, f.operator} {
		want := slices.ContainsFunc(insiders, func(insider policy.Actor) bool { return insider.Name == actor.Name })
		actor = f.Refreshed(actor)
		_, _, fileErr := f.Reviews.ReadFile(ctx, actor, id)
		errs := []error{failure(f.Reviews.Get(ctx, actor, id, 0)), failure(f.Gate.Get(ctx, actor, id, 0)), fileErr}
		errs = slices.DeleteFunc(errs, func(err error) bool { return problem.Is(err, problem.NotFound) })
		if got := len(errs) == 1 && errs[0] == nil; got != want {
			f.T.Errorf("%s sees %s: %t, want %t (%v)", actor.Name, id, got, want, errs)
		}
		events := must(f.EventsAfter(ctx, actor, 0, store.MaxLimit))
		if got := slices.ContainsFunc(events, func(e store.Event) bool { return e.Subject == id }); got != want {
			f.T.Errorf("%s sees the events of %s: %t, want %t", actor.Name, id, got, want)
		}
	}
}

func TestAPrivateReviewIsSeenByItsTeamItsAskerAndThoseItEscalatesTo(t *testing.T) {
	eachPrivacy(t, func(t *testing.T, f privacyFixture) {
		id := f.invoice(100).ID
		f.wantSeenBy(id, f.billing, f.fay)
		f.OK(failure(f.Reviews.Get(t.Context(), f.Person("ada", policy.Auditor), id, 0)))
		f.OK(failure(f.Reviews.Get(t.Context(), f.Person("root", policy.Admin), id, 0)))

		f.Advance(time.Hour)
		f.wantSeenBy(id, f.billing, f.fay, f.mia)

		f.Decide(f.mia, id, review.Reject)
		f.OK(failure(f.Reviews.Reopen(t.Context(), f.fay, id, review.Reopening{})))
		f.SetTeams(f.fay)
		f.wantSeenBy(id, f.billing, f.mia)
	})
}

func TestALaterPolicyCanMakeWorkPrivateButNeverPublic(t *testing.T) {
	eachPrivacy(t, func(_ *testing.T, f privacyFixture) {
		everybody := []policy.Actor{f.billing, f.other, f.fay, f.sam, f.mia, f.operator}
		f.setPolicy(false, "finance")
		scan := upload(f.World, f.billing, "a scan")
		pending := f.invoice(100, scan).ID
		closed := f.Decide(f.fay, f.invoice(200).ID, review.Approve).ID
		f.wantSeenBy(pending, everybody...)

		f.setPolicy(true, "finance")
		paid := must(f.begin(f.billing, gate.Request{Key: "paid", Action: invoiceOf(200), ReviewID: closed})).ActionID
		f.wantSeenBy(closed, everybody...)
		for _, id := range []string{pending, scan.Text(), paid} {
			f.wantSeenBy(id, f.billing, f.fay)
		}

		f.setPolicy(false, "support")
		f.wantSeenBy(pending, f.billing, f.fay, f.sam)
		f.wantSeenBy(scan.Text(), f.billing, f.fay, f.sam)
		f.wantSeenBy(paid, f.billing, f.fay)
	})
}

func TestAFileIsSeenByWhoeverSeesAReviewThatNamesIt(t *testing.T) {
	eachPrivacy(t, func(t *testing.T, f privacyFixture) {
		terms := upload(f.World, f.billing, "our terms")
		f.wantSeenBy(terms.Text(), f.billing)
		f.invoice(100, terms)
		f.wantSeenBy(terms.Text(), f.billing, f.fay)

		// Naming a file that one cannot see does not open it, in a review or in a result.
		public := review.Request{Key: "public", Title: "Publish", Evidence: []review.Evidence{terms}}
		_, _, err := f.Reviews.Submit(t.Context(), f.other, public)
		f.Refused(err, "invalid")
		grant := must(f.begin(f.other, gate.Request{Key: "own", Action: review.Action{Name: "render"}}))
		result := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Failed, Evidence: must(json.Marshal(public.Evidence))}
		f.OK(failure(f.Gate.Report(t.Context(), f.other, grant.ActionID, result)))
		f.wantSeenBy(terms.Text(), f.billing, f.fay)

		// Whoever has the bytes may use them.
		upload(f.World, f.other, "our terms")
		f.wantSeenBy(terms.Text(), f.billing, f.fay, f.other)
		f.Submit(f.other, public)
		f.invoice(200, terms)
		f.wantSeenBy(terms.Text(), f.billing, f.other, f.fay, f.sam, f.mia, f.operator)
	})
}

func TestOperatorsSeeAPrivateActionOnlyWhileItsOutcomeIsUnknown(t *testing.T) {
	eachPrivacy(t, func(t *testing.T, f privacyFixture) {
		call := gate.Request{Key: "small", Action: invoiceOf(1), ReviewID: f.invoice(1).ID}
		grant := must(f.begin(f.billing, call))
		f.wantSeenBy(call.ReviewID, f.billing, f.fay)
		f.wantSeenBy(grant.ActionID, f.billing, f.fay)
		f.Refused(failure(f.Gate.MarkUnknown(t.Context(), f.operator, grant.ActionID, grant.AttemptID, "look")), "not_found")

		screenshot := upload(f.World, f.billing, "a timeout")
		evidence := must(json.Marshal([]review.Evidence{screenshot}))
		result := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Unknown, Evidence: evidence}
		outcome := must(f.Gate.Report(t.Context(), f.billing, grant.ActionID, result)).OutcomeReviewID
		for _, id := range []string{grant.ActionID, outcome, screenshot.Text()} {
			f.wantSeenBy(id, f.billing, f.fay, f.operator)
		}
		f.Refused(failure(f.begin(f.operator, call)), "key_reused")

		second := f.Person("olga", policy.Operator)
		f.Decide(second, outcome, gate.Applied)
		for _, id := range []string{grant.ActionID, outcome, screenshot.Text()} {
			f.wantSeenBy(id, f.billing, f.fay)
		}
		f.OK(failure(f.Reviews.Get(t.Context(), second, outcome, 0)))

		undo := gate.Request{Key: "undo", Action: review.Action{Name: "invoice.recall"}, Compensates: call.Key}
		f.Refused(failure(f.begin(f.other, undo)), "not_found")
		f.wantSeenBy(must(f.begin(f.billing, undo)).ActionID, f.billing, f.fay)
	})
}

func TestARightGuessTeachesAnOutsiderNoMoreThanAWrongOne(t *testing.T) {
	eachPrivacy(t, func(t *testing.T, f privacyFixture) {
		approval := f.Decide(f.fay, f.invoice(100).ID, review.Approve).ID
		answers := func(amount int) string {
			_, _, again := f.Reviews.Submit(t.Context(), f.other,
				review.Request{Key: "invoice-100", Title: "t", Action: new(invoiceOf(amount))})
			f.Refused(again, "key_reused")
			named := failure(f.begin(f.other, gate.Request{Key: "mine", Action: invoiceOf(amount), ReviewID: approval}))
			f.Refused(named, "not_found")
			repeated := failure(f.begin(f.other, gate.Request{Key: "paid", Action: invoiceOf(amount)}))
			f.Refused(repeated, "key_reused")
			return fmt.Sprint(again, named, repeated)
		}
		f.OK(failure(f.begin(f.billing, gate.Request{Key: "paid", Action: invoiceOf(100), ReviewID: approval})))
		if right, wrong := answers(100), answers(101); right != wrong {
			t.Errorf("a right guess got %s, and a wrong one %s", right, wrong)
		}
	})
}

func TestAHiddenReviewStillStopsACallAndCannotBeUsedForOne(t *testing.T) {
	eachPrivacy(t, func(t *testing.T, f privacyFixture) {
		for _, choice := range []string{review.Approve, review.Reject} {
			// No rule wants an approval for this action, so only the review stands in the way.
			request := review.Request{Key: choice, Team: "finance", Action: &review.Action{Name: "bonus." + choice}}
			request.RunID = "run-1"
			id := f.Decide(f.fay, f.Submit(f.billing, request).ID, choice).ID

			err := failure(f.begin(f.other, gate.Request{Key: choice, Action: *request.Action, Origin: request.Origin}))
			f.Refused(err, "approval_required")
			if told := fmt.Sprintf("%#v", err); strings.Contains(told, id) || strings.Contains(told, "rejected") {
				t.Errorf("the refusal tells of the review: %s", told)
			}
			if usedBy := f.Review(id).UsedBy; usedBy != "" {
				t.Errorf("action %s used the approval", usedBy)
			}
		}
		rejected := review.Request{Action: &review.Action{Name: "bonus.reject"}}
		rejected.RunID = "run-1"
		if checked := must(f.Gate.Check(t.Context(), f.other, rejected)); checked.Verdict != gate.Ask {
			t.Errorf("the check says %s", checked.Verdict)
		}
	})
}

func TestListsReadOnPastPrivateReviews(t *testing.T) {
	eachPrivacy(t, func(t *testing.T, f privacyFixture) {
		var want []string
		for n := range 3 {
			for i := range 4 {
				f.invoice(100 + 10*n + i)
			}
			public := review.Request{Key: fmt.Sprint("public-", n), Category: "payments", Irreversibility: risk.Reversible}
			want = append(want, f.Submit(f.other, public).Key)
		}
		f.invoice(999)

		var got []string
		filter := review.Filter{Paging: store.Paging{Limit: 1}}
		for range want {
			page := must(f.Reviews.List(t.Context(), f.sam, filter))
			got = append(got, page.Items[0].Key)
			filter.Cursor = page.Next
		}
		if !slices.Equal(got, want) || filter.Cursor != "" {
			t.Errorf("the pages had %v and went on at %q, want %v", got, filter.Cursor, want)
		}
		rows := must(f.Reviews.Rows(t.Context(), f.sam, review.Filter{})).Items
		if len(rows) != 1 || rows[0].Key != want[0] || rows[0].Folded == 0 {
			t.Errorf("the fold is shown as %+v", rows)
		}

		// Whether a word is in a private title must not show, even in a Next.
		f.Submit(f.other, review.Request{Key: "bait", Title: "Nordwind"})
		words := review.Filter{State: review.AnyState, Words: "nordwind", Paging: store.Paging{Limit: 1}}
		listed := must(f.Reviews.List(t.Context(), f.sam, words))
		found := must(f.Search(t.Context(), f.sam, queue.SearchRequest{Text: "nordwind", Paging: words.Paging})).Reviews
		for _, page := range []store.Page[review.Review]{listed, found} {
			if len(page.Items) != 1 || page.Next != "" {
				t.Errorf("a search gave %d reviews, and went on at %q", len(page.Items), page.Next)
			}
		}
		found = must(f.Search(t.Context(), f.fay, queue.SearchRequest{Text: "nordwind"})).Reviews
		if len(found.Items) != 14 {
			t.Errorf("a member found %d reviews", len(found.Items))
		}
	})
}

func TestAWaitEndsWithoutContentOnceItsCallerHasLeftTheTeam(t *testing.T) {
	eachPrivacy(t, func(t *testing.T, f privacyFixture) {
		id := f.invoice(100).ID
		f.TeamMember("finn", "finance")
		f.SetTeams(f.fay)
		// The actor still has the team that it had when its request began.
		err := f.Guard.Await(t.Context(), f.fay, policy.Read, id, time.Minute, func(r store.Reader) (bool, error) {
			found, err := review.Find(r, f.Project, id)
			if err == nil && found.State == review.Pending {
				f.OK(failure(f.Reviews.Cancel(t.Context(), f.billing, id, "paid by hand")))
			}
			return found.State == review.Cancelled, err
		})
		f.Refused(err, "not_found")
		f.wantSeenBy(id, f.billing)
		if state := f.Review(id).State; state != review.Cancelled {
			t.Errorf("the wait never saw the review, which is %s", state)
		}
	})
}

func TestAnOutsidersExportHasStubsAndIsCheckedAroundThem(t *testing.T) {
	eachPrivacy(t, func(t *testing.T, f privacyFixture) {
		f.Decide(f.fay, f.invoice(100).ID, review.Reject)
		f.Submit(f.other, review.Request{Key: "public", Title: "Publish"})
		var out bytes.Buffer
		f.OK(must(f.ExportLog(t.Context(), f.sam, queue.Export{Format: queue.JSONLines}))(&out))
		export := out.String()

		var stubs int64
		for i, e := range must(f.EventsAfter(t.Context(), f.sam, 0, store.MaxLimit)) {
			if whole := f.Events("")[i]; e.Seq != whole.Seq || !bytes.Equal(e.Hash, whole.Hash) {
				t.Errorf("event %d is shown as %d, with the hash %s", whole.Seq, e.Seq, e.Hash)
			}
			if e.IsStub() {
				stubs++
			}
		}
		checked := must(checkExport([]string{export}, nil))
		if stubs != 3 || checked.Stubs != stubs || checked.Events != int64(len(f.Events(""))) {
			t.Errorf("the log has %d stubs, and the check found %+v", stubs, checked)
		}

		wantError(t, failure(checkExport([]string{strings.Replace(export, "Publish", "Shred", 2)}, nil)), "match its hash")
		inWhoseName := strings.Replace(export, `"actor":""`, `"actor":"person:fay"`, 1)
		wantError(t, failure(checkExport([]string{inWhoseName}, nil)), "no such stub")
		lastStub := f.Events("review.decided")[0].Hash.String()
		otherHash := strings.Replace(export, lastStub, strings.Repeat("0", len(lastStub)), 1)
		wantError(t, failure(checkExport([]string{otherHash}, nil)), "match its hash")
	})
}
