package mcp_test

import (
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAModelAsksAQuestionAndRevisesAProposal(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	a := connect(t, s, s.MachineToken("agent", policy.Agent))
	dana := s.Person("dana", policy.Approver)

	a.call("request_approval", `{"key": "q", "title": "t", "question": {"fields": [{"name": "n", "type": "sum"}]}}`,
		`"field":"question.fields[0].type"`)
	id := a.call("request_approval",
		`{"key": "q", "title": "t", "question": {"fields": [{"name": "n", "type": "number"}]}}`).Field("id")
	answer := review.Ballot{Choice: review.Answer, Answer: review.Values{"n": []byte("7301948265510937214")}}
	_, err := s.Reviews.Decide(t.Context(), dana, id, answer)
	s.OK(err)
	a.call("wait_for_review", `{"id": "`+id+`"}`,
		`"approved":false`, `"answer":{"n":7301948265510937214}`, "are in decision.answer")

	first := a.call("request_approval", `{"key": "v1", "title": "One", "revisable": true}`).Field("id")
	s.Decide(dana, first, review.RequestChanges)
	a.call("wait_for_review", `{"id": "`+first+`"}`, `"approved":false`, "this id as supersedes")
	second := a.call("request_approval", `{"key": "v2", "title": "Two", "supersedes": "`+first+`"}`).Field("id")
	s.Decide(dana, second, review.Approve)
	a.call("wait_for_review", `{"id": "`+first+`"}`, `"approved":false`, `"superseded_by":"`+second+`"`)
	a.call("wait_for_review", `{"id": "`+second+`"}`, `"approved":true`, `"round":2`)
}
