package web_test

import (
	"bytes"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"path/filepath"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/webtest"
)

const (
	statementPage    = "/outcomes/statement"
	statementConfirm = "/outcomes/statement/confirm"
)

// lostPayments makes calls of 100.00 to acme whose outcomes are all unknown, and returns their IDs.
func (f *fixture) lostPayments(keys ...string) (ids []string) {
	f.do(f.Budgets.Create(f.T.Context(), f.owner, budget.Request{Name: "pay", Ceiling: new(1000 * money.Unit)}))
	for _, key := range keys {
		call := gate.Request{Key: key, Action: review.Action{Name: key}, Vendor: "acme", Budget: "pay"}
		call.Cost = new(100 * money.Unit)
		grant, err := f.Gate.Begin(f.T.Context(), f.agent, call)
		f.OK(err)
		ids = append(ids, grant.ActionID)
	}
	f.Advance(2 * time.Minute)
	return ids
}

func (f *fixture) wantSpent(want string) {
	f.T.Helper()
	b, err := f.Budgets.Get(f.T.Context(), f.owner, "pay")
	f.OK(err)
	if b.Spent.String() != want {
		f.T.Fatalf("%s is spent, want %s", b.Spent, want)
	}
}

// uploadStatement sends a form with a file and one other field.
func (f *fixture) uploadStatement(sender *webtest.Caller, path, file, field, value string) webtest.Response {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("file", "january.csv")
	f.OK(err)
	f.do(io.WriteString(part, file))
	f.OK(form.WriteField(field, value))
	f.OK(form.Close())
	sender.Header.Set("Content-Type", form.FormDataContentType())
	defer sender.Header.Del("Content-Type")
	return sender.Post(path, body.Bytes())
}

func TestAPersonChoosesAStatementsColumnsOnce(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		f := newFixture(s)
		f.lostPayments("k1", "k2")
		omar := s.SignedIn(s.Person("omar", policy.Operator))
		const header = "Invoice;Status;Amount paid;Quoted\n"
		asked := f.uploadStatement(omar, statementPage, header+"k1;Sent out;250,00;1,00", "vendor", "acme").
			Want(http.StatusBadRequest, "Choose the columns", "Amount paid · 250,00")

		chosen := asked.Filled(statementPage, "key_column", "Invoice", "meaning-Sent+out", gate.Applied)
		unread := omar.Post(statementPage, chosen).Want(http.StatusOK, "No amount was read", "settles nothing")
		preview := omar.Post(statementPage, unread.Filled(statementConfirm, "amount_column", "Amount paid")).
			Want(http.StatusOK, "$250.00", "Settle 1 outcome")

		omar.Post(statementConfirm, preview.Filled(statementConfirm, "amount_column", "Quoted")).
			Want(http.StatusOK, views.NothingChanged, "check this new preview first", "$1.00")
		omar.Post(statementConfirm, preview.Filled(statementConfirm, "note", "")).
			Want(http.StatusUnprocessableEntity, "“Name of this statement” is required", "$250.00", "How the file is read")
		f.wantSpent("0.00")
		omar.Submit(statementConfirm, preview.Filled(statementConfirm)).
			Want(http.StatusOK, "Settled 1 of 1. The columns are remembered for acme.")
		f.wantSpent("250.00")

		f.uploadStatement(omar, statementPage, header+"k2;SENT OUT;75,00;1,00", "vendor", "acme").
			Want(http.StatusOK, "choices from last time", "$75.00", "Settle 1 outcome")
	})
}

func TestAStatementThatDiffersFromTheBooksIsCorrectedOnItsPreview(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		ids := f.lostPayments("twice", "dearer")
		settle := func(id string) {
			f.do(f.Gate.RecordFinding(t.Context(), f.owner, id, gate.Discovery{Applied: true, RemoteID: "tx1"}))
		}
		settle(ids[0])
		omar := s.SignedIn(s.Person("omar", policy.Operator))
		const file = "key,status,amount,id\ntwice,paid,100,tx2\ndearer,paid,130,tx1"
		preview := f.uploadStatement(omar, statementPage, file, "vendor", "acme").
			Want(http.StatusOK, "Settle 1 outcome and raise the alert for 1 second payment").
			Lacks("Already settled the same way")

		settle(ids[1]) // A colleague is quicker.
		again := omar.Post(statementConfirm, preview.Filled(statementConfirm)).
			Want(http.StatusOK, "Settled 0 of 1", "Second payment, alert raised", "Record $30.00 more")
		f.wantSpent("200.00")

		correction := again.Filled(statementConfirm, "correct", "1")
		omar.Post(statementConfirm, correction).Want(http.StatusOK, "Corrected dearer.", "Record $100.00 more")
		omar.Post(statementConfirm, correction).Want(http.StatusOK, views.NothingChanged)
		f.wantSpent("230.00")
		omar.Get("/incidents").Want(http.StatusOK, "second payment")
	})
}

