package review_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

const orderForm = `{"fields": [
	{"name": "cover", "type": "choice", "required": true, "options": [{"id": "a", "label": "Harbour"}, {"id": "b"}]},
	{"name": "formats", "type": "choice", "multiple": true, "options": [{"id": "pdf"}, {"id": "epub"}]},
	{"name": "copies", "type": "number"},
	{"name": "signed", "type": "boolean"},
	{"name": "on", "type": "date"},
	{"name": "why", "type": "text"}]}`

func (f fixture) question(key, form string) review.Request {
	f.T.Helper()
	request := review.Request{Key: key, Title: "Which cover?"}
	f.OK(exactjson.Decode([]byte(form), &request.Question))
	return request
}

func (f fixture) answer(values string) review.Ballot {
	f.T.Helper()
	ballot := review.Ballot{Choice: review.Answer}
	f.OK(exactjson.Decode([]byte(values), &ballot.Answer))
	return ballot
}

func (f fixture) wantFault(err error, field string) {
	f.T.Helper()
	refusal, ok := problem.As(err)
	if !ok || refusal.Kind != problem.Invalid || refusal.Field != field {
		f.T.Errorf("got %v, want a fault in %s", err, field)
	}
}

func TestAnAnswerReachesTheAgentExactlyAndStaysOutOfTheLog(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		asked := f.Submit(f.agent, f.question("cover", orderForm))
		told := f.await(asked.ID)
		const values = `{"copies":12345678901234567890.10,"cover":"a","formats":["epub","pdf"],"on":"2028-02-29",` +
			`"signed":false,"why":" <b>calm</b>\r\n"}`
		f.OK(f.cast(f.dana, asked.ID, f.answer(values)))
		if state := <-told; state != review.Answered {
			t.Fatalf("the agent was told %q", state)
		}
		got, err := exactjson.Marshal(f.Review(asked.ID).Document("", time.Time{}).Decision.Answer)
		f.OK(err)
		if string(got) != values {
			t.Errorf("the answer is %s", got)
		}

		f.OK(f.cast(f.dana, asked.ID, f.answer(values)))
		f.Refused(f.cast(f.dana, asked.ID, f.answer(`{"cover":"b"}`)), "already_decided")
		f.Refused(f.cast(f.Person("omar", policy.Approver), asked.ID, f.answer(values)), "already_decided")

		log, err := json.Marshal(f.Events(""))
		f.OK(err)
		if !strings.Contains(string(log), "Which cover?") {
			t.Fatal("the log cannot be searched this way")
		}
		for _, erasable := range []string{"Harbour", "calm", "12345678901234567890"} {
			if strings.Contains(string(log), erasable) {
				t.Errorf("the log holds %q", erasable)
			}
		}
	})
}

func TestAWrongAnswerNamesItsFieldAndChangesNothing(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		asked := f.Submit(f.agent, f.question("cover", orderForm))
		before := len(f.Events(""))
		for values, field := range map[string]string{
			`{}`:                                    "cover",
			`{"cover":null}`:                        "cover",
			`{"cover":"c"}`:                         "cover",
			`{"cover":["a"]}`:                       "cover",
			`{"cover":"a","colour":"red"}`:          "colour",
			`{"cover":"a","formats":"pdf"}`:         "formats",
			`{"cover":"a","formats":["pdf","pdf"]}`: "formats",
			`{"cover":"a","formats":[null]}`:        "formats",
			`{"cover":"a","copies":"12"}`:           "copies",
			`{"cover":"a","signed":"yes"}`:          "signed",
			`{"cover":"a","on":"2027-02-29"}`:       "on",
			`{"cover":"a","on":20270101}`:           "on",
			`{"cover":"a","why":5}`:                 "why",
			`{"cover":"a","copies":1` + strings.Repeat("0", 100) + `}`:  "copies",
			`{"cover":"a","why":"` + strings.Repeat("x", 10_001) + `"}`: "why",
		} {
			f.wantFault(f.cast(f.dana, asked.ID, f.answer(values)), "answer."+field)
		}
		f.wantFault(f.cast(f.dana, asked.ID, approval(1)), "choice")
		declineWithValues := f.answer(`{"cover":"a"}`)
		declineWithValues.Choice = review.Reject
		f.wantFault(f.cast(f.dana, asked.ID, declineWithValues), "answer")
		if after := len(f.Events("")); after != before {
			t.Errorf("refused answers added %d events", after-before)
		}

		f.Refused(f.cast(f.agent, asked.ID, f.answer(`{"cover":"a"}`)), "forbidden")
		f.OK(f.cast(f.dana, asked.ID, review.Ballot{Choice: review.Reject}))
		f.wantState(asked.ID, review.Rejected)
	})
}

