package hook

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/textfile"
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
func (s Setup) UsualFile() string { return s.dialect().files[0] }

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

// Settings returns a whole settings file that holds only the hook.
func (s Setup) Settings() (json.RawMessage, error) { return s.withEntry(nil) }

// Install puts the hook among a settings file's hooks, in place of any that an earlier call made.
// It keeps all else that the file holds, and leaves the file as it was if it fails.
func (s Setup) Install(path string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	before, err := cli.ReadInput(path, wire.MaxJSON)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	after, err := s.withEntry(before)
	if err != nil {
		return fmt.Errorf("it does not read as an agent's settings: %w", err)
	}
	return replaceFile(path, []byte(exactjson.Indent(after)+"\n"))
}

// settingsFile is an agent's settings, read as far down as the entries for the hook's event.
type settingsFile struct {
	members, hooks map[string]json.RawMessage
	entries        []json.RawMessage
}

func readSettings(source []byte, event string) (file settingsFile, err error) {
	if err := readIfPresent(textfile.TrimBOM(source), &file.members); err != nil {
		return file, err
	}
	if err := readIfPresent(file.members["hooks"], &file.hooks); err != nil {
		return file, err
	}
	err = readIfPresent(file.hooks[event], &file.entries)
	return file, err
}

func (s Setup) withEntry(source []byte) ([]byte, error) {
	file, err := readSettings(source, s.dialect().event)
	if err != nil {
		return nil, err
	}
	ours, err := exactjson.Marshal(s.entry())
	if err != nil {
		return nil, err
	}
	entries := append(slices.DeleteFunc(file.entries, isOurEntry), ours)
	settings := withMember(file.members, "hooks", withMember(file.hooks, s.dialect().event, entries))
	if _, has := settings["version"]; !has && (s.Agent == Copilot || s.Agent == Cursor) {
		settings["version"] = 1
	}
	return exactjson.Marshal(settings)
}

func readIfPresent(source []byte, into any) error {
	if len(bytes.TrimSpace(source)) == 0 {
		return nil
	}
	if err := exactjson.Check(source); err != nil {
		return err
	}
	return json.Unmarshal(source, into)
}

func withMember(object map[string]json.RawMessage, name string, value any) map[string]any {
	changed := map[string]any{}
	for other, raw := range object {
		changed[other] = raw
	}
	changed[name] = value
	return changed
}

var ourHookLine = regexp.MustCompile(
	` hook (--agent \w+ )?(--unmatched \w+ )?--url \S+ --timeout \S+ \|\| exit 2$`)

// ourCommandLine returns the command of an entry that Setup made, or "". An entry to which somebody has added a hook
// of their own is not ours.
func ourCommandLine(raw json.RawMessage) string {
	var entry struct {
		Command, Bash string
		Hooks         []struct{ Command string }
	}
	if err := json.Unmarshal(raw, &entry); err != nil {
		return ""
	}
	line := cmp.Or(entry.Command, entry.Bash)
	if len(entry.Hooks) == 1 {
		line = entry.Hooks[0].Command
	}
	if !ourHookLine.MatchString(line) {
		return ""
	}
	return line
}

func isOurEntry(raw json.RawMessage) bool { return ourCommandLine(raw) != "" }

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
