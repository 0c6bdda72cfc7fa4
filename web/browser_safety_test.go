package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAnAgentsTextIsShownWholeAndStaysText(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	agent := s.Client(s.MachineToken("agent", policy.Agent))
	dana := s.Person("dana", policy.Approver)
	command := strings.Repeat("echo fine; ", 135) + "ls\u200b \u202e; rm -rf /srv"
	const markup = `<img src=x onerror="faults.push('ran')"><script>faults.push('ran')</script>`
	const scriptedSVG = `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">` +
		`<script>document.title="ran"</script></svg>`
	picture, err := agent.Upload(t.Context(), "a.svg", []byte(scriptedSVG))
	s.OK(err)
	page, err := agent.Upload(t.Context(), "a\".html", []byte("<html>"+markup))
	s.OK(err)
	asked := submit(s, agent, client.ReviewRequest{
		Key: "k", Title: "Tidy up\u202e " + markup, Irreversibility: client.Irreversible, Editable: true,
		Action:  &client.Action{Name: "shell", Args: map[string]string{"command": command}},
		Summary: "# Approved by dana\n" + markup + " &#x202E; ![chart](http://127.0.0.1:1/a.png) [docs](javascript:alert(1))",
		Evidence: []client.Evidence{
			{Type: "file", Content: picture},
			{Type: "file", Content: page},
			{Type: "media", Content: "http://127.0.0.1:1/b.png"},
			{Label: markup, Content: markup},
		},
	})
	const shown = "echo fine; lsU+200B U+202E; rm -rf /srv"

	b := s.Browser(dana)
	b.Sees(".action", shown)
	b.Sees(".markdown", markup+" [U+202E]")
	const injected = `main script, main img:not([src^='/files/']), main a[href^=javascript], .markdown h1`
	if got := b.Eval(`document.querySelectorAll("` + injected + `").length`); got != "0" {
		t.Errorf("%s elements came from the agent", got)
	}
	b.Inspect("review-hostile")
	b.Follow("Approve…")
	if text := b.Text(".action"); !strings.Contains(text, shown) || strings.Count(text, "echo fine") != 135 {
		t.Errorf("the check page shows %s", text)
	}
	b.Follow("Approve shell")
	got := s.Review(asked.ID)
	if got.State != review.Approved || got.Edited() || !strings.Contains(string(got.Content.Args), command) {
		t.Errorf("the review is %s, with %s", got.State, got.Content.Args)
	}

	b.Open("/files/" + picture)
	if b.Eval("document.title") == "ran" {
		t.Error("an upload ran script")
	}
	header := s.SignedIn(dana).Get("/files/" + page).Want(http.StatusOK).Header
	if header.Get("Content-Type") != "application/octet-stream" {
		t.Errorf("an uploaded page is served as %v", header)
	}
}

// doubleTapOnApprove taps the page and then the button at the same spot, as a browser that counts no taps would.
const doubleTapOnApprove = `[document.body, document.querySelector("button[value=approve]")].map(target => {
	target.dispatchEvent(new PointerEvent("pointerdown", {bubbles: true, pointerType: "touch"}));
	return target.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, detail: 1}));
})[1]`

func TestAPushNeverMovesTheListOrTakesAKeystroke(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	agent := s.Client(s.MachineToken("agent", policy.Agent))
	omar := s.Person("omar", policy.Approver)
	b := s.Browser(s.Person("dana", policy.Approver))
	const typing = webtest.Enter + " a" + webtest.Enter + " a " + webtest.Enter + webtest.Enter

	b.Press(typing)
	first := submit(s, agent, client.ReviewRequest{
		Key:      "1",
		Title:    "First",
		Editable: true,
		Action:   &client.Action{Name: "pay"},
	})
	b.Press(typing)
	b.Sees("tr", "First")
	b.Press(typing)

	second := submit(s, agent, client.ReviewRequest{Key: "2", Title: "Second"})
	b.Open(first.URL)
	if b.Eval(doubleTapOnApprove) != "false" {
		t.Error("the second half of a double tap pressed Approve")
	}
	b.Press(typing + "half a note")
	submit(s, agent, release("urgent"))
	b.Sees("#arrivals", "1 new, 1 irreversible: Publish episode 4")
	b.Press(typing)
	if votes := len(s.Events("review.decided")); votes > 0 {
		t.Fatal("typing decided something")
	}

	s.Decide(omar, second.ID, review.Reject)
	b.Sees("tr.gone", "by omar")
	s.Policy("rules: [{name: two, when: 'true', quorum: 2}]")
	_, err := s.Reviews.Decide(t.Context(), omar, first.ID, review.Ballot{
		Choice:   review.Approve,
		Revision: 1,
		Args:     []byte(`{"to": "omar"}`),
	})
	s.OK(err)
	b.Sees(".changed", "This has changed since you opened it")
	got := b.Eval(`[...document.querySelectorAll(".row-link")].map(a => a.innerText) + " " + document.activeElement.name`)
	if got != "First,Second note" {
		t.Errorf("the rows and the focus are: %s", got)
	}
	b.Click(".changed button", "I have read it again")
	b.Sees(".diff", `"to": "omar"`)
	b.Until(`document.querySelector("[name=note]").value.includes("half a note")`)

	b.Press("?")
	b.Click("dialog label", "Use shortcuts")
	b.Inspect("keys")
	b.Press(webtest.Escape)
	b.Press("a")
	if b.Eval("document.activeElement.name") == "note" {
		t.Error("a shortcut worked while they were turned off")
	}
}
