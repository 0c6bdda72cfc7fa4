package yamlfile

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
)

type rule struct {
	Name string `json:"name"`
	Deny bool   `json:"deny"`
}

type sample struct {
	Release string            `json:"release"`
	Limit   money.Amount      `json:"limit"`
	Wait    duration.Duration `json:"wait"`
	Count   int               `json:"count"`
	Rules   []rule            `json:"rules"`
}

const clean = "release: 1.10\nlimit: 0.10\nwait: 2h\ncount:\nrules:\n  - name: café\n    deny: yes\n"

func TestSavedAnyWayReadsTheSame(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	windows, _ := charmap.Windows1252.NewEncoder().String(clean)
	want := sample{"1.10", money.Unit / 10, duration.Duration(2 * time.Hour), 7, []rule{{"café", true}}}
	for name, text := range map[string]string{
		"clean": clean, "UTF-16": utf16, "Windows-1252": windows,
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"no-break spaces": strings.ReplaceAll(clean, "  ", "\u00a0\u00a0"),
		"after keys too":  strings.ReplaceAll(strings.ReplaceAll(clean, "rules:", "rules: "), " ", "\u00a0"),
		"a fence":         "\n```yaml\n" + clean + "```\n",
		"markers":         "# a comment\n---\n" + clean + "...\n",
		"JSON":            `{"release": "1.10", "limit": 0.1, "wait": "2h", "rules": [{"name": "caf\u00e9", "deny": true}]}`,
	} {
		got := sample{Count: 7}
		if _, err := Decode([]byte(text), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestErrorsGiveTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"count: 1\nrules:\n  - name: a\n    denny: true\n": "line 4: rules[0].denny is not a known field; " +
			"the fields here are deny, name",
		"count: 1\nwait: 15\n":                     "line 2: wait must be a duration with a unit",
		"count: 1\ncount: 2\n":                     "line 2:",
		"rules:\n\t- name: a\n":                    "line 2: this line is indented with a tab",
		"count: 1\n---\ncount: 2\n":                "line 3: a second YAML document",
		"release: !x y\n":                          "line 1: release starts with !",
		"Here it is:\n```yaml\ncount: 1\n```\n":    "line 2: this is a Markdown fence",
		"count: 1\n```\n":                          "line 2: this is a Markdown fence",
		"```\ncount: 1\nwait:\u00a015\n```":        "line 3: wait must be a duration",
		"rules:\n" + strings.Repeat("- ", 100_000): "line 2: nested more than 64 deep",
		"rules: &a [*a]\n":                         "nested more than 64 deep",
		"rules: " + strings.Repeat("[", 100_000):   "nested more than 64 deep",
	} {
		if _, err := Decode([]byte(text), &sample{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestABlockOfTextKeepsItsFencesAndNoBreakSpaces(t *testing.T) {
	var got sample
	const source = "rules:\n  - name: |\n      Note:\u00a0this\n\n      ```\n      Also:\u00a0this\n" +
		"    deny:\u00a0yes\n"
	want := []rule{{"Note:\u00a0this\n\n```\nAlso:\u00a0this\n", true}}
	if _, err := Decode([]byte(source), &got); err != nil || !reflect.DeepEqual(got.Rules, want) {
		t.Errorf("got %+v, %v", got.Rules, err)
	}
}
