package hook

import (
	"bytes"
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
	"github.com/sluice-console/sluice/web/wire"
)

// StarterPolicy is a policy that lets read-only tools through.
//
//go:embed policy.yaml
var StarterPolicy string

// timeoutMargin is how much longer than the hook the agent is told to wait.
const timeoutMargin = 30 * time.Second

// Entry is the part of a coding agent's settings that makes it call the hook.
type Entry map[string]any

// NewEntry makes an entry that runs program, which is sluice, for the tools that matcher names.
func NewEntry(program, url, matcher string, timeout duration.Duration) Entry {
	// Agents block the tool on status 2 alone, and a program that is missing or crashes ends with another.
	line := cli.ShellQuote([]string{program, "hook", "--url", url, "--timeout", timeout.String()}) + " || exit 2"
	command := map[string]any{
		"type":    "command",
		"command": line,
		"timeout": int((timeout.Std() + timeoutMargin).Seconds()),
	}
	return Entry{"matcher": matcher, "hooks": []any{command}}
}

// Settings returns a whole settings file that holds only this entry.
func (e Entry) Settings() map[string]any {
	return map[string]any{"hooks": map[string]any{event: []Entry{e}}}
}

// Install puts the entry among a settings file's hooks, in place of any that an earlier call made.
// It keeps all else that the file holds, and leaves the file as it was if it fails.
func (e Entry) Install(path string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	before, err := cli.ReadInput(path, wire.MaxJSON)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	after, err := withEntry(before, e)
	if err != nil {
		return fmt.Errorf("it does not read as an agent's settings: %w", err)
	}
	return replaceFile(path, []byte(exactjson.Indent(after)+"\n"))
}

func withEntry(source []byte, entry Entry) ([]byte, error) {
	var settings, hooks map[string]json.RawMessage
	var entries []json.RawMessage
	if err := readIfPresent(source, &settings); err != nil {
		return nil, err
	}
	if err := readIfPresent(settings["hooks"], &hooks); err != nil {
		return nil, err
	}
	if err := readIfPresent(hooks[event], &entries); err != nil {
		return nil, err
	}
	ours, err := exactjson.Marshal(entry)
	if err != nil {
		return nil, err
	}
	entries = append(slices.DeleteFunc(entries, isOurEntry), ours)
	return exactjson.Marshal(withMember(settings, "hooks", withMember(hooks, event, entries)))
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

var ourHookLine = regexp.MustCompile(` hook --url \S+ --timeout \S+ \|\| exit 2$`)

// isOurEntry recognises what NewEntry makes. An entry to which somebody has added a hook of their own is not ours.
func isOurEntry(raw json.RawMessage) bool {
	var entry struct{ Hooks []struct{ Command string } }
	if err := json.Unmarshal(raw, &entry); err != nil {
		return false
	}
	return len(entry.Hooks) == 1 && ourHookLine.MatchString(entry.Hooks[0].Command)
}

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
