// Package plan reads an experiment's contract: what is broken on purpose, how far that may
// reach, and what must hold all the same. People write plans by hand and approve their digests.
package plan

import (
	_ "embed" // for the schema
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/ids"
)

// Version names this format in a plan's schema field.
const Version = "sluice.plan/v1"

//go:embed plan.schema.json
var schema []byte

// Schema returns the format's JSON Schema.
func Schema() []byte { return slices.Clone(schema) }

// Plan is an experiment's contract. Approved digests depend on its JSON form,
// so a field that is added later must be left out when it is empty.
type Plan struct {
	Schema                 string       `json:"schema,omitzero"`                   // The format's version; sluice.plan/v1 if left out.
	ID                     string       `json:"id,omitzero"`                       // The name that the plan keeps through its revisions.
	ExperimentID           string       `json:"experiment_id,omitzero"`            // Another spelling of id.
	Title                  string       `json:"title,omitzero"`                    // A heading for people.
	Environment            string       `json:"environment"`                       // The one environment where the plan may run.
	Hypothesis             string       `json:"hypothesis"`                        // What the experiment sets out to show.
	SteadyState            Checks       `json:"steady_state"`                      // Holds before the fault, and again after it.
	Invariants             Checks       `json:"invariants,omitempty"`              // Must never break, however fast the recovery.
	ServiceTargets         Checks       `json:"service_targets,omitempty"`         // Levels of service, read once a run has settled.
	Fault                  Fault        `json:"fault"`                             // The one thing that is broken on purpose.
	BlastRadius            BlastRadius  `json:"blast_radius"`                      // How far the experiment may reach.
	AbortIf                Checks       `json:"abort_if,omitempty"`                // The experiment stops when any of these is true.
	Expected               Checks       `json:"expected,omitempty"`                // What is true once a faulted run has settled.
	Cleanup                Checks       `json:"cleanup,omitempty"`                 // What is true once everything is put back.
	RecoveryTargetMinutes  float64      `json:"recovery_target_minutes,omitzero"`  // The longest time from fault to recovery.
	DetectionTargetSeconds float64      `json:"detection_target_seconds,omitzero"` // The longest time from fault to detection; 60 if left out.
	RecoveryPointSeconds   *float64     `json:"recovery_point_seconds,omitzero"`   // Makes this a recovery drill: the most work that may be lost.
	ManualSteps            []ManualStep `json:"manual_steps,omitempty"`            // What people must do to recover.
	Boundaries             []Boundary   `json:"boundaries,omitempty"`              // The calls out of the workflow that the experiment touches.
	Lab                    *Lab         `json:"lab,omitzero"`                      // How Sluice's lab runs the plan; absent where another tool does.

	NotApplicable map[Question]string `json:"not_applicable,omitempty"` // The review questions that do not apply, each with the reason.
}

// BlastRadius bounds an experiment.
type BlastRadius struct {
	FixtureTenant      string `json:"fixture_tenant"`       // The only tenant whose records may change.
	MaxRuns            int    `json:"max_runs"`             // The most workflow runs that may meet the fault.
	MaxDurationSeconds int    `json:"max_duration_seconds"` // The longest that the experiment may take, rollback apart.
	CallBudget         int    `json:"call_budget,omitzero"` // The most calls across the boundaries, in all runs together.
	Hosts              Words  `json:"hosts,omitempty"`      // Hosts that may be reached besides loopback.
}

// Boundary is one call from the workflow to something that it depends on.
type Boundary struct {
	Name                 string            `json:"name,omitzero"`                   // What the fault and the proxies call it; the dependency if left out.
	Dependency           string            `json:"dependency"`                      // What is called.
	DependsOn            Words             `json:"depends_on,omitempty"`            // What that in turn needs: a region, a provider, an account.
	RequestDeadline      duration.Duration `json:"request_deadline,omitzero"`       // How long one attempt may take.
	RetryOwner           Words             `json:"retry_owner"`                     // The one layer that retries, or none.
	MaxAttempts          int               `json:"max_attempts,omitzero"`           // The most attempts at one call.
	SideEffect           string            `json:"side_effect,omitzero"`            // What the call changes on the far side, or none.
	IdempotencyKey       string            `json:"idempotency_key,omitzero"`        // What makes a repeat harmless.
	Checkpoints          Words             `json:"checkpoints,omitempty"`           // What is saved before and after the call.
	UnknownOutcomeAction string            `json:"unknown_outcome_action,omitzero"` // What happens when no reply comes.
	Fallback             string            `json:"fallback,omitzero"`               // The boundary or dependency that stands in for this one.
	Evidence             Words             `json:"evidence,omitempty"`              // The records that show what really happened.
}

// ManualStep is something that a person must do before the workflow recovers.
type ManualStep struct {
	Description     string `json:"description"`               // What is done.
	NeedsSpecialist bool   `json:"needs_specialist,omitzero"` // Whether it is beyond whoever is on call.
}

// JSON is the plan in the one form that its digest covers. Parse reads it back.
func (p *Plan) JSON() []byte {
	data, _ := exactjson.Marshal(p)           // a parsed plan always encodes
	canonical, _ := exactjson.Canonical(data) // and what it encodes is JSON
	return canonical
}

// Digest names the plan's content. Comments, key order, quoting and encoding do not change it.
func (p *Plan) Digest() string { return ids.Digest(p.JSON()) }

// RecoveryTarget is the longest time from fault to recovery, or zero if the plan sets none.
func (p *Plan) RecoveryTarget() time.Duration {
	return time.Duration(p.RecoveryTargetMinutes * float64(time.Minute))
}

// DetectionTarget is the longest time from fault to detection.
func (p *Plan) DetectionTarget() time.Duration {
	if p.DetectionTargetSeconds == 0 {
		return time.Minute
	}
	return time.Duration(p.DetectionTargetSeconds * float64(time.Second))
}

// Boundary finds a boundary by its name.
func (p *Plan) Boundary(name string) (Boundary, bool) {
	if i := slices.IndexFunc(p.Boundaries, func(b Boundary) bool { return b.Name == name }); i >= 0 {
		return p.Boundaries[i], true
	}
	return Boundary{}, false
}

// HasSideEffect reports whether the plan says that the call changes something on the far side.
func (b Boundary) HasSideEffect() bool { return stated(b.SideEffect) }
