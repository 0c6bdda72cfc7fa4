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

	untilListed(b, "/", "Render the final cut of episode 4")
	b.Follow("Start the tour")
	b.Sees(".review h2", "Render the final cut of episode 4")
	b.Sees("#team-tabs [aria-current]", "finance")
	b.Inspect("demo-tour")
	b.Follow("Approve")
	demo.says("Rendered. Next I will ask to publish it")
	untilListed(b, "/experiments", "Fail")
	untilListed(b, "/incidents", "Renders of the trailer")
	for _, title := range []string{"Publish episode 4", "inv-1042/pay", "out of budget", "previs reviews"} {
		untilListed(b, "/", title)
	}
	approveTheHeldRefund(t, b, demo)
	headings := []string{
		"Which cover", "previs reviews", "pytest", "out of budget", "Renders of the trailer", "Experiments", "Settings",
	}
	for _, heading := range headings {
		b.Follow("Next:")
		b.Sees("h1, .review h2", heading)
	}
	b.Follow("Hide")
	b.Follow("People")
	if strings.Contains(b.Text("tbody"), "Invited") {
		t.Error("the demo's people look as if they had not joined")
	}
	b.Open("/?tab=decided&q=render+final")
	b.Sees(".review", "At the gate: Succeeded")
	openWhenListed(b, "Publish episode 4")
	b.Inspect("demo-queue")
	b.Open("/incidents")
	b.Loads(func() { b.Click("main a[href^='/incidents/']", "") })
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
	if paid := strings.Count(demo.stderr.String(), "paid 24.00 for order 881"); paid != 1 {
		t.Errorf("the shop paid the refund %d times", paid)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("the demo left %v behind", left)
	}
}

// approveTheHeldRefund goes to the tour's next stop, where a plain HTTP client waits behind the gateway.
func approveTheHeldRefund(t *testing.T, b *webtest.Browser, demo *process) {
	t.Helper()
	demo.says("the model says: Apologise")
	demo.says("nobody has approved the call yet") // So the approval must reach a later call than the first.
	b.Follow("Next:")
	b.Sees(".review h2", "refund.issue at shop")
	b.Inspect("demo-gateway")
	if strings.Contains(demo.stderr.String(), "paid 24.00") {
		t.Error("the shop paid before anybody had approved")
	}
	b.Follow("Approve")
	demo.says("the shop has refunded 24.00, as refund-1")

	for budget, spent := range map[string]string{"models": "$0.01", "refunds": "$24.00"} {
		b.Open("/budgets/" + budget)
		b.Sees("main", spent)
	}
	b.Open("/upstreams")
	b.Sees("#upstream-shop", "got an answer")
	b.Sees("#upstream-model", "got an answer")
	b.Inspect("demo-upstreams")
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
