package hook

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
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
}

func parseToolCall(input []byte) (toolCall, error) {
	input = textfile.TrimBOM(input)
	var call toolCall
	if err := exactjson.Check(input); err != nil {
		return call, fmt.Errorf("the tool call could not be read: %w", err)
	}
	if err := unmarshalExactNames(input, &call); err != nil {
		return call, fmt.Errorf("the tool call could not be read: %w", err)
	}
	switch {
	case cmp.Or(call.Event, event) != event:
		return call, fmt.Errorf("sluice hook answers only %s, and was called for %s", event, call.Event)
	case call.Tool == "" || exactjson.IsAbsent(call.Input):
		return call, errors.New("the tool call needs tool_name and tool_input")
	default:
		return call, nil
	}
}

// unmarshalExactNames matches names by their exact case, as the agent does. Otherwise people could be shown the
// member "Command" while the agent runs the member "command".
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

// review builds the request that asks about the call. Its action is the tool's whole input, unchanged.
func (c toolCall) review() client.ReviewRequest {
	var input toolInput
	_ = unmarshalExactNames(c.Input, &input) // other tools may use these names for other things
	request := client.ReviewRequest{
		Key:      c.key(),
		Title:    c.title(input),
		Category: category,
		Editable: true,
		Action:   &client.Action{Name: c.Tool, Args: c.Input},
	}
	if check.Key("", c.Session) == nil {
		request.RunID = c.Session
	}
	// The diff is shown only if it fits in a quarter of a request, which leaves room for JSON's escapes.
	// Without it, the action's input still shows the whole change.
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
	// A line break is marked, since as a space it would make a second command read as arguments of the first.
	text = strings.ReplaceAll(text, "\n", " ↵ ")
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
