package mcp_test

import (
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAModelNamesATeam(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	s.Policy("teams: {art: {max_in_flight: 2}, finance: {}}\n" +
		"rules: [{name: pay, when: action.name == 'pay', team: finance}]")
	a := connect(t, s, s.MachineToken("agent", policy.Agent))

	a.call("request_approval", `{"key": "own", "title": "t", "team": "art"}`, `"team":"art"`)
	a.call("request_approval", `{"key": "ruled", "title": "t", "team": "art", "action": {"name": "pay"}}`,
		`"team":"finance"`)
	a.call("request_approval", `{"key": "typo", "title": "t", "team": "financ"}`, `"field":"team"`, "did you mean finance")
	a.call("request_admission", `{"key": "room", "count": 5, "team": "art"}`, `"granted":1`, `"team":"art"`)
}
