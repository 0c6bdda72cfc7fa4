package main

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/web/webtest"
)

func TestTheDemosAgentsUseAnswersAndRevise(t *testing.T) {
	t.Parallel()
	demo := demoCommand(t)
	demo.Env = append(demo.Env, "TMPDIR="+t.TempDir())
	server, secret, _ := strings.Cut(demo.start().says(`(http\S+/enter/\w+)`), "/enter/")
	you := webtest.NewCaller(t, server, "")
	you.Get("/enter/" + secret)
	// pending waits for the review whose title or key has the words, and returns its path.
	pending := func(words string) string {
		form := regexp.MustCompile(`action="(/reviews/[\w-]+)/decision`)
		for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
			if found := form.FindStringSubmatch(you.Get("/?q=" + url.QueryEscape(words)).Body); found != nil {
				return found[1]
			}
		}
		t.Fatalf("nothing with %q is ever pending", words)
		return ""
	}
	decide := func(words string, typed ...string) {
		path := pending(words)
		you.Submit(path+"/decision", you.Get(path).Filled(path+"/decision", typed...))
	}

	decide("ep004/cover", "choice", "answer", "answer-0", "C", "answer-1", "All aboard")
	demo.says(`episode 4 gets cover C, with the line "All aboard"`)

	decide("ep004/music/1", "choice", "request_changes", "note", "Too dear")
	you.Get(pending("ep004/music/2")).Want(http.StatusOK, "Too dear", "-years: 5", "+years: 2")

	decide("out of budget", "choice", "reduce_scope", "note", "Type it in")
	you.Get(pending("inv-1043/type-in")).Want(http.StatusOK, "to the team finance")
	decide("inv-1043/type-in", "choice", "answer", "answer-0", "96.40", "answer-1", "true")
	demo.says("invoice 1043 is paid")

	decide("POST /v1/refunds", "choice", "reject", "note", "Send another poster")
	demo.says("there is no refund: .*Send another poster")
	if strings.Contains(demo.stderr.String(), "for order 881") {
		t.Error("the shop paid a refund that was rejected")
	}
}
