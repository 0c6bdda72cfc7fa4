package main

import (
	"testing"

	"github.com/sluice-console/sluice/client"
)

func TestAPersonGivesListsAndRevokesAnAllowanceFromTheTerminal(t *testing.T) {
	f := newSiteFixture(t)
	agent := f.Client(f.token)
	token := f.PersonalToken(f.dana)
	dana := func(args ...string) *process { return against(t, f.URL, token, "", args...) }
	submit := func(key, command string) client.Review {
		action := &client.Action{Name: "Bash", Args: map[string]string{"command": command, "description": key}}
		asked, err := agent.Submit(t.Context(), client.ReviewRequest{Key: key, Title: key, RunID: "session", Action: action})
		f.OK(err)
		return asked
	}
	first := submit("first", "npm test").ID
	dana("review", "approve", first, "--allow-count", "2").endsSaying(1, "--allow-for")
	dana("review", "approve", first, "--allow-for", "1h", "--allow-count", "0").endsSaying(1, "at least 1")
	dana("review", "approve", first, "--allow-for", "1h", "--allow-count", "2", "--allow-same", "command").
		endsSaying(0, "approved, with allowance")

	second := submit("second", "npm test")
	other := submit("other", "ls")
	if !second.Approved() || other.Approved() {
		t.Fatalf("the same command is %s, and another is %s", second.State, other.State)
	}
	id := second.Decision.AllowanceID
	dana("review", "show", second.ID).endsSaying(0, "approved under dana's allowance")
	dana("allowance", "list").endsSaying(0, id, "command", "1 of 2")
	f.agentRuns("allowance", "revoke", id).endsSaying(1, "forbidden")
	dana("allowance", "revoke", id).endsSaying(0, "revoked")
	dana("allowance", "list", "--json").endsSaying(0, "[]")

	dana("review", "approve", other.ID, "--allow-for", "1h", "--allow-any-args").endsSaying(0, "allowance")
	if third := submit("third", "make"); !third.Approved() {
		t.Errorf("with any arguments allowed, it is %s", third.State)
	}
}
