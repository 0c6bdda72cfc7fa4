package web_test

import (
	"net/http"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// openQuestion asks for a cover and a price, with labels that would do harm if they were taken for markup.
func (f *fixture) openQuestion() (id string) {
	options := []review.FieldOption{{ID: "a", Label: "<img src=x>"}, {ID: "b", Label: "gnp.\u202eexe"}}
	form := review.Form{Fields: []review.Field{
		{Name: "choice", Label: "<i>Cover</i>", Type: review.ChoiceField, Required: true, Options: options},
		{Name: "revision", Label: "<u>Price</u>", Type: review.NumberField, Required: true},
	}}
	return f.Submit(f.agent, review.Request{Key: "cover", Question: &form}).ID
}

func TestAQuestionsPageShowsEveryMistakeAndKeepsItsLabelsText(t *testing.T) {
	f := newFixture(webtest.SQLite(t))
	id := f.openQuestion()
	path, decision := review.Path(id), review.Path(id)+"/decision"
	markup := []string{"<img src=x", "<i>", "<u>", "\u202e"}
	f.SignedIn(f.Person("vera", policy.Viewer)).Get(path).
		Want(http.StatusOK, "&lt;u&gt;Price", `question" disabled`).Lacks("Send the answer")

	dana := f.SignedIn(f.Person("dana", policy.Approver))
	page := dana.Get(path).Want(http.StatusOK, "&lt;img src=x&gt;", "U+202E").Lacks(markup...)
	dana.Post(decision, page.Filled(decision, "choice", "answer", "answer-1", "1,5")).
		Want(http.StatusUnprocessableEntity, "Cover&lt;/i&gt;” is required", "” must be a number", `value="1,5"`).
		Lacks(markup...)
	f.wantState(id, review.Pending)

	answer := page.Filled(decision, "choice", "answer", "answer-0", "a", "answer-1", " 1.50 ")
	dana.Submit(decision, answer)
	dana.Submit(decision, answer).Want(http.StatusOK, "Nothing was changed")
	answer.Set("answer-1", "2")
	dana.Post(decision, answer).Want(http.StatusConflict, "already answered by dana")
	dana.Get(path).Want(http.StatusOK, "The answer", "1.50").Lacks(markup...)
}

func TestTheAPINamesTheFieldOfAWrongQuestionOrAnswer(t *testing.T) {
	f := newFixture(webtest.SQLite(t))
	agent := newAsker(f.Site)
	for question, field := range map[string]string{
		`{}`:                       "question.fields",
		`[]`:                       "question",
		`{"fields": [{"nam": 1}]}`: "question.fields[0].nam",
	} {
		agent.Post("/api/v1/reviews", `{"key": "k", "title": "t", "question": `+question+`}`).
			Want(http.StatusUnprocessableEntity, `"field":"`+field+`"`)
	}

	dana := f.WithToken(f.PersonalToken(f.Person("dana", policy.Approver)))
	id := f.openQuestion()
	decision := "/api/v1" + review.Path(id) + "/decision"
	for answer, field := range map[string]string{
		`null`:                                "answer.choice",
		`"a"`:                                 "answer",
		`{"choice": "a", "choice": "b"}`:      "answer.choice",
		`{"choice": "a", "revision": "1.50"}`: "answer.revision",
	} {
		dana.Post(decision, `{"choice": "answer", "answer": `+answer+`}`).
			Want(http.StatusUnprocessableEntity, `"field":"`+field+`"`)
	}
	dana.Post(decision, `{"choice": "answer", "answer": {"choice": "a", "revision": 1e400}}`).
		Want(http.StatusOK, `"answer":{"choice":"a","revision":1e400}`)
	agent.Get("/api/v1/reviews?state=answered&kind=question").Want(http.StatusOK, id, "1e400")
}
