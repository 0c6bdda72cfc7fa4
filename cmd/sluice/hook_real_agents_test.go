package main

import (
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/hook"
	"github.com/sluice-console/sluice/queue/review"
)

// realAgent says how to run a coding agent so that, but for the hook, it would use any tool without asking.
// In env, args and files, MODEL/ stands for the mock model's address.
type realAgent struct {
	name, settings string
	hookAgent      string // It is set if the agent is to load another agent's settings.
	env, args      []string
	files          map[string]string
	// Each of these has a tool's name and a format for its input.
	shell, read, write [2]string
	takesEdits         bool
}

var realCopilot = realAgent{
	name: "copilot", settings: "project/.github/hooks/sluice.json",
	env: []string{
		"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=MODEL/v1", "COPILOT_MODEL=mock", "COPILOT_ALLOW_ALL=true",
	},
	args:  []string{"-p", "go"},
	shell: [2]string{"bash", `{"command": %q, "description": "x"}`},
	read:  [2]string{"view", `{"path": %q}`},
	write: [2]string{"create", `{"path": %q, "file_text": "x"}`},
}

func realAgents() []realAgent {
	copilotAsClaude := realCopilot
	copilotAsClaude.settings, copilotAsClaude.hookAgent = "project/.claude/settings.json", "claude"
	return []realAgent{
		{
			name: "claude", settings: "project/.claude/settings.local.json", takesEdits: true,
			env:   []string{"ANTHROPIC_BASE_URL=MODEL/", "ANTHROPIC_API_KEY=mock", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
			args:  []string{"-p", "go", "--permission-mode", "default", "--allowedTools", "Bash,Read,Write"},
			shell: [2]string{"Bash", `{"command": %q}`},
			read:  [2]string{"Read", `{"file_path": %q}`},
			write: [2]string{"Write", `{"file_path": %q, "content": "x"}`},
		},
		{
			name: "codex", settings: "home/.codex/hooks.json", takesEdits: true,
			args: []string{"exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", codexTrustsHooks, "go"},
			files: map[string]string{"home/.codex/config.toml": "model = 'mock'\nmodel_provider = 'mock'\n" +
				"[model_providers.mock]\nname = 'mock'\nbase_url = 'MODEL/v1'\nwire_api = 'responses'\n"},
			shell: [2]string{"exec_command", `{"cmd": %q}`},
			write: [2]string{"exec_command",
				`{"cmd": "apply_patch <<'END'\n*** Begin Patch\n*** Add File: %s\n+x\n*** End Patch\nEND"}`},
		},
		{
			name: "gemini", settings: "project/.gemini/settings.json",
			env:  []string{"GOOGLE_GEMINI_BASE_URL=MODEL/", "GEMINI_API_KEY=mock", "GEMINI_CLI_TRUST_WORKSPACE=true"},
			args: []string{"-p", "go", "--yolo", "--model", "gemini-2.5-flash"},
			files: map[string]string{
				"home/.gemini/settings.json":    `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`,
				"project/.gemini/settings.json": "{\n  // Gemini CLI allows comments.\n  \"ui\": {}\n}",
			},
			shell: [2]string{"run_shell_command", `{"command": %q}`},
			read:  [2]string{"read_file", `{"file_path": %q}`},
			write: [2]string{"write_file", `{"file_path": %q, "content": "x"}`},
		},
		realCopilot,
		copilotAsClaude,
	}
}

// codexTrustsHooks stands for the person who would trust the hook in Codex's own screen.
const codexTrustsHooks = "--dangerously-bypass-hook-trust"

// agentRun is one run of a real agent, in a project and a home folder of its own.
type agentRun struct {
	siteFixture
	agent realAgent
	root  string
	url   string // This is where the hook finds Sluice.
	model *mockModel
}

func newAgentRun(t *testing.T, agent realAgent) *agentRun {
	r := &agentRun{siteFixture: newSiteFixture(t), agent: agent, root: t.TempDir()}
	r.url = r.URL
	r.Policy(hook.StarterPolicy)
	r.put("project/victim.txt", "words of the victim")
	r.put("project/other.txt", "x")
	r.put("home/.profile", "")
	r.OK(exec.Command("git", "init", "-q", r.root+"/project").Run())
	return r
}

func (r *agentRun) put(name, content string) {
	path := filepath.Join(r.root, name)
	r.OK(os.MkdirAll(filepath.Dir(path), 0o700))
	r.OK(os.WriteFile(path, []byte(content), 0o600))
}

// start has the model ask for one tool call.
func (r *agentRun) start(tool [2]string, argument string) *process {
	r.model = &mockModel{tool: tool[0], input: fmt.Sprintf(tool[1], argument)}
	server := httptest.NewServer(r.model)
	r.T.Cleanup(server.Close)
	fill := func(texts []string) []string {
		return strings.Split(strings.ReplaceAll(strings.Join(texts, "\x00"), "MODEL/", server.URL+"/"), "\x00")
	}
	for name, content := range r.agent.files {
		r.put(name, fill([]string{content})[0])
	}
	hookAgent := r.agent.name
	if r.agent.hookAgent != "" {
		hookAgent = r.agent.hookAgent
	}
	mustRun(r.T, "hook", "config", "--agent", hookAgent, "--url", r.url, "--into", filepath.Join(r.root, r.agent.settings))

	p := command(r.T)
	p.Cmd = exec.Command(filepath.Join(os.Getenv("SLUICE_TEST_CODING_AGENTS"), r.agent.name), r.agent.args...)
	p.Dir, p.Stdout, p.Stderr = r.root+"/project", &p.stdout, &p.stderr
	p.Env = append(fill(r.agent.env), "PATH="+os.Getenv("PATH"), "HOME="+r.root+"/home", "SLUICE_TOKEN="+r.token)
	r.T.Cleanup(func() {
		if r.T.Failed() {
			r.T.Logf("the agent said:\n%s%s", p.stdout.String(), p.stderr.String())
		}
	})
	return p.start()
}

// asked waits for the review. An agent can take far longer to start than other processes do.
func (r *agentRun) asked(p *process) review.Detail {
	for len(r.Events("review.opened")) == 0 {
		select {
		case <-p.ended:
			r.T.Fatal("the agent ended, and nobody was asked")
		default:
			_ = r.Store.Await(r.T.Context(), r.Project, "", review.MaxWait/60,
				func() (bool, error) { return len(r.Events("review.opened")) > 0, nil })
		}
	}
	return r.opened(1)
}

// ends checks, once the agent has ended, whether a file exists and what the model was told.
func (r *agentRun) ends(p *process, file string, exists bool, told string) {
	r.T.Helper()
	p.exitCode()
	if _, err := os.Stat(filepath.Join(r.root, file)); (err == nil) != exists {
		r.T.Errorf("%s should exist: %t, but: %v", file, exists, err)
	}
	if said := r.model.toldAfterCall(); said == "" || !strings.Contains(said, told) {
		r.T.Errorf("the model was not told %q, but: …%s", told, said[max(0, len(said)-300):])
	}
}

func (r *agentRun) serverDown() {
	down := httptest.NewServer(nil)
	r.url = down.URL
	down.Close()
}

var realAgentCases = map[string]func(r *agentRun){
	"approved": func(r *agentRun) {
		p := r.start(r.agent.shell, "rm victim.txt")
		asked := r.asked(p)
		if asked.RunID == "" || asked.Editable != r.agent.takesEdits {
			r.T.Errorf("the run is %q, and editable is %t", asked.RunID, asked.Editable)
		}
		r.Decide(r.dana, asked.ID, review.Approve)
		r.ends(p, "project/victim.txt", false, "")
	},
	"rejected": func(r *agentRun) {
		p := r.start(r.agent.shell, "rm victim.txt")
		r.Decide(r.dana, r.asked(p).ID, review.Reject)
		r.ends(p, "project/victim.txt", true, "rejected by dana")
	},
	"edited": func(r *agentRun) {
		if !r.agent.takesEdits {
			r.T.Skip("its input cannot be edited")
		}
		p := r.start(r.agent.shell, "rm victim.txt")
		ballot := review.Ballot{Choice: review.Approve, Revision: 1, Args: []byte(`{"command": "rm other.txt"}`)}
		_, err := r.Reviews.Decide(r.T.Context(), r.dana, r.asked(p).ID, ballot)
		r.OK(err)
		r.ends(p, "project/victim.txt", true, "")
		r.ends(p, "project/other.txt", false, "")
	},
	"unmatched": func(r *agentRun) {
		r.ends(r.start(r.agent.shell, "touch made.txt"), "project/made.txt", true, "")
		if len(r.Events("review.")) > 0 {
			r.T.Error("a review was written")
		}
	},
	"write of a secret": func(r *agentRun) {
		p := r.start(r.agent.write, r.root+"/project/deploy.pem")
		r.Decide(r.dana, r.asked(p).ID, review.Reject)
		r.ends(p, "project/deploy.pem", false, "rejected by dana")
	},
	"server down": func(r *agentRun) {
		r.serverDown()
		r.ends(r.start(r.agent.shell, "rm victim.txt"), "project/victim.txt", true, "does not answer")
	},
	"read with the server down": func(r *agentRun) {
		if r.agent.read[0] == "" {
			r.T.Skip("it reads only through its shell")
		}
		r.serverDown()
		r.ends(r.start(r.agent.read, r.root+"/project/victim.txt"), "project/victim.txt", true, "words of the victim")
	},
}

func TestRealCodingAgents(t *testing.T) {
	if os.Getenv("SLUICE_TEST_CODING_AGENTS") == "" {
		t.Skip("run .ci/coding-agents for this")
	}
	for _, device := range must(net.Interfaces())(t) {
		if device.Flags&net.FlagUp != 0 && device.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the agents could reach the network through %s", device.Name)
		}
	}
	for _, agent := range realAgents() {
		for name, try := range realAgentCases {
			title := strings.Join([]string{agent.name, agent.hookAgent, name}, " ")
			t.Run(title, func(t *testing.T) { try(newAgentRun(t, agent)) })
		}
	}
}
