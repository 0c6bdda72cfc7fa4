package web_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/web/webtest"
)

// This file makes a private team's work, with a marker in every private field. privacy_test.go looks for the markers.
// When a review or an action gains a field that holds somebody's words, plant a marker in it here.

const privateTeams = `
teams: {finance: {private: true}, managers: {}, support: {}}
rules:
  - {name: invoices, when: action.name == "invoice.pay", team: finance, escalate: [{after: 1h, team: managers}]}
  - {name: fees, when: action.name == "invoice.pay" && "fee" in action.args, auto_approve: true}
  - {name: large, when: category == "large", quorum: 2}
`

// All the work is in one run and on one trace, so that every page that gathers work meets it.
var privateOrigin = trace.Origin{RunID: "month-end", TraceID: "4bf92f3577b34da6a3ce929d0e0e4736"}

// privateFixture is a site that holds a private team's work.
type privateFixture struct {
	*webtest.Site
	billing policy.Actor // the agent that asks
	fay     policy.Actor // an approver, operator and budget owner in finance

	// markers are the texts that no outsider may find. An operator may find those of inDoubt.
	markers, inDoubt []string
	// private and public have the IDs that can fill a route's parameter, by the word that comes before it in the path.
	private, public map[string][]string
	// unknown has the IDs that operators may see.
	unknown []string
}

func newPrivateFixture(s *webtest.Site) *privateFixture {
	s.Policy(privateTeams)
	s.TeamMember("finn", "finance")
	return &privateFixture{
		Site:    s,
		billing: s.Agent("billing"),
		fay:     s.TeamMember("fay", "finance", policy.Approver, policy.Operator, policy.BudgetOwner),
		private: map[string][]string{},
		public:  map[string][]string{"runs": {privateOrigin.RunID}, "teams": {"finance"}},
	}
}

// mark returns a new marker, which names its field. It is one word, so that no encoding or escaping changes it.
func (f *privateFixture) mark(field string) string {
	marker := fmt.Sprintf("hush%d%s", len(f.markers), field)
	f.markers = append(f.markers, marker)
	return marker
}

func (f *privateFixture) markedJSON(field string) json.RawMessage {
	return fmt.Appendf(nil, `{"text": %q}`, f.mark(field))
}

func (f *privateFixture) do(_ any, err error) {
	f.T.Helper()
	f.OK(err)
}

func (f *privateFixture) plant() {
	for _, request := range []budget.Request{{Name: "shared"}, {Name: "payroll", Team: "finance"}} {
		request.Ceiling = new(100 * money.Unit)
		_, _, err := f.Budgets.Create(f.T.Context(), f.fay, request)
		f.OK(err)
		f.public["budgets"] = append(f.public["budgets"], request.Name)
	}
	f.plantReviews()
	f.plantQuestionAndRounds()
	f.plantAllowance()
	f.plantActions()
	f.plantBudgetQuestions()

	// A public review of the same run, whose page says what that run did before.
	public := review.Request{Key: "public", Title: "Publish the report", Action: &review.Action{Name: "publish"}}
	public.Origin = privateOrigin
	f.public["reviews"] = append(f.public["reviews"], f.Submit(f.billing, public).ID)

	incidents, err := f.Incidents.List(f.T.Context(), f.fay, incident.Filter{}, store.Paging{})
	f.OK(err)
	for _, i := range incidents.Items {
		f.public["incidents"] = append(f.public["incidents"], i.ID)
	}
}

func (f *privateFixture) file() string {
	file, _, err := f.Reviews.StoreFile(f.T.Context(), f.billing, f.mark("filename")+".txt", []byte(f.mark("file")))
	f.OK(err)
	f.private["files"] = append(f.private["files"], file.ID)
	return file.ID
}