func TestAMalformedQuestionNamesItsField(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		var many []string
		for i := range review.MaxFields + 1 {
			many = append(many, fmt.Sprintf(`{"name":"f%d","type":"text"}`, i))
		}
		for fields, field := range map[string]string{
			``:                             "",
			strings.Join(many, ","):        "",
			`{"type":"text"}`:              "[0].name",
			`{"name":"a","type":"colour"}`: "[0].type",
			`{"name":"a","type":"choice"}`: "[0].options",
			`{"name":"a","type":"text"},{"name":"a","type":"date"}`:           "[1].name",
			`{"name":"a","type":"text","multiple":true}`:                      "[0].multiple",
			`{"name":"a","type":"text","options":[{"id":"x"}]}`:               "[0].options",
			`{"name":"a","type":"choice","options":[{"id":"x"},{"id":"x"}]}`:  "[0].options[1].id",
			`{"name":"a","type":"choice","options":[{"id":"x","file":"no"}]}`: "[0].options[0].file",
		} {
			f.wantFault(f.trySubmit(f.agent, f.question("bad", `{"fields":[`+fields+`]}`)), "question.fields"+field)
		}
		withAction := f.question("bad", orderForm)
		withAction.Action = action("print", `{}`)
		f.wantFault(f.trySubmit(f.agent, withAction), "action")
		if opened := f.Events("review."); len(opened) > 0 {
			t.Errorf("refused questions left %d events", len(opened))
		}
	})
}

func TestAKeyNamesOneQuestion(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		asked := f.Submit(f.agent, f.question("cover", orderForm))
		if again := f.Submit(f.agent, f.question("cover", orderForm)); again.ID != asked.ID {
			t.Error("a repeat made another question")
		}
		f.Refused(f.trySubmit(f.agent, f.question("cover", strings.Replace(orderForm, "Harbour", "Sea", 1))), "key_reused")
		f.Refused(f.trySubmit(f.agent, review.Request{Key: "cover", Title: asked.Title}), "key_reused")
		f.Submit(f.agent, previs("shot"))
		f.Refused(f.trySubmit(f.agent, f.question("shot", orderForm)), "key_reused")
	})
}

func TestNoRuleAnswersAQuestionAndNoAnswerPassesTheGate(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.Policy(`rules:
  - {name: all, when: "true", auto_approve: true}
  - {name: two, when: category == "rights", quorum: 2}
  - {name: never, when: category == "secrets", deny: true}`)
		request := f.question("cover", orderForm)
		request.Irreversibility = risk.Reversible
		f.wantState(f.Submit(f.agent, request).ID, review.Pending)

		request.Key, request.Category = "secret", "secrets"
		f.Refused(f.trySubmit(f.agent, request), "denied_by_rule")

		request.Key, request.Category = "rights", "rights"
		asked := f.Submit(f.agent, request)
		f.OK(f.cast(f.dana, asked.ID, f.answer(`{"cover":"a"}`)))
		f.wantState(asked.ID, review.Answered)
		f.Refused(f.tryGate(gate.Request{Key: "print", Action: *action("print", `{}`), ReviewID: asked.ID}),
			"approval_required")
	})
}

func TestAQuestionIsLoadAndEndsAsAnApprovalDoes(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		request := f.question("expires", orderForm)
		request.Due = within(time.Hour)
		expiring := f.Submit(f.agent, request)
		request.Key, request.RunID, request.Due = "in-run", "run-1", review.Due{}
		inRun := f.Submit(f.agent, request)
		status, err := f.Pressure.Status(t.Context(), f.agent)
		f.OK(err)
		if status.Pending != 2 {
			t.Errorf("the load counts %d pending", status.Pending)
		}

		f.Advance(time.Hour)
		f.Refused(f.cast(f.dana, expiring.ID, f.answer(`{"cover":"a"}`)), "expired")
		f.OK(errorOf(f.Reviews.Reopen(t.Context(), f.agent, expiring.ID, review.Reopening{})))
		f.OK(f.cast(f.dana, expiring.ID, f.answer(`{"cover":"a"}`)))
		f.Refused(errorOf(f.Reviews.Reopen(t.Context(), f.agent, expiring.ID, review.Reopening{})), "forbidden")

		f.OK(errorOf(f.Reviews.CancelRun(t.Context(), f.agent, "run-1", "")))
		f.wantState(inRun.ID, review.Cancelled)
	})
}

func TestErasingAQuestionTakesItsAnswerAndThePicturesThatOnlyItNames(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		var files []string
		for _, content := range []string{"own", "shared"} {
			file, _, err := f.Reviews.StoreFile(t.Context(), f.agent, content, []byte(content))
			f.OK(err)
			files = append(files, file.ID)
		}
		const form = `{"fields":[{"name":"cover","type":"choice","options":[{"id":"a","file":%q},{"id":"b","file":%q}]}]}`
		asked := f.Submit(f.agent, f.question("cover", fmt.Sprintf(form, files[0], files[1])))
		f.Submit(f.agent, f.question("other", fmt.Sprintf(form, files[1], "")))
		f.OK(f.cast(f.dana, asked.ID, f.answer(`{"cover":"a"}`)))

		erased, err := f.Erase(t.Context(), f.Person("root", policy.Admin), asked.ID, "asked to")
		f.OK(err)
		if !erased.Erased || erased.Answer != nil || erased.Content.Question != nil {
			t.Errorf("after erasing: %+v", erased)
		}
		_, _, err = f.Reviews.ReadFile(t.Context(), f.agent, files[0])
		f.Refused(err, "not_found")
		_, _, err = f.Reviews.ReadFile(t.Context(), f.agent, files[1])
		f.OK(err)
	})
}
