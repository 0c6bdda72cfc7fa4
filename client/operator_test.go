package client_test

import (
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
)

func TestAHaltOnAnAgentStopsOnlyThatAgent(t *testing.T) {
	f := newFixture(t)
	halt, err := f.admin.Halt(t.Context(), client.HaltRequest{Agent: "payer", Reason: "It loops."})
	f.OK(err)
	if halt.Agent != "payer" {
		t.Errorf("the halt is %+v", halt)
	}
	if _, err := f.agent.Gate(t.Context(), payment("a"), mustNotRun(t)); client.Code(err) != "halted" {
		t.Errorf("under the halt: %v", err)
	}
	checked, err := f.agent.Check(t.Context(), client.ReviewRequest{Action: &client.Action{Name: "pay"}})
	f.OK(err)
	if checked.Verdict != client.VerdictDeny || checked.HaltID != halt.ID {
		t.Errorf("a check under the halt: %+v", checked)
	}
	other := f.Client(f.MachineToken("other", policy.Agent))
	_, err = other.Gate(t.Context(), payment("b"), endsWith(nil))
	f.OK(err)

	f.OK(f.admin.LiftHalt(t.Context(), halt.ID))
	_, err = f.agent.Gate(t.Context(), payment("a"), endsWith(nil))
	f.OK(err)
}

func TestOnlyAnOperatorMarksAnAttemptUnknown(t *testing.T) {
	f := newFixture(t)
	grant, err := f.agent.Begin(t.Context(), payment("a"))
	f.OK(err)
	if _, err := f.agent.MarkUnknown(t.Context(), grant.ID, grant.AttemptID, "Gone."); client.Code(err) != "forbidden" {
		t.Errorf("as the agent: %v", err)
	}
	action, err := f.admin.MarkUnknown(t.Context(), grant.ID, grant.AttemptID, "Its pod is gone.")
	f.OK(err)
	if action.State != client.Unknown {
		t.Errorf("the action is %s", action.State)
	}
	if _, err := f.agent.Begin(t.Context(), payment("a")); client.Code(err) != "outcome_unknown" {
		t.Errorf("another attempt: %v", err)
	}
}
