package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-console/sluice/internal/hook"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/review"
)

func hookInput(id, tool, input string) string {
	const format = `{"hook_event_name": "PreToolUse", "session_id": "s1", "tool_use_id": %q, "cwd": "/project", ` +
		`"tool_name": %q, "tool_input": %s, "new_field": 1}`
	return fmt.Sprintf(format, id, tool, input)
}

var listFiles = hookInput("1", "Bash", `{"command": "ls"}`)

func (f siteFixture) hook(input string, args ...string) *process {
	return against(f.T, f.URL, f.token, input, append([]string{"hook"}, args...)...)
}

// answers checks that a hook ended with status 0 and one decision on stdout, for the reason.
func (p *process) answers(decision, reason string) hook.Answer {
	p.t.Helper()
	p.endsSaying(0)
	var printed struct{ HookSpecificOutput hook.Answer }
	err := json.Unmarshal([]byte(p.stdout.String()), &printed)
	answer := printed.HookSpecificOutput
	asExpected := answer.Event == "PreToolUse" && answer.Decision == decision && strings.Contains(answer.Reason, reason)
	if err != nil || !asExpected {
		p.t.Fatalf("want %s for %q, got %s (%v)", decision, reason, p.stdout.String(), err)
	}
	return answer
}

func TestTheHookSaysWhatThePersonDid(t *testing.T) {
	f := newSiteFixture(t)
	whole := strings.Repeat("echo a; ", 200) + "\u202erm -rf ~"
	p := f.hook("\ufeff" + hookInput("1", "Bash", `{"command": "`+whole+`"}`))
	asked := f.opened(1)
	shownWhole := strings.Contains(string(asked.Content.Args), whole)
	if !shownWhole || asked.Title != "Bash: echo …; …" || asked.RunID != "s1" {
		t.Errorf("asked %q about %s", asked.Title, asked.Content.Args)
	}
	f.Decide(f.dana, asked.ID, review.Reject)
	p.answers("deny", "rejected by dana: checked")

	p = f.hook(listFiles)
	f.Decide(f.dana, f.opened(2).ID, review.Approve)
	p.answers("allow", "approved by dana")
	f.hook(listFiles).answers("allow", "approved by dana")

	for i, edit := range []struct{ args, decision string }{{`{"n":7301948265510937214}`, "allow"}, {`"ls"`, "deny"}} {
		p = f.hook(hookInput("", "Bash", `{"command": "ls"}`)) // with no ID, no approval covers a second call
		ballot := review.Ballot{Choice: review.Approve, Revision: 1, Args: []byte(edit.args)}
		_, err := f.Reviews.Decide(t.Context(), f.dana, f.opened(3+i).ID, ballot)
		f.OK(err)
		updated := p.answers(edit.decision, "dana").UpdatedInput
		if strings.Contains(string(updated), "7301948265510937214") != (edit.decision == "allow") {
			t.Errorf("the updated input is %s", updated)
		}
	}
}

func TestTheHookCancelsItsReviewWhenItGivesUp(t *testing.T) {
	testenv.Slow(t, "it waits for a timeout")
	f := newSiteFixture(t)
	f.hook(listFiles, "--timeout", "3s").answers("deny", "within 3s")
	if state := f.opened(1).State; state != review.Cancelled {
		t.Errorf("the review is %s", state)
	}
	for i, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		p := f.hook(hookInput(signal.String(), "Bash", `{"command": "ls"}`))
		p.says("Waiting for a person")
		p.signal(signal)
		p.answers("deny", "no approval: the hook was stopped")
		if f.opened(2+i).State != review.Cancelled {
			t.Errorf("after %s the review is %s", signal, f.opened(2+i).State)
		}
	}
}

func TestTheHookDeniesWhenTheServerIsNoUse(t *testing.T) {
	testenv.Slow(t, "it waits for timeouts")
	f := newSiteFixture(t)
	var hooks []*process
	for fault, url := range brokenServers(t, f) {
		hooks = append(hooks, against(t, url, f.token, hookInput(fault, "Read", `{}`), "hook", "--timeout", "1s"))
	}
	for _, p := range hooks {
		p.answers("deny", "")
	}
}

