package hook

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFileEditsAreShownAsDiffs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.txt"), []byte("one\ntwo\ntwo\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	const twoEdits = `[{"old_string": "one", "new_string": "1"}, {"old_string": "1", "new_string": "uno"}]`
	for _, c := range []struct{ input, want string }{
		{`{"file_path": "a.txt", "old_string": "one", "new_string": "1"}`, "-one\n+1\n two\n"},
		{`{"file_path": "a.txt", "old_string": "two\n", "new_string": "", "replace_all": true}`, " one\n-two\n-two\n"},
		{`{"file_path": "a.txt", "old_string": "two", "new_string": "2"}`, "(an excerpt)"},
		{`{"file_path": "a.txt", "edits": ` + twoEdits + `}`, "-one\n+uno\n"},
		{`{"file_path": "a.txt", "content": ""}`, "-one\n-two\n-two\n"},
		{`{"file_path": "new.txt", "content": "hello\n"}`, "(a new file)"},
		{`{"file_path": ".", "content": "hello\n"}`, "cannot be shown"},
	} {
		call := toolCall{Tool: "Edit", Dir: dir, Input: []byte(c.input)}
		request := call.review(call.survey())
		shown := request.Evidence[0]
		if shown.Type != "diff" || !strings.Contains(shown.Content.(string), c.want) || request.Editable {
			t.Errorf("%s is shown as %v", c.input, shown)
		}
	}
}

func TestCopilotsEditsAreShownAsDiffsAndASecretsLinesAreNot(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	call := w.call("edit", `{"path": "README.md", "old_str": "hello", "new_str": "goodbye"}`)
	if shown := call.review(call.survey()).Evidence[0]; !strings.Contains(shown.Content.(string), "-hello\n+goodbye") {
		t.Errorf("the edit is shown as %v", shown)
	}
	call = w.call("Write", `{"file_path": ".env", "content": ""}`)
	if sent, _ := json.Marshal(call.review(call.survey())); strings.Contains(string(sent), "hunter2") {
		t.Errorf("the server would be sent %s", sent)
	}
}

func TestATitleSaysWhatACallIsAndRepeatsNoSecret(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	for command, want := range map[string]string{
		`git push`: "Bash: git push",
		`git commit -m hunter2 && git push origin`:   "Bash: git commit …; git push …",
		"echo hunter2\nrm -rf hunter2":               "Bash: echo …; rm -rf …",
		`PASSWORD=hunter2 npm test`:                  "Bash: npm test …",
		`curl https://me:hunter2@example.org/`:       "Bash: curl …",
		"psql\nhunter2":                              "Bash: psql; …",
		`sudo -p hunter2 sh -c 'hunter2' <<<hunter2`: "Bash: sudo …",
		`./ls`:          "Bash: …/ls",
		`echo "hunter2`: "Bash: …",
	} {
		call := w.shell(command)
		if got := call.title(call.survey()); got != want {
			t.Errorf("%q has the title %q, want %q", command, got, want)
		}
	}
	for _, c := range []struct{ tool, input, want string }{
		{"WebFetch", `{"url": "https://me:hunter2@example.org/hunter2?key=hunter2"}`, "WebFetch: example.org"},
		{"Grep", `{"pattern": "hunter2", "path": "src", "new_option": "hunter2"}`, "Grep: src"},
		{"Write", `{"file_path": "src/new.go", "content": "hunter2"}`, "Write: src/new.go"},
		{"mcp__vault__put", `{"command": "hunter2", "path": "hunter2"}`, "mcp__vault__put"},
	} {
		call := w.call(c.tool, c.input)
		if got := call.title(call.survey()); got != c.want {
			t.Errorf("%s %s has the title %q, want %q", c.tool, c.input, got, c.want)
		}
	}
}
