package main

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-console/sluice/web/webtest"
)

func TestTheDemoGoesOnWhenYouDecide(t *testing.T) {
	t.Parallel()
	scratch := t.TempDir()
	demo := command(t, "serve", "--demo", "--listen", "127.0.0.1:0")
	demo.Dir, demo.Env = scratch, append(demo.Env, "TMPDIR="+scratch, "SLUICE_DATABASE=postgres://never-opened.invalid/")
	link := demo.start().says(`(http\S+/enter/\w+)`)
	b := webtest.NewBrowser(t, link[:strings.Index(link, "/enter/")])
	b.Open(link)

	openWhenListed(b, "Render the final cut of episode 4")
	b.Follow("Approve")
	demo.says("Rendered. Next I will ask to publish it")
	openWhenListed(b, "Publish episode 4")
	b.Inspect("demo")

	// Previs is drawn only as fast as it is looked at.
	openWhenListed(b, "previs reviews")
	if drawn, _ := strconv.Atoi(b.Eval(`document.querySelectorAll(".candidate").length`)); drawn >= 24 {
		t.Errorf("previs ran ahead of its reviewers, with all %d shots drawn", drawn)
	}
	b.Inspect("demo-batch")
	waves := strings.Count(demo.stderr.String(), "drawing more previs")
	b.Fill("[name=rest]", "approve")
	b.Follow("Record the decisions")
	demo.says(`(?s)(drawing more previs.*){` + strconv.Itoa(waves+1) + `}`)

	if code := demo.signal(syscall.SIGINT); code != 0 || strings.Contains(demo.stderr.String(), "stopped:") {
		t.Errorf("exit status %d\n%s", code, demo.stderr.String())
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("the demo left %v behind", left)
	}
}

// openWhenListed opens a row of the queue, loading the list again until the row is there.
func openWhenListed(b *webtest.Browser, title string) {
	b.Until(`fetch("/").then(r => r.text()).then(page => page.includes(` + strconv.Quote(title) + `))`)
	b.Open("/")
	b.Follow(title)
}
