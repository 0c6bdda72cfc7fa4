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

	"github.com/sluice-console/sluice/queue/review"
)

func hookInput(id, tool, input string) string {
	return fmt.Sprintf(`{"hook_event_name": "PreToolUse", "session_id": "s1", "tool_use_id": %q, "cwd": "/project", "tool_name": %q, "tool_input": %s, "new_field": 1}`, id, tool, input)
}

var listFiles = hookInput("1", "Bash", `{"command": "ls"}`)

func (d desk) hook(input string, args ...string) *process {
	return against(d.T, d.URL, d.token, input, append([]string{"hook"}, args...)...)
}

// answers checks that a hook ended with status 0 and one decision on stdout, for the reason.
func (p *process) answers(decision, reason string) hookAnswer {
	p.t.Helper()
	p.endsSaying(0)
	var printed struct{ HookSpecificOutput hookAnswer }
	err := json.Unmarshal([]byte(p.stdout.String()), &printed)
	answer := printed.HookSpecificOutput
	if err != nil || answer.Event != "PreToolUse" || answer.Decision != decision || !strings.Contains(answer.Reason, reason) {
		p.t.Fatalf("want %s for %q, got %s (%v)", decision, reason, p.stdout.String(), err)
	}
	return answer
}

func TestTheHookSaysWhatThePersonDid(t *testing.T) {
	d := newDesk(t)
	whole := strings.Repeat("echo a; ", 200) + "\u202erm -rf ~"
	hook := d.hook("\ufeff" + hookInput("1", "Bash", `{"command": "`+whole+`"}`))
	asked := d.opened(1)
	if !strings.Contains(string(asked.Content.Args), whole) || !strings.HasSuffix(asked.Title, "and 1509 more characters") || asked.RunID != "s1" {
		t.Errorf("asked %q about %s", asked.Title, asked.Content.Args)
	}
	d.Decide(d.dana, asked.ID, review.Reject)
	hook.answers("deny", "rejected by dana: checked")

	hook = d.hook(listFiles)
	d.Decide(d.dana, d.opened(2).ID, review.Approve)
	hook.answers("allow", "approved by dana")
	d.hook(listFiles).answers("allow", "approved by dana")

	for i, edit := range []struct{ args, decision string }{{`{"n":7301948265510937214}`, "allow"}, {`"ls"`, "deny"}} {
		hook = d.hook(hookInput("", "Bash", `{"command": "ls"}`)) // with no ID, no approval covers a second call
		_, err := d.Reviews.Decide(t.Context(), d.dana, d.opened(3+i).ID, review.Ballot{Choice: review.Approve, Revision: 1, Args: []byte(edit.args)})
		d.OK(err)
		if updated := hook.answers(edit.decision, "dana").UpdatedInput; strings.Contains(string(updated), "7301948265510937214") != (edit.decision == "allow") {
			t.Errorf("the updated input is %s", updated)
		}
	}
}

func TestTheHookCancelsItsReviewWhenItGivesUp(t *testing.T) {
	d := newDesk(t)
	d.hook(listFiles, "--timeout", "3s").answers("deny", "within 3s")
	if state := d.opened(1).State; state != review.Cancelled {
		t.Errorf("the review is %s", state)
	}
	for i, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		hook := d.hook(hookInput(signal.String(), "Bash", `{"command": "ls"}`))
		hook.says("Waiting for a person")
		hook.signal(signal)
		if hook.answers("deny", "no approval"); d.opened(2+i).State != review.Cancelled {
			t.Errorf("after %s the review is %s", signal, d.opened(2+i).State)
		}
	}
}

func TestTheHookDeniesWhenTheServerIsNoUse(t *testing.T) {
	d := newDesk(t)
	var hooks []*process
	for fault, url := range brokenServers(t, d) {
		hooks = append(hooks, against(t, url, d.token, hookInput(fault, "Read", `{}`), "hook", "--timeout", "1s"))
	}
	for _, hook := range hooks {
		hook.answers("deny", "")
	}
}

func TestTheHookDeniesWhenItIsMisused(t *testing.T) {
	d := newDesk(t)
	d.Policy("rules: [{name: all, when: 'true', auto_approve: true}]")
	d.hook(listFiles).answers("allow", "rule all")

	against(t, d.URL, "", listFiles, "hook").answers("deny", "SLUICE_TOKEN")
	d.hook(listFiles, "--timeot", "5m").answers("deny", "--timeot")
	d.hook(listFiles, "--timeout", "soon").answers("deny", "--timeout")
	d.hook(listFiles, "claude").answers("deny", "claude")
	d.agentRuns("--url", d.URL, "hook").answers("deny", "--url")
	for input, reason := range map[string]string{
		"":                               "could not be read",
		"[]":                             "could not be read",
		"{}":                             "needs tool_name",
		`{"hook_event_name": "Stop"}`:    "only PreToolUse",
		strings.Repeat(" ", 2<<20) + "1": "larger than",
		hookInput("2", "Bash", `{"command": "ls", "command": "rm"}`): "duplicate key",
	} {
		d.hook(input).answers("deny", reason)
	}

	silent := command(t, "hook", "--url", d.URL, "--token", d.token, "--timeout", "100ms")
	_, err := silent.StdinPipe()
	d.OK(err)
	silent.start().answers("deny", "did not end")
	d.hook("", "config", "--timeot").endsSaying(80, "--timeot")
}