func TestTheHookDeniesWhenItIsMisused(t *testing.T) {
	f := newSiteFixture(t)
	f.Policy("rules: [{name: all, when: 'true', auto_approve: true}]")
	f.hook(listFiles).answers("allow", "rule all")

	against(t, f.URL, "", listFiles, "hook").answers("deny", "SLUICE_TOKEN")
	f.hook(listFiles, "--timeot", "5m").answers("deny", "--timeot")
	f.hook(listFiles, "--timeout", "soon").answers("deny", "--timeout")
	f.hook(listFiles, "claude").answers("deny", "claude")
	f.agentRuns("--url", f.URL, "hook").answers("deny", "--url")
	for input, reason := range map[string]string{
		"":                               "could not be read",
		"[]":                             "could not be read",
		"{}":                             "needs tool_name",
		`{"hook_event_name": "Stop"}`:    "only PreToolUse",
		strings.Repeat(" ", 2<<20) + "1": "larger than",
		hookInput("2", "Bash", `{"command": "ls", "command": "rm"}`): "duplicate key",
	} {
		f.hook(input).answers("deny", reason)
	}

	silent := command(t, "hook", "--url", f.URL, "--token", f.token, "--timeout", "100ms")
	_, err := silent.StdinPipe()
	f.OK(err)
	silent.start().answers("deny", "did not end")
	f.hook("", "config", "--timeot").endsSaying(80, "--timeot")
}

func TestThePrintedConfigurationRunsTheHookAndBlocksWithoutIt(t *testing.T) {
	f := newSiteFixture(t)
	f.Policy(mustRun(t, "hook", "policy"))
	printing := f.agentRuns("hook", "config", "--timeout", "1m")
	printing.endsSaying(0, `"timeout": 90`)
	var settings struct {
		Hooks struct {
			PreToolUse []struct{ Hooks []struct{ Command string } }
		}
	}
	f.OK(json.Unmarshal([]byte(printing.stdout.String()), &settings))
	line := settings.Hooks.PreToolUse[0].Hooks[0].Command
	if strings.Contains(printing.stdout.String(), f.token) {
		t.Error("the settings hold the token")
	}
	run := func(line string) *process {
		p := command(t)
		p.Cmd = exec.Command("sh", "-c", line)
		p.Env = append(os.Environ(), "SLUICE_TOKEN="+f.token)
		p.Stdin = strings.NewReader(hookInput("1", "Read", `{"file_path": "/project/a.go"}`))
		p.Stdout = &p.stdout
		return p.start()
	}
	run(line).answers("allow", "read-only-tools")
	run(strings.Replace(line, "sluice hook", "uninstalled hook", 1)).endsSaying(2)
}

func TestPuttingTheHookInASettingsFileLosesNothing(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "settings.json")
	install := func(before string, code int) string {
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		command(t, "hook", "config", "--into", path).start().endsSaying(code)
		after, _ := os.ReadFile(path)
		return string(after)
	}
	const others = `{"n": 9007199254740993,
		"hooks": {"Stop": [], "PreToolUse": [{"hooks": [{"command": "lint && check"}]}]}}`
	once := install(others, 0)
	for _, kept := range []string{"9007199254740993", `"Stop"`, "lint && check", " hook --url "} {
		if strings.Count(once, kept) != 1 {
			t.Errorf("%s is not there once:\n%s", kept, once)
		}
	}
	if twice := install(once, 0); twice != once {
		t.Errorf("a second run made:\n%s", twice)
	}
	for _, odd := range []string{`{"a": 1, // why`, `[]`, `{"hooks": {"PreToolUse": {}}}`, `{"a": 1, "a": 2}`} {
		if after := install(odd, 1); after != odd {
			t.Errorf("%s became %s", odd, after)
		}
	}
}
