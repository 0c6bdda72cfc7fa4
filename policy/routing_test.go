package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy"
)

func TestTheFirstRuleInTheFileGivesTheTeamAndItsSteps(t *testing.T) {
	p := parse(t, `
teams: {support: {}, finance: {private: true}, managers: null}
rules:
  - {name: large, when: action.name == "pay" && action.args.amount > 1000, team: finance, timeout: 8h}
  - {name: pay, when: action.name == "pay", team: support, budget: b, escalate: [{after: 1h, team: managers}]}
  - {name: small, when: action.name == "pay" && action.args.amount < 10, auto_approve: true}
  - {name: all, when: "true", timeout: 9h, on_deadline: escalate}`)
	hour := duration.Duration(time.Hour)
	finance := policy.Assignment{Team: "finance", Rule: "large", Private: true, Timeout: 8 * hour, OnDeadline: "escalate"}
	support := policy.Assignment{Team: "support", Rule: "pay", Timeout: 9 * hour, OnDeadline: "escalate"}
	support.Steps = []policy.Step{{After: hour, Team: "managers"}}
	asked := policy.Assignment{Team: "managers", Timeout: 9 * hour, OnDeadline: "escalate"}
	for name, c := range map[string]struct {
		action, args string
		want         policy.Assignment
		automatic    bool
	}{
		"both match":         {action: "pay", args: `{"amount": 2000}`, want: finance},
		"a condition fails":  {action: "pay", args: `{"amount": "2000"}`, want: finance},
		"only the second":    {action: "pay", args: `{"amount": 20}`, want: support},
		"small ones pass":    {action: "pay", args: `{"amount": 2}`, want: support, automatic: true},
		"the request's team": {action: "x", want: asked},
	} {
		ruling := p.Evaluate(policy.Facts{Action: c.action, Args: []byte(c.args), Team: "managers"})
		if diff := cmp.Diff(c.want, ruling.Route); diff != "" || ruling.AutoApprove != c.automatic {
			t.Errorf("%s: automatic is %t\n%s", name, ruling.AutoApprove, diff)
		}
	}
}

func TestATeamTakesTheProjectsPressureButNotItsHours(t *testing.T) {
	p := parse(t, `
pressure: {slo: 10m, window: 1h, hours: {zone: UTC, open: ["mon 09:00-10:00"]}}
teams: {support: {slo: 30m, max_in_flight: 2, fill: 0.4}}`)
	want := p.Pressure
	want.SLO = duration.Duration(30 * time.Minute)
	want.MinInFlight, want.MaxInFlight, want.Fill, want.CongestedFill, want.Hours = 2, 2, 0.4, 0.4, nil
	if diff := cmp.Diff(want, p.PressureFor("support")); diff != "" {
		t.Error(diff)
	}
	if p.PressureFor("") != p.Pressure || p.HoursFor("") == nil || p.HoursFor("support") != nil {
		t.Error("the reviews with no team do not have the project's settings to themselves")
	}
}

func TestABadTeamZoneOrRangeIsRefusedWithItsLine(t *testing.T) {
	const hours = "teams:\n  support:\n    hours:\n      zone: UTC\n      open:\n"
	const rule = "teams: {support: {}, managers: {}}\nrules:\n- name: a\n  when: 'true'\n"
	for source, want := range map[string]string{
		"teams:\n  a b: {}":                        "line 2: teams.a b must be 1 to 64 letters",
		"teams:\n  Ops: {}\n  ops: {}":             "line 3: teams.ops differs from the team Ops only by capitals",
		"teams:\n  ops:\n    slo: 0s":              "line 3: teams.ops.slo must be longer than zero",
		"teams:\n  ops:\n    secret: true":         "line 3: teams.ops.secret is not a known field",
		"teams:\n  ops:\n    turn_away: all":       "line 3: teams.ops.turn_away must be one of",
		"pressure:\n  hours:\n    zone: Berlin":    "line 3: pressure.hours.zone must be a time zone",
		"pressure:\n  hours:\n    zone: Local":     "line 3: pressure.hours.zone must be a time zone",
		"pressure:\n  hours: {open: [x]}":          "line 2: pressure.hours.zone is required",
		hours:                                      "line 5: teams.support.hours.open needs at least one range",
		hours + "      - mon-fri 9-5":              `line 6: teams.support.hours.open[0] "mon-fri 9-5" must be days and`,
		hours + "      - mon-fry 09:00-17:00":      `has the day "fry"`,
		hours + "      - mon 17:00-09:00":          "must end after it starts",
		hours + "      - mon 09:00-25:00":          "has a time that no clock shows",
		rule + "  team: suppor7":                   `line 5: rules[0].team names the team "suppor7", which the policy does`,
		rule + "  quorum: 2\n  team:":              "line 6: rules[0].team is blank",
		rule + "  quorum: 2\n  team: ''":           "line 6: rules[0].team is blank",
		rule + "  timeout: 0s":                     "line 5: rules[0].timeout must be longer than zero",
		rule + "  on_deadline: approve":            "line 5: rules[0].on_deadline must be one of expire, escalate",
		rule + "  escalate:\n  - {after: 1h}":      "line 6: rules[0].escalate[0].team is required",
		rule + "  escalate:\n  - {team: managers}": "line 6: rules[0].escalate[0].after must be longer than zero",

		hours + "      - mon 09:00-17:00\n      closed: [2027-02-30]":                    "line 7: teams.support.hours",
		rule + "  team: support\n  escalate: [{after: 1h, team: support}]":               "can already decide",
		rule + "  escalate: [{after: 2h, team: support}, {after: 1h, team: managers}]\n": "counts from the start",
	} {
		if _, err := policy.Parse([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", source, err, want)
		}
	}
}

func TestRulesThatMayGiveOneReviewTwoTeamsAreWarnedOf(t *testing.T) {
	const first = "teams: {a: {}, b: {}}\nrules:\n- {name: one, when: action.name == 'pay' && agent == 'x', team: a}\n"
	const overlap = "line 4: rule two may match the same reviews as the earlier rule one; those go to a, and not to b"
	for second, want := range map[string]string{
		`when: "action.name in ['pay', 'void']", team: b`:                 overlap,
		`when: "action.name != 'void'", team: b`:                          overlap,
		`when: "action.name == 'void' || category == 'c'", team: b`:       overlap,
		`when: "action.name == 'void' || action.name == 'undo'", team: b`: "",
		`when: "action.name == 'pay' && agent == 'y'", team: b`:           "",
		`when: "agent == 'y'", escalate: [{after: 2h, team: b}]`:          "no rule gives its reviews a team",
		`when: "true", team: a`:                                           "",
		`when: "vendor == 'acme'", team: a`:                               "which only the gate knows",
		`when: "true", timeout: 1h, escalate: [{after: 2h, team: b}]`:     "but its reviews expire after 1h",
	} {
		got := strings.Join(parse(t, first+"- {name: two, "+second+"}").Warnings(), "\n")
		if !strings.Contains(got, want) || (want == "" && got != "") {
			t.Errorf("%s: the warnings are %q, want %q", second, got, want)
		}
	}
}
