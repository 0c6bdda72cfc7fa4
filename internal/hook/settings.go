package hook

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/tailscale/hujson"

	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/web/wire"
)

// StarterPolicy approves reads inside the workspace, and asks a person about what is risky.
//
//go:embed policy.yaml
var StarterPolicy string

// timeoutMargin is how much longer than the hook the agent is told to wait.
const timeoutMargin = 30 * time.Second

// Entry is the part of a coding agent's settings that makes it call the hook.
type Entry map[string]any

// Setup says how an agent is to call the hook.
type Setup struct {
	Agent        Agent // If it is empty, the hook is not told its agent, and the settings are Claude Code's.
	Program      string
	URL          string
	Matcher      string
	Timeout      duration.Duration
	AskUnmatched bool
}

func (s Setup) dialect() dialect { return dialects[cmp.Or(s.Agent, Claude)] }

// LastStep says what a person must still do before the agent runs the hook. It is empty if there is nothing.
func (s Setup) LastStep() string { return s.dialect().lastStep }

// UsualFile is where the agent's hooks usually go.
func (s Setup) UsualFile() string { return s.dialect().settingsFiles()[0] }

func (s Setup) commandLine() string {
	words := []string{s.Program, "hook"}
	if s.Agent != "" {
		words = append(words, "--agent", string(s.Agent))
	}
	if s.AskUnmatched {
		words = append(words, "--unmatched", "ask")
	}
	words = append(words, "--url", s.URL, "--timeout", s.Timeout.String())
	// Agents block the tool on status 2 alone, and a program that is missing or crashes ends with another.
	return cli.ShellQuote(words) + " || exit 2"
}

func (s Setup) entry() Entry {
	wait := s.Timeout.Std() + timeoutMargin
	command := Entry{"type": "command", "command": s.commandLine(), "timeout": int(wait.Seconds())}
	switch s.Agent {
	case Copilot:
		return s.withMatcher(Entry{"type": "command", "bash": s.commandLine(), "timeoutSec": int(wait.Seconds())})
	case Cursor:
		command["failClosed"] = true
		return s.withMatcher(command)
	case Gemini:
		command["timeout"] = wait.Milliseconds()
	case Claude, "":
		command["onFailure"] = "block"
	}
	return Entry{"matcher": s.Matcher, "hooks": []any{command}}
}

// withMatcher is for the agents whose matcher is a regular expression and nothing else, which * is not.
func (s Setup) withMatcher(entry Entry) Entry {
	if s.Matcher != "*" {
		entry["matcher"] = s.Matcher
	}
	return entry
}

// Check refuses a setup whose hook would deny every call.
func (s Setup) Check() error {
	address, err := url.Parse(s.URL)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return fmt.Errorf("--url must start with http:// or https://, and %q does not", s.URL)
	}
	if s.Timeout <= 0 {
		return errors.New("--timeout must be more than 0, such as 9m")
	}
	return nil
}

// Settings returns a whole settings file that holds only the hook.
func (s Setup) Settings() (json.RawMessage, error) { return s.withEntry(nil) }

// Install puts the hook among a settings file's hooks, in place of any that is there.
// It keeps all else that the file holds, and leaves the file as it was if it fails.
func (s Setup) Install(path string) error {
	path = withHome(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	before, err := cli.ReadInput(path, wire.MaxJSON)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	after, err := s.withEntry(before)
	if err != nil {
		return err
	}
	return replaceFile(path, after)
}

func (s Setup) withEntry(source []byte) ([]byte, error) {
	file, err := readSettings(source, s.dialect())
	if err != nil {
		return nil, err
	}
	file.removeOurHooks()
	if err := file.addEntry(s.entry()); err != nil {
		return nil, err
	}
	if s.Agent == Copilot || s.Agent == Cursor {
		file.memberOr(file.root, 1, "version", hujson.Int(1))
	}
	return file.tree.Pack(), nil
}

// ourHookLine matches a command line that Setup wrote, whatever the program is called. It also matches a line that
// somebody wrote or changed, as long as that line only runs sluice hook with flags.
var ourHookLine = regexp.MustCompile(
	` hook (--agent \w+ )?(--unmatched \w+ )?--url \S+ --timeout \S+ \|\| exit 2$` +
		`|^((\S*/)?sluice|'[^']*/sluice') hook( +--\w+[ =][^\s;&|]+)*( \|\| exit 2)?$`)

// replaceFile keeps the file's mode, and never leaves it half written.
func replaceFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	next, err := os.CreateTemp(filepath.Dir(path), ".sluice-")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	defer next.Close()
	if _, err := next.Write(content); err != nil {
		return err
	}
	if old, err := os.Stat(path); err == nil {
		if err := next.Chmod(old.Mode()); err != nil {
			return err
		}
	}
	if err := next.Sync(); err != nil {
		return err
	}
	if err := next.Close(); err != nil {
		return err
	}
	return os.Rename(next.Name(), path)
}
