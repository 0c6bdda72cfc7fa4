package web_test

import (
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// longEnding makes a name too long for one line of a phone, with nowhere to break.
var longEnding = strings.Repeat("_unbroken", 6)

// windows are a small phone, a tablet and a laptop, as width and height.
var windows = [][2]int64{{360, 740}, {1024, 768}, {1440, 900}}

func TestDecidingALongReview(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	f.nameEnding = longEnding
	id := f.Submit(f.agent, review.Request{
		Key:             strings.Repeat("k", 200),
		Summary:         strings.Repeat("One more thing to read.\n\n", 40),
		Irreversibility: risk.Costly,
		Action:          &review.Action{Name: f.name()},
	}).ID
	b := f.Browser(f.Person("dana", policy.Admin))
	b.Open(review.Path(id))
	for _, window := range windows {
		b.Resize(window[0], window[1])
		b.Eval("scrollTo(0, 0)")
		if !b.CanPress(".decide [value=approve]") || !b.CanPress(".decide [value=reject]") {
			t.Errorf("the decision buttons are out of view at %v", window)
		}
	}
	b.FitsEveryWidth("long-review")

	// Pressing the mouse takes the focus from the note, and the hint goes. The button must still be under the mouse.
	const places = `[...document.querySelectorAll(".decide button")].map((e) => [e.offsetLeft, e.offsetTop]).join(" ")`
	for _, window := range windows {
		b.Resize(window[0], window[1])
		b.Press("a")
		b.Sees("#armed-hint", "Ctrl+Enter: Approve")
		before := b.Eval(places)
		b.Eval("document.activeElement.blur()")
		if after := b.Eval(places); after != before {
			t.Errorf("at %v the buttons moved from %s to %s", window, before, after)
		}
	}

	b.Press("r")
	b.Loads(b.PressCtrlEnter)
	b.Sees(".decide .error", "required")
	b.Sees("#armed-hint", "Ctrl+Enter: Reject")
	b.Press("Too long")
	b.Loads(b.PressCtrlEnter)
	if state := f.Review(id).State; state != review.Rejected {
		t.Errorf("the review is %s", state)
	}
}

func TestMovingAndTypingInTheGridChangesNothingElse(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	for range 30 {
		f.pendingReview()
	}
	b := f.Browser(f.owner)
	b.Resize(1024, 768) // two candidates abreast
	b.Open("/batch?category=previs")
	const marks = `[...document.querySelectorAll(".candidate :checked")].map((e) => e.value).filter(Boolean).join()`
	const place = `[...document.querySelectorAll(".candidate")].indexOf(document.activeElement.closest(".candidate"))`

	b.Press("jrk")
	for _, step := range []struct{ name, key, place string }{
		{"Down", webtest.Down, "2"},
		{"Down", webtest.Down, "4"},
		{"Up", webtest.Up, "2"},
		{"Up", webtest.Up, "0"},
		{"Left", webtest.Left, "0"},
	} {
		b.Press(step.key)
		if got, at := b.Eval(marks), b.Eval(place); got != "reject" || at != step.place {
			t.Errorf("after %s the marks are %q and the focus is on candidate %s, want %s", step.name, got, at, step.place)
		}
	}
	b.Press(" ")
	if got := b.Eval(marks); got != "approve" {
		t.Errorf("after Left and Space the marks are %q", got)
	}

	// On a link, Ctrl+Enter is the browser's way to open a new tab.
	const pressesRecord = `(() => {
		let pressed = false;
		document.getElementById("record").onclick = () => !(pressed = true);
		const key = new KeyboardEvent("keydown", {key: "Enter", ctrlKey: true, bubbles: true});
		document.querySelector(".candidate a").dispatchEvent(key);
		return pressed;
	})()`
	if b.Eval(pressesRecord) == "true" {
		t.Error("Ctrl+Enter on a candidate's link records the marks")
	}

	for _, window := range windows {
		b.Resize(window[0], window[1])
		b.Eval(`(scrollTo(0, 200), document.querySelector(".batch-bar [name=note]").focus())`)
		b.Press("dark")
		if top := b.Eval("scrollY"); top != "200" || !b.CanPress("#record") {
			t.Errorf("at %v typing the note scrolled from 200 to %s, or the button is out of view", window, top)
		}
	}
}
