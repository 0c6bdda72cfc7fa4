package plan_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
)

func TestAPlanThatLeavesOutATermIsRefusedOrWarnedOf(t *testing.T) {
	const refused, warned = "refused", "warned"
	for term, want := range map[string]string{
		"hypothesis":              refused,
		"environment":             refused,
		"steady_state":            refused,
		"fault":                   refused,
		"blast_radius":            refused,
		"retry_owner":             refused,
		"invariants":              warned,
		"abort_if":                warned,
		"cleanup":                 warned,
		"recovery_target_minutes": warned,
		"boundaries":              warned,
	} {
		withItsBlock := regexp.MustCompile(`(?m)^` + term + `:.*\n( .*\n)*|^ +` + term + `:.*\n`)
		p, err := plan.Parse(withItsBlock.ReplaceAll(reporttest.PlanYAML(t), nil))
		got, said := refused, fmt.Sprint(err)
		if err == nil {
			got, said = warned, fmt.Sprint(p.Warnings())
		}
		if got != want || !strings.Contains(said, term) {
			t.Errorf("without %s it is %s, want %s: %s", term, got, want, said)
		}
	}
}
