package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/hook"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

var (
	removeBuild = hookInput("1", "Bash", `{"command": "rm -rf build"}`)
	runTests    = hookInput("2", "Bash", `{"command": "npm test"}`)
	readSource  = hookInput("3", "Read", `{"file_path": "/project/a.go"}`)
)

func (p *process) hasNoOpinion() {
	p.t.Helper()
	p.endsSaying(0)
	if printed := p.stdout.String(); printed != "" {
		p.t.Fatalf("the hook printed %s", printed)
	}
}

// prints checks that a hook ended with status 0 and one JSON value, with texts in it once it is made compact.
func (p *process) prints(texts ...string) {
	p.t.Helper()
	p.endsSaying(0)
	compact, err := json.Marshal(json.RawMessage(p.stdout.String()))
	for _, text := range texts {
		if err != nil || !strings.Contains(string(compact), text) {
			p.t.Fatalf("the hook printed %s, without %s (%v)", compact, text, err)
		}
	}
}

func TestTheHookAnswersEachAgentInItsOwnForm(t *testing.T) {
	f := newSiteFixture(t)
	f.Policy(hook.StarterPolicy)
	const cursor = `{"hook_event_name": "preToolUse", "conversation_id": "s1", "cwd": "", "workspace_roots": ["/project"],
		"tool_name": "Shell", "tool_input": {"command": "rm -rf build"}}`
	asked := 0
	for _, c := range []struct{ agent, event, form string }{
		{"claude", hookInput("", "Bash", `{"command": "rm -rf build"}`), `"PreToolUse","permissionDecision":%q`},
		{"gemini", `{"hook_event_name": "BeforeTool", "session_id": "s1", "cwd": "/project",
			"tool_name": "run_shell_command", "tool_input": {"command": "rm -rf build"}}`, `{"decision":%q`},
		{"copilot", `{"sessionId": "s1", "cwd": "/project", "toolName": "bash",
			"toolArgs": "{\"command\": \"rm -rf build\"}"}`, `{"permissionDecision":%q`},
		{"cursor", cursor, `"permission":%q`},
		{"claude", cursor, `"permission":%q`},
	} {
		for choice, decision := range map[string]string{review.Approve: "allow", review.Reject: "deny"} {
			p := f.hook(c.event, "--agent", c.agent)
			asked++
			opened := f.opened(asked)
			if opened.RunID != "s1" || opened.Editable || string(opened.Content.Args) == "" {
				t.Errorf("%s asked %+v", c.agent, opened)
			}
			f.Decide(f.dana, opened.ID, choice)
			p.prints(fmt.Sprintf(c.form, decision), "by dana")
		}
	}
	p := f.hook(removeBuild, "--agent", "codex")
	f.Decide(f.dana, f.opened(asked+1).ID, review.Approve)
	p.hasNoOpinion() // That is how Codex is told to go on.
}

func TestACallThatNoRuleMatchesIsLeftAloneUnlessTheHookIsToldToAsk(t *testing.T) {
	f := newSiteFixture(t)
	f.Policy(hook.StarterPolicy)
	before := len(f.Events(""))
	f.hook(runTests, "--agent", "claude").hasNoOpinion()
	if len(f.Events("")) != before {
		t.Error("something was written")
	}
	p := f.hook(runTests, "--agent", "claude", "--unmatched", "ask")
	f.Decide(f.dana, f.opened(1).ID, review.Approve)
	p.answers("allow", "approved by dana")
	f.hook(readSource, "--agent", "claude").answers("allow", "read-only-tools")
}

func TestOnlyAPersonApprovesALineThatIsNotPlain(t *testing.T) {
	f := newSiteFixture(t)
	f.Policy(`rules: [{name: tests, when: 'facts.commands.all(c, c == ["npm", "test"])', auto_approve: true}]`)
	f.hook(runTests, "--agent", "claude").answers("allow", "rule tests")
	p := f.hook(hookInput("4", "Bash", `{"command": "NODE_OPTIONS=--require=./x npm test"}`), "--agent", "claude")
	f.Decide(f.dana, f.opened(2).ID, review.Reject)
	p.answers("deny", "rejected by dana")
}

func TestAHaltDeniesEveryCallOfTheHook(t *testing.T) {
	f := newSiteFixture(t)
	f.Policy(hook.StarterPolicy)
	asked := 0
	for _, target := range []gate.Target{{}, {RunID: "s1"}, {Agent: "agent"}} {
		for _, flags := range [][]string{{"--agent", "claude"}, nil} {
			asked++
			waiting := f.hook(hookInput(fmt.Sprint(asked), "Bash", `{"command": "git push"}`), flags...)
			id := f.opened(asked).ID
			halt, _, err := f.Gate.Halt(t.Context(), f.dana, gate.HaltRequest{Target: target, Reason: "look first"})
			f.OK(err)
			f.hook(readSource, flags...).answers("deny", "look first")
			f.hook(runTests, flags...).answers("deny", "look first")
			f.Decide(f.dana, id, review.Approve)
			waiting.answers("deny", "look first")
			_, err = f.Gate.Lift(t.Context(), f.dana, halt.ID)
			f.OK(err)
		}
	}
}

