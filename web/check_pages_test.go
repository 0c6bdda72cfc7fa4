package web_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/webtest"
)

const twoForLargeRefunds = `
rules:
  - name: large
    when: action.name == "refund" && action.args.amount > 500
    irreversibility: irreversible
    quorum: 2
`

// editableRefund submits a reversible refund, and returns its ID and the address of its decision.
func (f *fixture) editableRefund(args string) (id, decision string) {
	id = f.Submit(f.agent, review.Request{
		Key:             f.name(),
		Action:          &review.Action{Name: "refund", Args: json.RawMessage(args)},
		Irreversibility: risk.Reversible,
		Editable:        true,
	}).ID
	return id, review.Path(id) + "/decision"
}

func (f *fixture) wantState(id string, want review.State) {
	f.T.Helper()
	if got := f.Review(id).State; got != want {
		f.T.Fatalf("the review is %s, want %s", got, want)
	}
}

func TestTheCheckPageSaysWhatTheRulesMakeOfAnEdit(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		s.Policy(twoForLargeRefunds)
		dana := s.SignedIn(s.Person("dana", policy.Approver))
		id, decision := f.editableRefund(`{"amount": 90}`)
		page := dana.Get(review.Path(id))
		before := lastSeqs(f)

		dana.Post(decision, page.Filled(decision, "choice", "approve", "args", `{"amount": 80}`)).
			Want(http.StatusOK, "Can be undone", "goes ahead at once.")
		check := dana.Post(decision, page.Filled(decision, "choice", "approve", "args", `{"amount": 900}`)).
			Want(http.StatusOK, "Cannot be undone", "Rule large now treats it as irreversible", "1 of 2 approvals").
			Lacks("Can be undone", "at once")
		wantNoChange(t, f, before, "a check page")

		dana.Submit(decision, check.Filled(decision, "choice", "approve")).Want(http.StatusOK, "Your vote is in, 1 of 2")
	})
}

func TestTheCheckPageComesAgainIfAColleagueChangesItsConsequence(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		f := newFixture(s)
		s.Policy(twoForLargeRefunds)
		dana := s.SignedIn(s.Person("dana", policy.Approver))
		id, decision := f.editableRefund(`{"amount": 900}`)
		check := dana.Post(decision, dana.Get(review.Path(id)).Filled(decision, "choice", "approve")).
			Want(http.StatusOK, "1 of 2 approvals")

		s.Decide(s.Person("omar", policy.Approver), id, review.Approve)
		again := dana.Post(decision, check.Filled(decision, "choice", "approve", "note", "my words")).
			Want(http.StatusOK, "Not done yet", "goes ahead at once, and that cannot be undone", "my words")
		f.wantState(id, review.Pending)

		dana.Submit(decision, again.Filled(decision, "choice", "approve")).Want(http.StatusOK, "Approved: ")
		dana.Submit(decision, again.Filled(decision, "choice", "approve")).Want(http.StatusOK, views.NothingChanged)
	})
}

func TestOnlyVotesThatAgreeAndStandAreCounted(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		s.Policy("rules: [{name: two, when: 'true', quorum: 2}]")
		dana := s.SignedIn(s.Person("dana", policy.Approver))
		omar := s.Person("omar", policy.Approver)
		request := review.Request{Category: "previs", Irreversibility: risk.Reversible}
		request.Choices = []review.Choice{{ID: "redo"}}

		var id string
		for _, omarsChoice := range []string{"redo", review.Approve} {
			request.Key = f.name()
			id = s.Submit(f.agent, request).ID
			s.Decide(omar, id, omarsChoice)
			if omarsChoice == review.Approve {
				s.OK(s.Accounts.SetDisabled(t.Context(), f.owner, "omar", true))
			}
			decision := review.Path(id) + "/decision"
			dana.Submit(decision, dana.Get(review.Path(id)).Filled(decision, "choice", "approve")).
				Want(http.StatusOK, "Your vote is in, 1 of 2")
			for _, path := range []string{"/", review.Path(id), views.BatchPath("previs")} {
				dana.Get(path).Want(http.StatusOK, "1 of 2 approvals").Lacks("2 of 2")
			}
		}
		page := dana.Get(review.Path(id)).Want(http.StatusOK, "no longer counts")

		// Once his vote counts again, the review must not be stuck with all its votes in.
		s.OK(s.Accounts.SetDisabled(t.Context(), f.owner, "omar", false))
		dana.Submit(review.Path(id)+"/decision", page.Filled(review.Path(id)+"/decision", "choice", "approve"))
		f.wantState(id, review.Approved)
	})
}

