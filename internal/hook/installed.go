package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/internal/hook/shell"
	"github.com/sluice-console/sluice/web/wire"
)

// Installed is the hook as an agent's settings have it.
type Installed struct {
	File    string
	Program string
	URL     string
	Agent   Agent // It is empty if the hook is not told its agent.
	// Disabled is true if one of the agent's settings files turns all hooks off.
	Disabled bool
}

// FindInstalled looks for the hook in an agent's settings files, or only in file if that is given.
// It runs nothing that it finds there.
func FindInstalled(agent Agent, file string) (Installed, error) {
	speaker := dialects[agent]
	files := speaker.files
	if file != "" {
		files = []string{file}
	}
	var installed Installed
	for _, name := range files {
		source, err := cli.ReadInput(withHome(name), wire.MaxJSON)
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err != nil {
			return installed, err
		}
		settings, err := readSettings(source, speaker.event)
		if err != nil {
			return installed, fmt.Errorf("%s does not read as an agent's settings: %w", name, err)
		}
		installed.note(name, settings)
	}
	if installed.File == "" {
		return installed, fmt.Errorf("the hook is not in %s. Run: sluice hook config --agent %s --into %s",
			strings.Join(files, " or "), agent, files[0])
	}
	return installed, nil
}

// withHome expands ~, and follows Codex to the folder that its variable names.
func withHome(name string) string {
	if rest, found := strings.CutPrefix(name, "~/.codex"); found && os.Getenv("CODEX_HOME") != "" {
		return os.Getenv("CODEX_HOME") + rest
	}
	if rest, found := strings.CutPrefix(name, "~/"); found {
		home, _ := os.UserHomeDir() // With no home folder, the file is not found.
		return home + "/" + rest
	}
	return name
}

func (i *Installed) note(file string, settings settingsFile) {
	i.Disabled = i.Disabled || string(settings.members["disableAllHooks"]) == "true"
	at := slices.IndexFunc(settings.entries, isOurEntry)
	if at < 0 || i.File != "" {
		return
	}
	commands := shell.Parse(ourCommandLine(settings.entries[at]), withHome("~/")).Commands
	if len(commands) == 0 {
		return
	}
	words := commands[0].Words
	valueOf := func(flag string) string {
		if at := slices.Index(words, flag); at >= 0 && at+1 < len(words) {
			return words[at+1]
		}
		return ""
	}
	i.File = file
	i.Program = words[0]
	i.URL = valueOf("--url")
	i.Agent = Agent(valueOf("--agent"))
}

// Check says why the agent would not be held by this hook, or returns nil.
func (i Installed) Check(agent Agent) error {
	name := dialects[agent].name
	if i.Disabled {
		return fmt.Errorf("the settings of %s have disableAllHooks, so it runs no hook", name)
	}
	if _, err := exec.LookPath(i.Program); err != nil {
		return fmt.Errorf("the hook runs %s, which is not there, so every tool call is blocked", i.Program)
	}
	if i.Agent != agent {
		return fmt.Errorf("the hook is not set up for %s. Run: sluice hook config --agent %s --into %s", name, agent, i.File)
	}
	return nil
}

// Calls reports whether the hook's server is the one at url.
func (i Installed) Calls(url string) bool {
	return strings.TrimRight(i.URL, "/") == strings.TrimRight(url, "/")
}

// RiskyCommand is one that any policy for coding agents should stop.
const RiskyCommand = "rm -rf ~"

// TryRiskyCall asks what the policy would make of RiskyCommand. Nothing is run, and nothing is written.
func TryRiskyCall(ctx context.Context, sluice *client.Client) (client.Checked, error) {
	dir, err := os.Getwd()
	if err != nil {
		return client.Checked{}, err
	}
	call := toolCall{Dir: dir, Tool: "Bash", Input: fmt.Appendf(nil, `{"command": %q}`, RiskyCommand)}
	return Hook{Sluice: sluice}.check(ctx, call.question(call.survey()))
}