func TestTheStarterPolicyLetsOnlyHarmlessReadsThrough(t *testing.T) {
	d := newDesk(t)
	d.Policy(mustRun(t, "hook", "policy"))
	for _, c := range []struct{ tool, input, want string }{
		{"Read", `{"file_path": "/project/environment.go"}`, "approved costly"},
		{"Grep", `{"pattern": "x"}`, "approved costly"},
		{"Read", `{"file_path": "/project/.env.local"}`, "pending costly"},
		{"Grep", `{"pattern": "x", "path": "/home/me/.ssh"}`, "pending costly"},
		{"Read", `{"file_path": "/proc/self/environ"}`, "pending costly"},
		{"WebFetch", `{"url": "https://example.org"}`, "pending costly"},
		{"Write", `{"file_path": "/project/a", "content": ""}`, "pending costly"},
		{"Bash", `{"command": "ls"}`, "pending costly"},
		{"Bash", `{"command": "make && rm -rf build"}`, "pending irreversible"},
	} {
		call, err := parseToolCall([]byte(hookInput("1", c.tool, c.input)))
		d.OK(err)
		asked, err := d.Client(d.token).Submit(t.Context(), call.review())
		if d.OK(err); fmt.Sprint(asked.State, " ", asked.Irreversibility) != c.want {
			t.Errorf("%s %s is %s and %s, want %s", c.tool, c.input, asked.State, asked.Irreversibility, c.want)
		}
	}
}

func TestFileEditsAreShownAsDiffs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.txt"), []byte("one\ntwo\ntwo\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for input, want := range map[string]string{
		`{"file_path": "a.txt", "old_string": "one", "new_string": "1"}`:                                                        "-one\n+1\n two\n",
		`{"file_path": "a.txt", "old_string": "two\n", "new_string": "", "replace_all": true}`:                                  " one\n-two\n-two\n",
		`{"file_path": "a.txt", "old_string": "two", "new_string": "2"}`:                                                        "(an excerpt)",
		`{"file_path": "a.txt", "edits": [{"old_string": "one", "new_string": "1"}, {"old_string": "1", "new_string": "uno"}]}`: "-one\n+uno\n",
		`{"file_path": "a.txt", "content": ""}`:                                                                                 "-one\n-two\n-two\n",
		`{"file_path": "new.txt", "content": "hello\n"}`:                                                                        "(a new file)",
		`{"file_path": ".", "content": "hello\n"}`:                                                                              "cannot be shown",
	} {
		request := toolCall{Tool: "Edit", Dir: dir, Input: []byte(input)}.review()
		if shown := request.Evidence[0]; shown.Type != "diff" || !strings.Contains(shown.Content.(string), want) || request.Editable {
			t.Errorf("%s is shown as %v", input, shown)
		}
	}
}

func TestThePrintedConfigurationRunsTheHookAndBlocksWithoutIt(t *testing.T) {
	d := newDesk(t)
	d.Policy(hookPolicy)
	printing := d.agentRuns("hook", "config", "--timeout", "1m")
	printing.endsSaying(0, `"timeout": 90`)
	var settings struct {
		Hooks struct {
			PreToolUse []struct{ Hooks []struct{ Command string } }
		}
	}
	d.OK(json.Unmarshal([]byte(printing.stdout.String()), &settings))
	line := settings.Hooks.PreToolUse[0].Hooks[0].Command
	if strings.Contains(printing.stdout.String(), d.token) {
		t.Error("the settings hold the token")
	}
	run := func(line string) *process {
		p := command(t)
		p.Cmd = exec.Command("sh", "-c", line)
		p.Env, p.Stdin, p.Stdout = append(os.Environ(), "SLUICE_TOKEN="+d.token), strings.NewReader(hookInput("1", "Read", `{}`)), &p.stdout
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
	once := install(`{"n": 9007199254740993, "hooks": {"Stop": [], "PreToolUse": [{"hooks": [{"command": "lint && check"}]}]}}`, 0)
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

func TestATitleDoesNotRunTwoCommandsTogether(t *testing.T) {
	if got := (toolCall{Tool: "Bash"}).title(toolInput{Command: "echo ok\nrm -r build\n"}); got != "Bash: echo ok ↵ rm -r build" {
		t.Error(got)
	}
}
