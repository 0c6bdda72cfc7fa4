package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestTheStarterPolicyLetsOnlyHarmlessReadsThrough(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	s.Policy(StarterPolicy)
	agent := s.Client(s.MachineToken("agent", policy.Agent))
	for _, c := range []struct{ tool, input, want string }{
		{"Read", `{"file_path": "/project/environment.go"}`, "approved costly"},
		{"Grep", `{"pattern": "x"}`, "approved costly"},
		{"Read", `{"file_path": "/project/.env.local"}`, "pending costly"},
		{"Grep", `{"pattern": "x", "path": "/home/me/.ssh"}`, "pending costly"},
		{"Read", `{"file_path": "/proc/self/environ"}`, "pending costly"},
		{"WebFetch", `{"url": "https://example.org"}`, "pending costly"},
		{"Write", `{"file_path": "/project/a", "content": ""}`, "pending costly"},
		{"Bash", `{"command": "ls"}`, "pending costly"},
		{"Bash", `{"command": "make && rm -rf build"}`, "pending irreversible"},
	} {
		input := fmt.Appendf(nil, `{"cwd": "/project", "tool_name": %q, "tool_input": %s}`, c.tool, c.input)
		call, err := parseToolCall(input)
		s.OK(err)
		asked, err := agent.Submit(t.Context(), call.review())
		s.OK(err)
		if fmt.Sprint(asked.State, " ", asked.Irreversibility) != c.want {
			t.Errorf("%s %s is %s and %s, want %s", c.tool, c.input, asked.State, asked.Irreversibility, c.want)
		}
	}
}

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
		request := toolCall{Tool: "Edit", Dir: dir, Input: []byte(c.input)}.review()
		shown := request.Evidence[0]
		if shown.Type != "diff" || !strings.Contains(shown.Content.(string), c.want) || request.Editable {
			t.Errorf("%s is shown as %v", c.input, shown)
		}
	}
}

func TestATitleDoesNotRunTwoCommandsTogether(t *testing.T) {
	got := toolCall{Tool: "Bash"}.title(toolInput{Command: "echo ok\nrm -r build\n"})
	if got != "Bash: echo ok ↵ rm -r build" {
		t.Error(got)
	}
}
