package hook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
)

const writtenLine = "/bin/sluice hook --agent gemini --url http://127.0.0.1:8080 --timeout 1m || exit 2"

func setupFor(agent Agent) Setup {
	minute := duration.Duration(time.Minute)
	return Setup{Agent: agent, Program: "/bin/sluice", URL: "http://127.0.0.1:8080", Matcher: "*", Timeout: minute}
}

// installTwice returns the settings with the hook in them, and checks that a second run changes nothing.
func installTwice(t *testing.T, before string) string {
	t.Helper()
	once, err := setupFor(Gemini).withEntry([]byte(before))
	if err != nil {
		t.Fatalf("%s: %v", before, err)
	}
	twice, err := setupFor(Gemini).withEntry(once)
	if err != nil || string(twice) != string(once) {
		t.Fatalf("a second run turned\n%s\ninto\n%s\n(%v)", once, twice, err)
	}
	return string(once)
}

func TestInstallingKeepsTheOrderLayoutAndCommentsOfTheSettings(t *testing.T) {
	const start = "{\n\t// My theme.\n\t\"ui\": {\"theme\": \"Café\"},\n\t\"general\": {}"
	got := installTwice(t, start+" // Nothing yet.\n}")
	want := start + `, // Nothing yet.
	"hooks": {
		"BeforeTool": [
			{
				"hooks": [
					{
						"command": "` + writtenLine + `",
						"timeout": 90000,
						"type": "command"
					}
				],
				"matcher": "*"
			}
		]
	}
}
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestInstallingReplacesAnEditedHookAndKeepsOthers(t *testing.T) {
	const lint = `{"command": "lint"}`
	for _, entries := range []string{
		`{"hooks": [` + lint + ` , {"command": "` + writtenLine + `"}]}`,
		`{"hooks": [` + lint + `]}, // Ours.` + "\n" + `{"hooks": [{"command": "sluice hook --agent=gemini"}]}`,
		`{"hooks": [{"command": "'/my tools/sluice' hook --timeout 2m --unmatched ask || exit 2"}, ` + lint + `]}`,
	} {
		got := installTwice(t, `{"hooks": {"BeforeTool": [`+entries+`]}}`)
		keptComment := strings.Contains(got, "// Ours.") == strings.Contains(entries, "// Ours.")
		if strings.Count(got, " hook ") != 1 || !strings.Contains(got, lint) || !keptComment {
			t.Errorf("%s became:\n%s", entries, got)
		}
	}
	const theirs = `{"command": "sluice hook --agent gemini && notify"}`
	if got := installTwice(t, `{"hooks": {"BeforeTool": [{"hooks": [`+theirs+`]}]}}`); !strings.Contains(got, theirs) {
		t.Errorf("a line that does more than call the hook was lost:\n%s", got)
	}
}

func TestSettingsThatTheAgentCouldNotReadAreRefusedWithTheCause(t *testing.T) {
	for settings, cause := range map[string]string{
		"{\n// Why.\n}":                 "remove its comments",
		"{\n\"a\": [1,\n]}":             "closing bracket in line 3",
		"{\n\"a\": 1\n\"b\": 2}":        "line 3, column 1",
		`{"a": 1, "a": 2}`:              "duplicate key",
		`[]`:                            "must be a JSON object",
		`{"hooks": []}`:                 `"hooks" must be an object`,
		`{"hooks": {"PreToolUse": {}}}`: "must be a list",
	} {
		_, err := setupFor(Claude).withEntry([]byte(settings))
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", settings, err, cause)
		}
	}
}

func TestTheHookIsInstalledWhereTheAgentLooks(t *testing.T) {
	home := t.TempDir()
	t.Chdir(t.TempDir())
	t.Setenv("HOME", home)
	for codexHome, folder := range map[string]string{"": home + "/.codex", home + "/other": home + "/other"} {
		t.Setenv("CODEX_HOME", codexHome)
		setup := setupFor(Codex)
		if err := setup.Install(setup.UsualFile()); err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(filepath.Join(folder, "hooks.json")); err != nil {
			t.Error(err)
		}
		if installed, err := FindInstalled(Codex, ""); err != nil || installed.Agent != Codex {
			t.Errorf("found %+v (%v)", installed, err)
		}
	}
}
