package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/web/wire"
)

// installHook puts an entry among a settings file's hooks, in place of any that an earlier call made.
func installHook(path string, entry any) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	before, err := readInput(path, wire.MaxJSON)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	after, err := withHook(before, entry)
	if err != nil {
		return fmt.Errorf("it does not read as an agent's settings: %w", err)
	}
	return replaceFile(path, []byte(exactjson.Indent(after)+"\n"))
}

func withHook(source []byte, entry any) ([]byte, error) {
	var settings, hooks map[string]json.RawMessage
	var entries []json.RawMessage
	if err := readIfPresent(source, &settings); err != nil {
		return nil, err
	}
	if err := readIfPresent(settings["hooks"], &hooks); err != nil {
		return nil, err
	}
	if err := readIfPresent(hooks[hookEvent], &entries); err != nil {
		return nil, err
	}
	ours, err := exactjson.Marshal(entry)
	if err != nil {
		return nil, err
	}
	return exactjson.Marshal(withMember(settings, "hooks", withMember(hooks, hookEvent, append(slices.DeleteFunc(entries, isOurEntry), ours))))
}

func readIfPresent(source []byte, into any) error {
	if len(bytes.TrimSpace(source)) == 0 {
		return nil
	}
	return cmp.Or(exactjson.Check(source), json.Unmarshal(source, into))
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

// isOurEntry leaves alone an entry to which somebody has added a hook of their own.
func isOurEntry(raw json.RawMessage) bool {
	var entry struct{ Hooks []struct{ Command string } }
	return json.Unmarshal(raw, &entry) == nil && len(entry.Hooks) == 1 && ourHookLine.MatchString(entry.Hooks[0].Command)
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
	_, err = next.Write(content)
	if old, statErr := os.Stat(path); statErr == nil {
		err = errors.Join(err, next.Chmod(old.Mode()))
	}
	if err := errors.Join(err, next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), path)
}