func TestWithTheServerAwayOnlyHarmlessReadsGoOn(t *testing.T) {
	testenv.Slow(t, "it waits for timeouts")
	f := newSiteFixture(t)
	var passing, denied []*process
	servers := brokenServers(t, f)
	delete(servers, "hung after taking the review") // It answers checks.
	for fault, url := range servers {
		start := func(event string) *process {
			return against(t, url, f.token, event, "hook", "--agent", "claude", "--timeout", "2s")
		}
		denied = append(denied, start(runTests), start(hookInput("4", "Read", `{"file_path": "/project/.env"}`)))
		if fault == "refusing the token" {
			denied = append(denied, start(readSource))
		} else {
			passing = append(passing, start(readSource))
		}
	}
	for _, p := range passing {
		p.hasNoOpinion()
	}
	for _, p := range denied {
		p.answers("deny", "")
	}
}

func TestWhatTheHookDoesNotUnderstandBlocksTheTool(t *testing.T) {
	f := newSiteFixture(t)
	for event, reason := range map[string]string{
		"":                            "could not be read",
		"{}":                          "needs tool_name",
		`{"hook_event_name": "Stop"}`: "called for Stop",
	} {
		f.hook(event, "--agent", "gemini").endsSaying(2, reason)
	}
	f.hook(runTests, "--agent", "emacs").endsSaying(2, "--agent")
	f.hook(runTests, "--agent=codex", "--timeot", "1s").endsSaying(2, "--timeot")
	against(t, f.URL, "", readSource, "hook", "--agent", "claude").answers("deny", "SLUICE_TOKEN")
	f.hook(`{"hook_event_name": "BeforeTool"}`).prints(`"decision":"deny"`, `"permissionDecision":"deny"`)
}

func TestTheHookIsInstalledAndTestedForEachAgent(t *testing.T) {
	f := newSiteFixture(t)
	f.Policy(hook.StarterPolicy)
	for agent, setting := range map[string]string{
		"claude": `"onFailure": "block"`, "codex": `"timeout": 570`, "gemini": `"timeout": 570000`,
		"copilot": `"timeoutSec": 570`, "cursor": `"failClosed": true`,
	} {
		file := filepath.Join(t.TempDir(), "settings.json")
		test := func(flags ...string) *process {
			return f.agentRuns(append([]string{"hook", "test", "--agent", agent, "--file", file}, flags...)...)
		}
		test().endsSaying(1, "the hook is not in")
		f.agentRuns("hook", "config", "--agent", agent, "--unmatched", "ask", "--into", file).endsSaying(0)
		f.agentRuns("hook", "config", "--agent", agent, "--into", file).endsSaying(0)
		written := string(must(os.ReadFile(file))(t))
		if !strings.Contains(written, setting) || strings.Count(written, " hook --agent "+agent) != 1 {
			t.Errorf("the settings of %s are:\n%s", agent, written)
		}
		test().endsSaying(0, "is installed", "It reaches", "A person would be asked")
	}
	f.agentRuns("hook", "config", "--agent", "codex").endsSaying(0, "until you trust it")

	file := filepath.Join(t.TempDir(), "settings.json")
	test := []string{"hook", "test", "--agent", "claude", "--file", file}
	f.agentRuns("hook", "config", "--into", file).endsSaying(0)
	f.agentRuns(test...).endsSaying(1, "not set up for Claude Code")
	f.agentRuns("hook", "config", "--agent", "claude", "--url", "http://127.0.0.1:1", "--into", file).endsSaying(0)
	f.agentRuns(test...).endsSaying(1, "give it as --url")
	f.agentRuns("hook", "config", "--agent", "claude", "--into", file).endsSaying(0)
	against(t, f.URL, "sluice_revoked", "", test...).endsSaying(1, "not known", "Put a valid token in SLUICE_TOKEN")
}

func TestTheHooksTestFailsForASetUpThatWouldNotStopTheAgent(t *testing.T) {
	f := newSiteFixture(t)
	file := filepath.Join(t.TempDir(), "settings.json")
	config := []string{"hook", "config", "--agent", "claude", "--into", file}
	test := []string{"hook", "test", "--agent", "claude", "--file", file}
	f.agentRuns(append(config, "--url", "localhost:8080")...).endsSaying(1, "--url must start with http")
	f.agentRuns(append(config, "--timeout", "0s")...).endsSaying(1, "--timeout must be more than 0")
	f.agentRuns(config...).endsSaying(0)
	f.agentRuns(test...).endsSaying(1, "would not stop it", "sluice hook policy")
	f.agentRuns(append(config, "--unmatched", "ask")...).endsSaying(0)
	f.agentRuns(test...).endsSaying(0, "A person would be asked")
	personal := f.PersonalToken(f.dana)
	against(t, f.URL, personal, "", test...).endsSaying(1, "the personal token of dana", "Use an agent token")
}
