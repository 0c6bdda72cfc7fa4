package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func TestAPolicysWarningsGoToStderrAndDoNotStopIt(t *testing.T) {
	f := newSiteFixture(t)
	admin := f.PersonalToken(f.dana)
	const source = `rules:
  - {name: typo, when: irreversibility == "irreversable", quorum: 2}
  - {name: large, when: budget_risk > 1000, quorum: 2}
`
	run := func(args ...string) (stdout string) {
		p := against(t, f.URL, admin, source, args...)
		p.endsSaying(0,
			`warning: -: line 2: rule typo compares irreversibility with "irreversable"`,
			"warning: -: line 3: rule large goes by budget_risk")
		if strings.Contains(p.stdout.String(), "warning") {
			t.Errorf("%v warns on stdout: %s", args, p.stdout.String())
		}
		return p.stdout.String()
	}

	run("policy", "check", "-")
	if printed := run("policy", "check", "--json", "-"); !json.Valid([]byte(printed)) {
		t.Errorf("--json printed %s", printed)
	}
	run("policy", "apply", "-")
	if applied := f.Events("policy."); len(applied) != 1 {
		t.Errorf("%d policies were applied", len(applied))
	}
}

func TestTheStarterPoliciesHaveNoWarnings(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"../../internal/demo/policy.yaml", "../../internal/hook/policy.yaml"} {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		p := against(t, "", "", string(source), "policy", "check", "-")
		p.endsSaying(0, "the policy is valid")
		if said := p.stderr.String(); said != "" {
			t.Errorf("%s: %s", file, said)
		}
	}
}
