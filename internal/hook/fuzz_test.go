package hook

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/textfile"
)

// People are asked about the very tool and input that the agent will use, under a key that no other call has.
func FuzzToolCall(f *testing.F) {
	for _, seed := range []string{
		`{"hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": "t", "tool_name": "Bash", ` +
			`"tool_input": {"command": "ls\n -l", "n": 9007199254740993}}`,
		`{"tool_name": "Edit", "tool_input": {"file_path": "notes.txt", ` +
			`"old_string": "two", "new_string": "2", "replace_all": true}}`,
		`{"tool_name": "MultiEdit", "tool_input": {"file_path": "notes.txt", ` +
			`"edits": [{"old_string": "one", "new_string": ""}]}}`,
		`{"tool_name": "Write", "tool_input": {"file_path": "new.txt", "content": "x"}}`,
		`{"tool_name": "Bash", "tool_input": {"command": "rm x"}, "Tool_Name": "Read", "TOOL_INPUT": {}}`,
		`{"tool_name": "Bash", "tool_input": {"url": 5, "command": "rm x", "Command": "ls"}}`,
	} {
		f.Add([]byte(seed))
	}
	dir := f.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "notes.txt"), []byte("one\ntwo\ntwo\n"), 0o600); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		call, err := parseToolCall(payload)
		if err != nil {
			return
		}
		input := call.input()
		if input.Path != "" && !filepath.IsLocal(input.Path) {
			t.Skip("it names a file outside the test's folder")
		}
		var sent map[string]json.RawMessage // unlike a struct, a map tells names apart by their case
		var tool string
		_ = json.Unmarshal(textfile.TrimBOM(payload), &sent)
		_ = json.Unmarshal(sent["tool_name"], &tool)
		call.Dir = dir
		seen := call.survey()
		request := call.review(seen)
		asked, _ := json.Marshal(request.Action.Args)
		if request.Action.Name != tool || !bytes.Equal(call.Input, sent["tool_input"]) || !json.Valid(asked) {
			t.Fatalf("the agent would run %s on %s, and people see %s on %s",
				tool, sent["tool_input"], request.Action.Name, asked)
		}
		subject, namesTool := strings.CutPrefix(request.Title, tool)
		if !namesTool || strings.ContainsAny(subject, "\r\n") || check.Key("key", request.Key) != nil {
			t.Fatalf("the title is %q, and the key %q", request.Title, request.Key)
		}
		if repeats := call.key(seen) == request.Key; repeats != (call.ID != "") {
			t.Fatalf("with the ID %q, the key repeats: %t", call.ID, repeats)
		}
	})
}
