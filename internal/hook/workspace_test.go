package hook

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// workspace is a small project on the disk, beside a folder that is outside it.
type workspace struct{ dir, outside string }

func newWorkspace(t testing.TB) workspace {
	t.Helper()
	root := resolveLinks(t.TempDir())
	w := workspace{dir: root + "/project", outside: root + "/elsewhere"}
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, content := range map[string]string{
		"project/README.md":             "hello\n",
		"project/.env":                  "KEY=hunter2\n",
		"project/.env.example":          "KEY=\n",
		"project/.git/config":           "",
		"project/.claude/settings.json": "{}",
		"project/src/app.go":            "package app\n",
		"project/src/credentials.go":    "package app\n",
		"project/vendored/HEAD":         "ref: refs/heads/main\n",
		"project/bin/ls":                "#!/bin/sh\n",
		"elsewhere/notes.txt":           "private\n",
		"elsewhere/deep/other.txt":      "private\n",
	} {
		check(os.MkdirAll(filepath.Dir(root+"/"+name), 0o700))
		check(os.WriteFile(root+"/"+name, []byte(content), 0o700))
	}
	for link, target := range map[string]string{
		"out":         w.outside + "/deep",
		"notes.txt":   "../elsewhere/notes.txt",
		"dangling":    w.outside + "/new.txt",
		"harmless.md": ".env",
		"prefs":       ".claude/settings.json",
		"loop":        "loop",
	} {
		check(os.Symlink(target, w.dir+"/"+link))
	}
	return w
}

// call makes a tool call in the workspace. In its input, INSIDE and OUTSIDE stand for the two folders.
func (w workspace) call(tool, input string) toolCall {
	input = strings.NewReplacer("INSIDE", w.dir, "OUTSIDE", w.outside).Replace(input)
	return toolCall{Session: "s1", Dir: w.dir, Tool: tool, Input: []byte(input)}
}

func (w workspace) shell(command string) toolCall {
	input, _ := json.Marshal(map[string]string{"command": command})
	return w.call("Bash", string(input))
}
