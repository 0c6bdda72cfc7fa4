package hook

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// session is 100 calls of an agent that mends a bug in seven rounds, commits, and pushes.
func session(w workspace) []toolCall {
	calls := []toolCall{
		w.call("TodoWrite", `{"todos": []}`), w.shell("git status"), w.shell("git log --oneline -5"), w.shell("ls -la"),
		w.call("Read", `{"file_path": "INSIDE/README.md"}`), w.call("Glob", `{"pattern": "src/**/*.go"}`),
	}
	for round := range 7 {
		file := fmt.Sprintf(`"file_path": "INSIDE/src/part%d.go"`, round)
		calls = append(calls,
			w.call("Grep", fmt.Sprintf(`{"pattern": "func Part%d", "path": "src"}`, round)),
			w.call("Read", `{`+file+`}`),
			w.shell(fmt.Sprintf("grep -rn Part%d src | head -n 20", round)),
			w.call("Read", `{"file_path": "INSIDE/src/app.go", "offset": 10}`),
			w.call("Edit", `{`+file+`, "old_string": "a", "new_string": "b"}`),
			w.call("Write", fmt.Sprintf(`{"file_path": "INSIDE/src/part%d_test.go", "content": "package app"}`, round)),
			w.shell("npm test"),
			w.call("Read", `{`+file+`}`),
			w.call("Edit", `{`+file+`, "old_string": "b", "new_string": "c"}`),
			w.shell("npm test"),
			w.shell("git diff --stat"),
			w.call("TodoWrite", `{"todos": []}`),
		)
	}
	return append(calls,
		w.shell("npm run lint"), w.shell("rm -rf dist"), w.shell("npm run build 2>&1 | tail -n 5"), w.shell("npm run lint"),
		w.shell("npm test"), w.shell("git diff"), w.shell("git add -A"), w.shell(`git commit -m "Mend the parts"`),
		w.shell("git status"), w.shell("git push origin main"),
	)
}

// timesAsked plays the session. A person approves each call that waits, and allows more of the same where they may.
func timesAsked(t *testing.T, askUnmatched bool) (titles []string) {
	s := webtest.SQLite(t)
	s.Policy(StarterPolicy)
	dana := s.Person("dana", policy.Approver)
	sluice := s.Client(s.MachineToken("agent", policy.Agent))
	decide := func(string, ...any) {
		opened := s.Events("review.opened")
		asked := s.Review(opened[len(opened)-1].Subject)
		titles = append(titles, asked.Title)
		ballot := review.Ballot{Choice: review.Approve, Revision: 1}
		switch {
		case asked.Action != "Bash":
			ballot.Allow = &review.Allow{For: duration.Duration(time.Hour), Same: []string{}}
		case strings.Contains(string(asked.Content.Facts), `"plain":true`) && len(asked.Rules) == 0:
			ballot.Allow = &review.Allow{For: duration.Duration(time.Hour), Same: []string{"command"}}
		}
		_, err := s.Reviews.Decide(t.Context(), dana, asked.ID, ballot)
		s.OK(err)
	}
	connect := func(time.Duration) (*client.Client, error) { return sluice, nil }
	screen := Screen{Agent: Claude, AskUnmatched: askUnmatched, Timeout: time.Minute, Connect: connect, Say: decide}
	calls := session(newWorkspace(t))
	if len(calls) != 100 {
		t.Fatalf("the session has %d calls", len(calls))
	}
	for i, call := range calls {
		call.ID = fmt.Sprint(i)
		event, err := exactjson.Marshal(call)
		s.OK(err)
		reply, err := screen.Reply(t.Context(), event)
		s.OK(err)
		printed, _ := exactjson.Marshal(reply)
		if allowed := strings.Contains(string(printed), `"allow"`); !allowed && (reply != nil || askUnmatched) {
			t.Errorf("%s %s got %s", call.Tool, call.Input, printed)
		}
	}
	return titles
}

func TestASessionOfAHundredCallsAsksLittle(t *testing.T) {
	t.Parallel()
	if got := timesAsked(t, false); fmt.Sprint(got) != "[Bash: rm -rf … Bash: git push …]" {
		t.Errorf("a person was asked about %q", got)
	}
	if got := timesAsked(t, true); len(got) != 9 {
		t.Errorf("with --unmatched ask, a person was asked %d times: %q", len(got), got)
	}
}
