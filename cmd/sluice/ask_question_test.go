package main

import (
	"os"
	"path/filepath"
	"testing"
)

func (f siteFixture) danaReviews(token string, args ...string) *process {
	return against(f.T, f.URL, token, "", append([]string{"review"}, args...)...)
}

func TestAScriptAsksAQuestionAndAPersonAnswersFromTheTerminal(t *testing.T) {
	f := newSiteFixture(t)
	token := f.PersonalToken(f.dana)
	folder := t.TempDir()
	question := filepath.Join(folder, "question.json")
	f.OK(os.WriteFile(filepath.Join(folder, "a.svg"), []byte("<svg/>"), 0o600))
	f.OK(os.WriteFile(question, []byte(`{"fields": [
		{"name": "covers", "type": "choice", "multiple": true, "required": true,
			"options": [{"id": "a", "label": "Harbour", "file": "a.svg"}, {"id": "b"}]},
		{"name": "price", "type": "number"}, {"name": "code", "type": "text"}]}`), 0o600))
	f.agentRuns("ask", "--title", "Which?", "--question", question, "--", "true").endsSaying(1, "approves nothing")

	ask := f.agentRuns("ask", "--title", "Which?", "--question", question)
	id := f.opened(1).ID
	f.danaReviews(token, "show", id).endsSaying(0, "covers (choice, multiple, required)", "a: Harbour (its file")
	f.danaReviews(token, "answer", id, "covers=a", "price=ten").endsSaying(1, "answer.price must be a number")
	f.danaReviews(token, "answer", id, "covers=b", "covers=a", "price=12.50", "code=007,8").endsSaying(0, "answered")
	ask.endsSaying(0, `{"code":"007,8","covers":["b","a"],"price":12.50}`, "answered by dana")

	ask = f.agentRuns("ask", "--title", "Which?", "--question", question)
	f.danaReviews(token, "reject", f.opened(2).ID).endsSaying(0)
	ask.endsSaying(1, "not answered")
}

func TestAScriptRevisesACommandThatWasSentBack(t *testing.T) {
	f := newSiteFixture(t)
	token := f.PersonalToken(f.dana)
	runs := newRunCounter(t)
	ask := f.agentRuns(runs.ask("true", "--revisable")...)
	first := f.opened(1).ID
	f.danaReviews(token, "request-changes", first, "--note", "say when").endsSaying(0)
	ask.endsSaying(1, "sent back by dana: say when", "--supersedes "+first)
	runs.want(t, 0)

	ask = f.agentRuns(runs.ask("date", "--supersedes", first)...)
	second := f.opened(2).ID
	f.danaReviews(token, "show", second).endsSaying(0, "2, replacing "+first)
	f.danaReviews(token, "approve", second).endsSaying(0)
	ask.endsSaying(0)
	runs.want(t, 1)
}
