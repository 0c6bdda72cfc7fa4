package hook

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/textfile"
	"github.com/sluice-console/sluice/web/wire"
)

// category is what a policy's rules know the hook's reviews by.
const category = "coding-agent"

// toolCall is what a coding agent is about to do.
type toolCall struct {
	Event   string          `json:"hook_event_name"`
	Session string          `json:"session_id"`
	ID      string          `json:"tool_use_id"`
	Dir     string          `json:"cwd"`
	Tool    string          `json:"tool_name"`
	Input   json.RawMessage `json:"tool_input"`
	// Workspace is the folder that the agent was started in. If it is empty, Dir stands for it.
	Workspace string `json:"-"`
}

// parseToolCall reads the only event that the hook answers when it is not told its agent.
func parseToolCall(input []byte) (toolCall, error) {
	var call toolCall
	if err := decodeEvent(input, &call); err != nil {
		return call, err
	}
	call.Workspace = os.Getenv(dialects[Claude].workspaceVariable)
	return call, call.check(event)
}

func decodeEvent(input []byte, into any) error {
	input = textfile.TrimBOM(input)
	if err := exactjson.Check(input); err != nil {
		return fmt.Errorf("the tool call could not be read: %w", err)
	}
	if err := unmarshalExactNames(input, into); err != nil {
		return fmt.Errorf("the tool call could not be read: %w", err)
	}
	return nil
}

// check accepts a call that names one of the events, or none.
func (c toolCall) check(events ...string) error {
	switch {
	case c.Event != "" && !slices.Contains(events, c.Event):
		return fmt.Errorf("sluice hook answers only %s, and was called for %s", events[0], c.Event)
	case c.Tool == "" || exactjson.IsAbsent(c.Input):
		return errors.New("the tool call needs tool_name and tool_input")
	default:
		return nil
	}
}

// unmarshalExactNames matches names by their exact case, as the agent does. Otherwise people could be shown the
// member "Command" while the agent runs the member "command".
func unmarshalExactNames(data []byte, into any) error {
	return jsonv2.Unmarshal(data, into, jsonv1.DefaultOptionsV1(), jsonv2.MatchCaseInsensitiveNames(false))
}

// toolInput holds the arguments that the common tools share. They shape only the title and the diff.
type toolInput struct {
	Path    string     `json:"file_path"`
	URL     string     `json:"url"`
	Content *string    `json:"content"`
	Edits   []fileEdit `json:"edits"`
	fileEdit
}

type fileEdit struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
	All bool   `json:"replace_all"`
}

// input reads what it can. Other tools may use these names for other things.
func (c toolCall) input() toolInput {
	var input toolInput
	_ = unmarshalExactNames(c.Input, &input)
	if c.Tool != "edit" && c.Tool != "create" {
		return input
	}
	var copilot struct {
		Path    string  `json:"path"`
		Content *string `json:"file_text"`
		Old     string  `json:"old_str"`
		New     string  `json:"new_str"`
	}
	_ = unmarshalExactNames(c.Input, &copilot)
	return toolInput{Path: copilot.Path, Content: copilot.Content, fileEdit: fileEdit{Old: copilot.Old, New: copilot.New}}
}

// question is the part of a review that the policy's rules can read. Its action is the tool's whole input, unchanged.
func (c toolCall) question(seen *survey) client.ReviewRequest {
	request := client.ReviewRequest{
		Category: category,
		Action:   &client.Action{Name: c.Tool, Args: c.Input},
		Facts:    seen.facts,
	}
	if check.Key("", c.Session) == nil {
		request.RunID = c.Session
	}
	return request
}

// review builds the request that asks people about the call.
func (c toolCall) review(seen *survey) client.ReviewRequest {
	input := c.input()
	request := c.question(seen)
	request.Key = c.key(seen)
	request.Title = c.title(seen)
	request.Editable = true
	// The diff is shown only if it fits in a quarter of a request, which leaves room for JSON's escapes.
	// Without it, the action's input still shows the whole change. It would copy the lines of a secret, so that has none.
	if diff := input.diff(c.Dir); diff != "" && !seen.Secret && len(diff)+len(c.Input) < wire.MaxJSON/4 {
		request.Editable = false // An edit would leave the diff showing something else.
		request.Evidence = append(request.Evidence, client.Evidence{Label: "The change", Type: "diff", Content: diff})
	}
	if c.Dir != "" {
		request.Evidence = append(request.Evidence, client.Evidence{Label: "Working directory", Content: c.Dir})
	}
	if outside := slices.DeleteFunc(slices.Clone(seen.Paths), seen.isInside); len(outside) > 0 {
		const label = "Outside the workspace, with links followed"
		request.Evidence = append(request.Evidence, client.Evidence{Label: label, Content: strings.Join(outside, "\n")})
	}
	return request
}

// key is the same only for the very same call on the same files, so that no approval covers a second one.
func (c toolCall) key(seen *survey) string {
	id := cmp.Or(c.ID, rand.Text())
	identity := fmt.Sprintf("%q %q %q %q %q %s", c.Session, id, c.Dir, seen.Paths, c.Tool, c.Input)
	return "hook/" + ids.Digest([]byte(identity))
}

func shortPath(dir, path string) string {
	if inside, err := filepath.Rel(dir, path); err == nil && path != "" && filepath.IsLocal(inside) {
		return inside
	}
	return path
}