// invoice asks for the approval of a payment. Every title has the word Nordwind, for a search to look for.
func (f *privateFixture) invoice(key string, changes ...func(*review.Request)) review.Detail {
	f.T.Helper()
	request := review.Request{
		Key:             key,
		Title:           "Pay Nordwind " + f.mark("title"),
		Summary:         f.mark("summary"),
		Category:        "invoices",
		Irreversibility: risk.Reversible,
		Origin:          privateOrigin,
	}
	for _, change := range changes {
		change(&request)
	}
	if request.Action == nil && request.Question == nil {
		request.Action = &review.Action{Name: "invoice.pay", Args: f.markedJSON("args")}
	}
	asked := f.Submit(f.billing, request)
	f.markers = append(f.markers, strings.TrimPrefix(asked.Digest, "sha256:"))
	f.private["reviews"] = append(f.private["reviews"], asked.ID)
	return asked
}

func (f *privateFixture) vote(id string, ballot review.Ballot) review.Detail {
	f.T.Helper()
	ballot.Revision = f.Review(id).Revision
	ballot.Note = f.mark("note")
	decided, err := f.Reviews.Decide(f.T.Context(), f.fay, id, ballot)
	f.OK(err)
	return decided
}

func (f *privateFixture) plantReviews() {
	ctx := f.T.Context()
	pending := f.invoice("pending", func(r *review.Request) {
		r.Category = "large"
		r.Irreversibility = risk.Irreversible
		r.Timeout = duration.Duration(10 * time.Minute)
		r.Metadata = f.markedJSON("metadata")
		r.Facts = f.markedJSON("facts")
		r.Choices = []review.Choice{{ID: "later", Label: f.mark("choice")}}
		r.Evidence = []review.Evidence{
			review.NewEvidence(f.mark("label"), review.Text, f.mark("evidence")),
			review.NewEvidence("", review.Upload, f.file()),
		}
	})
	f.vote(pending.ID, review.Ballot{Choice: review.Approve})
	f.do(f.Reviews.Comment(ctx, f.fay, pending.ID, f.mark("comment")))
	f.do(f.Reviews.Escalate(ctx, f.fay, pending.ID, review.Escalation{Note: f.mark("escalation")}))

	// These three fold into one row. The first has been rejected and reopened.
	reopened := f.vote(f.invoice("fold-1").ID, review.Ballot{Choice: review.Reject})
	f.do(f.Reviews.Reopen(ctx, f.fay, reopened.ID, review.Reopening{Note: f.mark("reopening")}))
	f.invoice("fold-2")
	f.invoice("fold-3")
	f.do(f.Reviews.Cancel(ctx, f.billing, f.invoice("cancelled").ID, f.mark("cancellation")))
}

func (f *privateFixture) plantQuestionAndRounds() {
	question := f.invoice("question", func(r *review.Request) {
		r.Team = "finance"
		options := []review.FieldOption{{ID: "a", Label: f.mark("option"), File: f.file()}, {ID: "b"}}
		r.Question = &review.Form{Fields: []review.Field{
			{Name: "account", Label: f.mark("field"), Type: review.TextField},
			{Name: "scan", Type: review.ChoiceField, Options: options},
		}}
	})
	answer := review.Values{"account": fmt.Appendf(nil, "%q", f.mark("answer"))}
	f.vote(question.ID, review.Ballot{Choice: review.Answer, Answer: answer})

	first := f.invoice("round-1", func(r *review.Request) { r.Revisable = true })
	f.vote(first.ID, review.Ballot{Choice: review.RequestChanges})
	f.invoice("round-2", func(r *review.Request) {
		r.Supersedes = first.ID
		// No rule gives this action to finance, so the review is private only as a later round.
		r.Action = &review.Action{Name: "invoice.split", Args: f.markedJSON("args")}
	})
}

func (f *privateFixture) plantAllowance() {
	allow := &review.Allow{For: duration.Duration(time.Hour)}
	inOwnRun := func(r *review.Request) { r.RunID = "allowed" }
	approved := f.vote(f.invoice("allowed", inOwnRun).ID, review.Ballot{Choice: review.Approve, Allow: allow})
	f.private["allowances"] = append(f.private["allowances"], approved.GaveAllowance)
	f.public["runs"] = append(f.public["runs"], "allowed")
}

