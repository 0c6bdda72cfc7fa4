package main

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/web/wire"
)

// hookCategory is what a policy's rules know the hook's reviews by.
const hookCategory = "coding-agent"

// toolCall is what a coding agent is about to do.
type toolCall struct {
	Event   string          `json:"hook_event_name"`
	Session string          `json:"session_id"`
	ID      string          `json:"tool_use_id"`
	Dir     string          `json:"cwd"`
	Tool    string          `json:"tool_name"`
	Input   json.RawMessage `json:"tool_input"`
}

func parseToolCall(input []byte) (call toolCall, err error) {
	input = bytes.TrimPrefix(input, []byte("\ufeff"))
	if err := cmp.Or(exactjson.Check(input), unmarshalExactNames(input, &call)); err != nil {
		return call, fmt.Errorf("the tool call could not be read: %w", err)
	}
	switch {
	case cmp.Or(call.Event, hookEvent) != hookEvent:
		return call, fmt.Errorf("sluice hook answers only %s, and was called for %s", hookEvent, call.Event)
	case call.Tool == "" || exactjson.IsAbsent(call.Input):
		return call, errors.New("the tool call needs tool_name and tool_input")
	default:
		return call, nil
	}
}

// unmarshalExactNames reads names as the agent does. Otherwise "Command" could show people something else than "command" runs.
func unmarshalExactNames(data []byte, into any) error {
	return jsonv2.Unmarshal(data, into, jsonv1.DefaultOptionsV1(), jsonv2.MatchCaseInsensitiveNames(false))
}

// toolInput holds the arguments that the common tools share. They shape only the title and the diff.
type toolInput struct {
	Command string     `json:"command"`
	Path    string     `json:"file_path"`
	URL     string     `json:"url"`
	Pattern string     `json:"pattern"`
	Content *string    `json:"content"`
	Edits   []fileEdit `json:"edits"`
	fileEdit
}

type fileEdit struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
	All bool   `json:"replace_all"`
}

// review asks about the call. Its action is the tool's whole input, unchanged.
func (c toolCall) review() client.ReviewRequest {
	var input toolInput
	_ = unmarshalExactNames(c.Input, &input) // other tools may use these names for other things
	request := client.ReviewRequest{
		Key: c.key(), Title: c.title(input), Category: hookCategory, Editable: true,
		Action: &client.Action{Name: c.Tool, Args: c.Input},
	}
	if check.Key("", c.Session) == nil {
		request.RunID = c.Session
	}
	// A quarter of the limit leaves room for escapes. Past it, the input alone says everything.
	if diff := input.diff(c.Dir); diff != "" && len(diff)+len(c.Input) < wire.MaxJSON/4 {
		request.Editable = false // an edit would leave the diff showing something else
		request.Evidence = append(request.Evidence, client.Evidence{Label: "The change", Type: "diff", Content: diff})
	}
	if c.Dir != "" {
		request.Evidence = append(request.Evidence, client.Evidence{Label: "Working directory", Content: c.Dir})
	}
	return request
}

// key is the same only for the very same call, so that no approval covers a second one.
func (c toolCall) key() string {
	identity := fmt.Sprintf("%q %q %q %q %s", c.Session, cmp.Or(c.ID, rand.Text()), c.Dir, c.Tool, c.Input)
	return "hook/" + ids.Digest([]byte(identity))
}

func (c toolCall) title(input toolInput) string {
	const longest = 100
	text := strings.TrimSpace(cmp.Or(input.Command, shortPath(c.Dir, input.Path), input.URL, input.Pattern))
	text = strings.ReplaceAll(text, "\n", " ↵ ") // as a space, it would make a second command read as arguments of the first
	subject := []rune(strings.Join(strings.Fields(text), " "))
	switch {
	case len(subject) == 0:
		return c.Tool
	case len(subject) > longest:
		return fmt.Sprintf("%s: %s… and %d more characters", c.Tool, string(subject[:longest]), len(subject)-longest)
	default:
		return c.Tool + ": " + string(subject)
	}
}

func shortPath(dir, path string) string {
	if inside, err := filepath.Rel(dir, path); err == nil && path != "" && filepath.IsLocal(inside) {
		return inside
	}
	return path
}

// diff shows what a write or an edit would do to its file, or is "" for any other tool.
func (in toolInput) diff(dir string) string {
	if in.Path == "" {
		return ""
	}
	if in.fileEdit != (fileEdit{}) {
		in.Edits = append(in.Edits, in.fileEdit)
	}
	if in.Content == nil && len(in.Edits) == 0 {
		return ""
	}
	name, path := shortPath(dir, in.Path), in.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	before, err := readSource(path)
	switch {
	case in.Content == nil:
	case errors.Is(err, os.ErrNotExist):
		return udiff.Unified("(a new file)", name, "", *in.Content)
	case err != nil:
		return udiff.Unified(name+" (what it holds now is replaced, and cannot be shown)", name, "", *in.Content)
	default:
		return udiff.Unified(name, name, before, *in.Content)
	}
	if after, ok := applyEdits(before, in.Edits); ok && err == nil {
		return udiff.Unified(name, name, before, after)
	}
	var excerpts strings.Builder
	for _, edit := range in.Edits {
		excerpts.WriteString(udiff.Unified(name+" (an excerpt)", name, edit.Old+"\n", edit.New+"\n"))
	}
	return excerpts.String()
}

// readSource reads a text file of modest size. It never opens a pipe or a device, which could block.
func readSource(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", errors.New("not a regular file")
	}
	content, err := readInput(path, wire.MaxJSON)
	if err == nil && !check.Storable(string(content)) {
		return "", errors.New("not text")
	}
	return string(content), err
}

// applyEdits reports false if an edit does not fit the text in just one way, or would make it too large to show.
func applyEdits(text string, edits []fileEdit) (string, bool) {
	for _, edit := range edits {
		count := strings.Count(text, edit.Old)
		if edit.Old == "" || count == 0 || (count > 1 && !edit.All) || len(text)+count*len(edit.New) > 2*wire.MaxJSON {
			return "", false
		}
		text = strings.ReplaceAll(text, edit.Old, edit.New)
	}
	return text, true
}
