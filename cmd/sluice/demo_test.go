package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/web/webtest"
)

// demoCommand prepares a demo on a free port.
func demoCommand(t *testing.T) *process {
	t.Helper()
	testenv.Slow(t, "it runs the demo")
	return command(t, "serve", "--demo", "--listen", "127.0.0.1:0")
}

func TestTheDemoGoesOnWhenYouDecide(t *testing.T) {
	t.Parallel()
	scratch := t.TempDir()
	demo := demoCommand(t)
	demo.Dir = scratch
	demo.Env = append(demo.Env, "TMPDIR="+scratch, "SLUICE_DATABASE=postgres://never-opened.invalid/")
	link := demo.start().says(`(http\S+/enter/\w+)`)
	url, _, _ := strings.Cut(link, "/enter/")
	b := webtest.NewBrowser(t, url)
	b.Open(link)

	takeTheTour(t, b, demo)
	b.Follow("Hide")
	b.Open("/settings")
	if strings.Contains(b.Text("tbody"), "Invited") {
		t.Error("the demo's people look as if they had not joined")
	}

	openWhenListed(b, "Render the final cut of episode 4")
	b.Follow("Approve")
	demo.says("Rendered. Next I will ask to publish it")
	demo.says("2 shots may have been charged")
	openWhenListed(b, "Publish episode 4")
	b.Inspect("demo-queue")
	b.Open("/incidents")
	b.Follow("Renders of the trailer")
	b.Inspect("demo-incident")

	// One approval with an allowance answers for every run of the tests.
	openWhenListed(b, "pytest")
	b.Click("summary", "Allow more like this")
	b.Click("label", "Exactly this again")
	b.Follow("Approve")
	demo.says(`(?s)(approved under \w+'s allowance.*){2}wants to use Edit`)

	// Previs is drawn only as fast as it is looked at.
	openWhenListed(b, "previs reviews")
	if drawn, _ := strconv.Atoi(b.Eval(`document.querySelectorAll(".candidate").length`)); drawn >= 24 {
		t.Errorf("previs ran ahead of its reviewers, with all %d shots drawn", drawn)
	}
	b.Inspect("demo-batch")
	waves := strings.Count(demo.stderr.String(), "drawing more previs")
	b.Fill("[name=rest]", "approve")
	b.Loads(func() { b.Click("#record", "Approve") })
	demo.says(`(?s)(drawing more previs.*){` + strconv.Itoa(waves+1) + `}`)

	if code := demo.signal(syscall.SIGINT); code != 0 || strings.Contains(demo.stderr.String(), "stopped:") {
		t.Errorf("exit status %d\n%s", code, demo.stderr.String())
	}
	for _, payment := range []string{"paid 8.00 for order 880", "paid 24.00 for order 881"} {
		if times := strings.Count(demo.stderr.String(), payment); times != 1 {
			t.Errorf("the shop %s %d times", payment, times)
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("the demo left %v behind", left)
	}
}

// takeTheTour does what each stop asks for.
func takeTheTour(t *testing.T, b *webtest.Browser, demo *process) {
	t.Helper()
	demo.says("I leave order 880 to a person")
	demo.says("the model says: Apologise")
	demo.says("nobody has approved the call yet") // So the approval must reach a later call than the first.
	b.Follow("Start the tour")
	b.Sees(".review", "large-refunds")
	b.Sees("#team-tabs [aria-current]", "support")
	b.Inspect("demo-tour")
	if strings.Contains(demo.stderr.String(), "paid 24.00") {
		t.Error("the shop paid before anybody had approved")
	}
	b.Follow("Approve")
	demo.says("the shop has refunded 24.00")

	b.Follow("Next: The gateway")
	b.Sees("main", "$0.01")   // The model's call is charged.
	b.Sees("main", "$168.00") // Of 200, 24 are spent and 8 are held.
	b.Follow("Back")
	b.Sees(".review", "large-refunds") // A stop keeps its page when its work is done.
	b.Follow("Next: The gateway")

	b.Follow("Next: An outage")
	b.Sees("main", "the shop is down")
	b.Click("[name=choice][value=applied]", "")
	b.Fill("form[action*='/resolve'] [name=note]", "It is in the shop's records")
	b.Follow("Record the outcome")

	b.Follow("Next: The evidence")
	b.Sees("main", "It is in the shop's records")
	b.Follow("Next: Your own agent")
	b.Sees("main", "SLUICE_URL")
}

// untilListed loads a page again and again until it holds the text.
func untilListed(b *webtest.Browser, path, text string) {
	const script = `new Promise(go => setTimeout(go, 200))
		.then(() => fetch(%q)).then(r => r.text()).then(page => page.includes(%q))`
	b.Until(fmt.Sprintf(script, path, text))
}

func openWhenListed(b *webtest.Browser, title string) {
	untilListed(b, "/", title)
	b.Open("/")
	b.Follow(title)
}
