package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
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
	URL     string // It is empty if the hook takes its server from SLUICE_URL.
	Agent   Agent  // It is empty if the hook is not told its agent.
	// AskUnmatched is true if a call that no rule matches goes to a person.
	AskUnmatched bool
	// Disabled is true if one of the agent's settings files turns all hooks off.
	Disabled bool
}

// FindInstalled looks for the hook in an agent's settings files, or only in file if that is given.
// It runs nothing that it finds there.
func FindInstalled(agent Agent, file string) (Installed, error) {
	speaker := dialects[agent]
	files := speaker.settingsFiles()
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
		settings, err := readSettings(source, speaker)
		if err != nil {
			return installed, fmt.Errorf("%s cannot be used: %w", name, err)
		}
		installed.note(name, settings)
	}
	if installed.File == "" {
		return installed, fmt.Errorf("the hook is not in %s.\nIn your project's top folder, run: %s",
			strings.Join(files, " or "), installCommand(agent, files[0]))
	}
	return installed, nil
}

func installCommand(agent Agent, file string) string {
	return fmt.Sprintf("sluice hook config --agent %s --into %s", agent, file)
}

// withHome expands ~, which a shell leaves as it is in quotes or after --into=.
func withHome(name string) string {
	if rest, found := strings.CutPrefix(name, "~/"); found {
		home, _ := os.UserHomeDir() // With no home folder, the file is not found.
		return home + "/" + rest
	}
	return name
}

func (i *Installed) note(file string, settings *settingsFile) {
	i.Disabled = i.Disabled || textOf(settings.tree, "disableAllHooks") == "true"
	lines := settings.removeOurHooks() // The file on disk does not change.
	if len(lines) == 0 || i.File != "" {
		return
	}
	commands := shell.Parse(lines[0], withHome("~/")).Commands
	if len(commands) == 0 {
		return
	}
	words := commands[0].Words
	valueOf := func(flag string) string {
		for at, word := range words {
			if value, found := strings.CutPrefix(word, flag+"="); found {
				return value
			}
			if word == flag && at+1 < len(words) {
				return words[at+1]
			}
		}
		return ""
	}
	i.File = file
	i.Program = words[0]
	i.URL = valueOf("--url")
	i.Agent = Agent(valueOf("--agent"))
	i.AskUnmatched = valueOf("--unmatched") == "ask"
}

// Check says why the agent would not be held by this hook, or returns nil.
func (i Installed) Check(agent Agent) error {
	name := dialects[agent].name
	if i.Disabled {
		return fmt.Errorf("%s runs no hook, because its settings have disableAllHooks. Remove that setting", name)
	}
	if _, err := exec.LookPath(i.Program); err != nil {
		return fmt.Errorf("the hook runs %s, which is missing, so every tool call is blocked.\nRun: %s",
			i.Program, installCommand(agent, i.File))
	}
	if i.Agent != agent {
		return fmt.Errorf("the hook is not set up for %s.\nRun: %s", name, installCommand(agent, i.File))
	}
	return nil
}

// Calls reports whether the hook's server is the one at url.
func (i Installed) Calls(url string) bool {
	return i.URL == "" || strings.TrimRight(i.URL, "/") == strings.TrimRight(url, "/")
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
