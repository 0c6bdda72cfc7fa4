package web_test

import (
	"net/http"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/webtest"
)

// controlsOf gives the name of each argument's control, by its label.
func controlsOf(args string) map[string]string {
	controls := map[string]string{}
	arguments, _ := views.Arguments([]byte(args))
	for _, argument := range arguments {
		controls[argument.Name] = argument.Control
	}
	return controls
}

func TestAnArgumentsFieldChangesThatValueAlone(t *testing.T) {
	f := newFixture(webtest.SQLite(t))
	dana := f.SignedIn(f.Person("dana", policy.Approver))
	const args = `{"amount":1.0,"to":["a","b"],"text":"x\r\ny","hidden":"\u202e","none":null,"rush":true}`
	control := controlsOf(args)
	if len(control) != 5 {
		t.Fatalf("the fields are %v", control)
	}
	id, decision := f.editableRefund(args)
	page := dana.Get(review.Path(id)).Want(http.StatusOK, "some are only here")
	approve := func(typed ...string) webtest.Response {
		return dana.Post(decision, page.Filled(decision, append(typed, "choice", "approve")...))
	}

	approve(control["amount"], "ten", control["to › 0"], "kept").
		Want(http.StatusUnprocessableEntity, "“amount” must be a number", `value="ten"`, `value="kept"`)
	approve(control["amount"], "2", "args", `{"amount":3}`).Want(http.StatusUnprocessableEntity, "both here and in")
	approve(control["amount"], "2", "args", `{"amount":1.0,"extra":7}`).Want(http.StatusOK, "extra", "Your changes")
	f.wantState(id, review.Pending)

	check := approve(control["text"], "x\r\ny\r\nz", control["to › 1"], "", control["rush"], "false").Want(http.StatusOK)
	dana.Submit(decision, check.Filled(decision, "choice", "approve"))
	const want = `{"amount":1.0,"to":["a",""],"text":"x\r\ny\r\nz","hidden":"\u202e","none":null,"rush":false}`
	if got := string(f.Review(id).Content.Args); got != want {
		t.Errorf("it is approved with %s", got)
	}
}

func TestAStaleFieldDoesNotUndoAColleaguesEdit(t *testing.T) {
	f := newFixture(webtest.SQLite(t))
	f.Policy("rules: [{name: two, when: 'true', quorum: 2}]")
	dana := f.SignedIn(f.Person("dana", policy.Approver))
	const args = `{"amount":900,"to":"a"}`
	id, decision := f.editableRefund(args)
	page := dana.Get(review.Path(id))
	edit := review.Ballot{Choice: review.Approve, Revision: 1, Args: []byte(`{"amount":90,"to":"a"}`)}
	f.do(f.Reviews.Decide(t.Context(), f.owner, id, edit))

	typed := page.Filled(decision, "choice", "approve", "revision", "2", controlsOf(args)["to"], "b")
	again := dana.Post(decision, typed).Want(http.StatusConflict, "what you had typed", "to: b").Lacks("amount: 900")
	dana.Submit(decision, again.Filled(decision, "choice", "approve"))
	if got := f.Review(id); got.State != review.Approved || string(got.Content.Args) != string(edit.Args) {
		t.Errorf("it is %s, with %s", got.State, got.Content.Args)
	}
}
