package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
)

func TestAPersonListsReadsAndDecidesFromTheTerminal(t *testing.T) {
	f := newSiteFixture(t)
	agent := f.Client(f.token)
	token := f.PersonalToken(f.dana)
	dana := func(args ...string) *process {
		return against(t, f.URL, token, "", append([]string{"review"}, args...)...)
	}
	submit := func(key string) string {
		asked, err := agent.Submit(t.Context(), client.ReviewRequest{
			Key:      key,
			Title:    "Refund \x1b[2J" + key,
			Editable: true,
			Choices:  []client.Choice{{ID: "later"}},
			Summary:  "fine\nState  approved",
			Action:   &client.Action{Name: "refund", Args: map[string]any{"record": 7301948265510937214, "then": "a && b"}},
		})
		f.OK(err)
		return asked.ID
	}
	first, second, third := submit("a"), submit("b"), submit("c")
	dana("list", "--limit", "2").endsSaying(0, first, second, "Refund [U+001B][2Ja", "the first 2")
	dana("show", first).endsSaying(0, "7301948265510937214", "a && b", "  | State  approved", "later")

	f.agentRuns("review", "approve", first).endsSaying(1, "forbidden", "your personal token")
	dana("approve", first, "--args", "").endsSaying(1, "--args")
	dana("approve", first, "--args", `{"record": 7301948265510937215}`, "--json").
		endsSaying(0, `"state": "approved"`, "7301948265510937215")
	dana("reject", second).endsSaying(1, "--note ")
	dana("reject", second, "--note", "twice").endsSaying(0, "rejected: Refund")

	_, err := agent.Cancel(t.Context(), third, "")
	f.OK(err)
	_, err = agent.Reopen(t.Context(), third, client.Reopening{})
	f.OK(err)
	dana("approve", third).endsSaying(1, "revision_changed", "--revision")
	dana("decide", third, "later", "--revision", "2").endsSaying(0, "answered")
	dana("list", "--json").endsSaying(0, "[]")
}

func TestBashCompletesCommandsFlagsAndValues(t *testing.T) {
	t.Parallel()
	bash := testenv.Program(t, "bash")
	for typed, want := range map[string]string{
		"comp":                       "completion",
		"review ap":                  "approve",
		"hook --ti":                  "--timeout",
		"completion ''":              "bash zsh fish",
		"ask --irreversibility ''":   "irreversible costly reversible",
		"ask --irreversibility = co": "costly",
		"ask --title review --ke":    "--key",
		"ask -- ls --ke":             "",
		"--he":                       "--help",
	} {
		script := `source <(sluice completion bash)
			COMP_WORDS=(sluice ` + typed + `)
			COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
			_sluice
			echo "${COMPREPLY[*]}"`
		got, err := exec.Command(bash, "-c", script).CombinedOutput()
		if err != nil || strings.TrimSpace(string(got)) != want {
			t.Errorf("sluice %s offers %q (%v), want %q", typed, got, err, want)
		}
	}
}