func TestAPreviewSaysBeforeTheClickThatARefundWaitsForAnOwner(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		id := f.lostPayments("k1")[0]
		f.do(f.Gate.RecordFinding(t.Context(), f.owner, id, gate.Discovery{Applied: true}))
		preview := func(person *webtest.Caller) webtest.Response {
			return f.uploadStatement(person, statementPage, "key,status,amount\nk1,paid,70", "vendor", "acme")
		}
		const asks = "Ask an owner to refund $30.00"
		owner, omar := s.SignedIn(f.owner), s.SignedIn(s.Person("omar", policy.Operator))
		s.Policy("budgets: {top_up_limit: 29}")
		preview(owner).Want(http.StatusOK, asks)
		s.Policy("budgets: {top_up_limit: 30}")
		preview(owner).Want(http.StatusOK, "Correct it to $70.00")

		form := preview(omar).Want(http.StatusOK, asks).Filled(statementConfirm, "correct", "0")
		omar.Post(statementConfirm, form).Want(http.StatusOK, "It is in the queue", "See the request")
		waiting, err := f.Budgets.Waiting(t.Context(), f.owner, "pay", 1)
		f.OK(err)
		page := review.Path(waiting.Items[0].ID)
		form = owner.Get(page).Want(http.StatusOK, "Record the refund").Lacks("Switch approach").
			Filled(page+"/decision", "choice", budget.AddBudget, "amount", "30")
		owner.Submit(page+"/decision", form).Want(http.StatusOK, "Granted $30.00")
		owner.Get(page).Want(http.StatusOK, "recorded a refund of $30.00").Lacks("added $30.00")
		wantReadable(t, omar.Get(gate.Path(id)), "$70.00 spent from")
		preview(omar).Want(http.StatusOK, "Already settled the same way: 1 action")
	})
}

func TestTheAPITakesAndRemembersAMapping(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		f.lostPayments("k1")
		api := s.WithToken(s.PersonalToken(f.owner))
		const (
			path    = "/api/v1/statements/preview?vendor=acme"
			file    = "Reference;Status;Amount paid\nk1;Paid;250,00"
			mapping = `{"amount": "Amount paid"}`
		)
		api.Post(path, file).Want(http.StatusOK, `"findings":[]`, `"key":"Reference"`, `"heading":"Amount paid"`)
		api.Post(path+"&mapping="+url.QueryEscape(`{"amonut": "x"}`), file).Want(http.StatusUnprocessableEntity, "amonut")
		api.Post(path+"&mapping="+url.QueryEscape(mapping), file).Want(http.StatusOK, `"cost":"250.00"`)
		var preview struct {
			Findings, Left []map[string]any
			Mapping        json.RawMessage
		}
		mapped := f.uploadStatement(api, path, file, "mapping", mapping).Want(http.StatusOK)
		s.OK(json.Unmarshal([]byte(mapped.Body), &preview))
		api.Post("/api/v1/statements", map[string]any{"note": "n", "findings": preview.Findings}).Want(http.StatusOK)
		api.Post("/api/v1/statements/mappings", map[string]any{"vendor": "acme", "mapping": preview.Mapping}).
			Want(http.StatusOK)
		f.wantSpent("250.00")

		dearer := api.Post(path, "Reference;Status;Amount paid\nk1;Paid;260,00").
			Want(http.StatusOK, `"remembered":"used"`, `"agreed":0`, `"difference":"10.00"`)
		s.OK(json.Unmarshal([]byte(dearer.Body), &preview))
		preview.Left[0]["correction"] = "10.00"
		answer := api.Post("/api/v1/statements", map[string]any{"note": "n", "findings": preview.Left}).Want(http.StatusOK)
		if code := answer.Field("items.0.code"); code != "" {
			t.Errorf("the correction is refused with %s", code)
		}
		f.wantSpent("260.00")
	})
}

func TestTheQuestionOfColumnsReadsWellOnEveryScreen(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	f.lostPayments("paid")
	file, err := filepath.Abs("../queue/gate/testdata/statements/paypal.csv")
	f.OK(err)
	b := f.Browser(f.owner)
	b.Open(statementPage + "?vendor=acme")
	b.Attach("[name=file]", file)
	b.FollowByKeys("Preview")
	b.Sees("[role=alert]", "no column named key")
	b.Inspect("statement-columns")
}