func TestAnOutcomesCheckPageSaysWhatBecomesOfItsMoney(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		operator := s.SignedIn(s.Person("omar", policy.Operator))
		_, _, err := s.Budgets.Create(t.Context(), f.owner, budget.Request{Name: "shots", Ceiling: new(100 * money.Unit)})
		s.OK(err)
		grant, err := s.Gate.Begin(t.Context(), f.agent, gate.Request{
			Key: "k", AttemptID: "a", Action: review.Action{Name: "render"},
			Irreversibility: risk.Irreversible, Budget: "shots", Cost: new(12 * money.Unit),
		})
		s.OK(err)
		a, err := s.Gate.Report(t.Context(), f.agent, grant.ActionID, gate.Result{AttemptID: "a", Outcome: gate.Unknown})
		s.OK(err)
		s.Advance(time.Hour)

		before := lastSeqs(f)
		for page, verb := range map[string]string{
			gate.Path(a.ActionID):          "/resolve",
			review.Path(a.OutcomeReviewID): "/decision",
		} {
			shown := operator.Get(page)
			operator.Post(page+verb, shown.Filled(page+verb, "choice", gate.NotApplied, "note", "n")).
				Want(http.StatusOK, "The hold of $12.00 is released. The agent may call again.")
			operator.Post(page+verb, shown.Filled(page+verb, "choice", gate.Compensate, "note", "n", "amount", "7")).
				Want(http.StatusOK, "$7.00 is recorded as spent. The agent is asked to undo it")
		}
		wantNoChange(t, f, before, "a check page")
	})
}

func TestTheCheckPageDoesNotCallAnAnswerAnApproval(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		f := newFixture(s)
		dana := s.SignedIn(s.Person("dana", policy.Approver))
		check := func() webtest.Response {
			request := review.Request{Key: f.name(), Irreversibility: risk.Irreversible}
			request.Action = &review.Action{Name: "invoice.pay"}
			request.Choices = []review.Choice{{ID: "hold", Label: "Hold until Monday"}}
			page := review.Path(s.Submit(f.agent, request).ID)
			return dana.Post(page+"/decision", dana.Get(page).Filled(page+"/decision", "choice", "hold"))
		}
		check().Want(http.StatusOK, "is given the answer “Hold until Monday” at once").Lacks("goes ahead", "will run")
		s.Policy("rules: [{name: two, when: 'true', quorum: 2}]")
		check().Want(http.StatusOK, "1 of 2 votes for the answer").Lacks("goes ahead")
	})
}

func TestTheCheckPageDoesNotPromiseWhatTheGateWillRefuse(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		dana := s.SignedIn(s.Person("dana", policy.Approver))
		request := review.Request{Key: "k", Irreversibility: risk.Irreversible}
		request.Inputs = map[string]string{"script": "v1"}
		id := s.Submit(f.agent, request).ID
		f.do(s.Reviews.SetInput(t.Context(), f.agent, review.Input{Name: "script", Version: "v2"}))
		f.do(s.Reviews.Reopen(t.Context(), f.owner, id, review.Reopening{}))

		decision := review.Path(id) + "/decision"
		dana.Post(decision, dana.Get(review.Path(id)).Filled(decision, "choice", "approve")).
			Want(http.StatusOK, "but the gate will refuse the action").Lacks("goes ahead")
	})
}