// pay takes a payment through the gate, and reports its outcome unless that is gate.Running.
func (f *privateFixture) pay(call gate.Request, outcome gate.State) gate.Detail {
	f.T.Helper()
	call.AttemptID = "a"
	call.Budget = "shared"
	call.Cost = new(10 * money.Unit)
	call.Vendor = "bank"
	call.Origin = privateOrigin
	grant, err := f.Gate.Begin(f.T.Context(), f.billing, call)
	f.OK(err)
	f.private["actions"] = append(f.private["actions"], grant.ActionID)
	if outcome == gate.Running {
		return grant.Detail
	}
	evidence, err := json.Marshal([]review.Evidence{
		review.NewEvidence("", review.Text, f.mark("evidence")),
		review.NewEvidence("", review.Upload, f.file()),
	})
	f.OK(err)
	detail, err := f.Gate.Report(f.T.Context(), f.billing, grant.ActionID, gate.Result{
		AttemptID: "a",
		Outcome:   outcome,
		Result:    f.markedJSON("result"),
		RemoteID:  f.mark("remote"),
		Evidence:  evidence,
		Outputs:   []gate.Output{{Label: f.mark("output"), URL: "https://example.org/" + f.mark("url")}},
	})
	f.OK(err)
	return detail
}

func (f *privateFixture) plantActions() {
	edit := review.Ballot{Choice: review.Approve, Args: f.markedJSON("edit")}
	approved := f.vote(f.invoice("paid", func(r *review.Request) { r.Editable = true }).ID, edit)
	f.pay(gate.Request{Key: "paid", Action: review.Action{Name: "invoice.pay", Args: edit.Args}, ReviewID: approved.ID},
		gate.Succeeded)

	f.pay(f.approvedFee("running"), gate.Running)

	settled := f.pay(f.approvedFee("settled"), gate.Unknown)
	finding := gate.Discovery{Applied: true, Note: f.mark("finding"), Result: f.markedJSON("found")}
	f.do(f.Gate.RecordFinding(f.T.Context(), f.fay, settled.ActionID, finding))
	f.private["reviews"] = append(f.private["reviews"], settled.OutcomeReviewID)

	call := f.approvedFee("unknown")
	from := len(f.markers)
	a := f.pay(call, gate.Unknown)
	f.private["reviews"] = append(f.private["reviews"], a.OutcomeReviewID)
	f.unknown = []string{a.ActionID, a.OutcomeReviewID, f.private["files"][len(f.private["files"])-1]}
	for i, marker := range f.markers {
		if i >= from || strings.Contains(string(a.Arguments), marker) || strings.HasSuffix(a.Digest, marker) {
			f.inDoubt = append(f.inDoubt, marker)
		}
	}
}

// approvedFee is a payment that a rule has approved.
func (f *privateFixture) approvedFee(key string) gate.Request {
	args := fmt.Appendf(nil, `{"fee": %q}`, f.mark("args"))
	call := gate.Request{Key: key, Action: review.Action{Name: "invoice.pay", Args: args}}
	call.ReviewID = f.invoice(key, func(r *review.Request) {
		r.Action = &call.Action
	}).ID
	return call
}

func (f *privateFixture) plantBudgetQuestions() {
	ctx := f.T.Context()
	// Owners of any team get this escalation, with the work that was done under the budget.
	tooDear := gate.Request{Key: "too-dear", Action: review.Action{Name: "render"}, Budget: "shared"}
	tooDear.Cost = new(99 * money.Unit)
	tooDear.Origin = privateOrigin
	_, err := f.Gate.Begin(ctx, f.billing, tooDear)
	f.Refused(err, "budget_exhausted")
	escalations, err := f.Budgets.Waiting(ctx, f.fay, "shared", 1)
	f.OK(err)
	f.public["reviews"] = append(f.public["reviews"], escalations.Items[0].ID)

	for _, key := range []string{"granted", "waiting"} {
		request := budget.TopUpRequest{Key: key, Amount: money.Unit, Reason: f.mark("reason")}
		receipt, err := f.Budgets.TopUp(ctx, f.billing, "payroll", request)
		f.OK(err)
		f.private["reviews"] = append(f.private["reviews"], receipt.ReviewID)
		if key == "granted" {
			f.vote(receipt.ReviewID, review.Ballot{Choice: budget.AddBudget, Amount: &request.Amount})
		}
	}
}
