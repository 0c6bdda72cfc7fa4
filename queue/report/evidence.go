package report

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// Run is one pass through the workflow.
type Run struct {
	ID          string    `json:"id"`                    // Unique in the report.
	Role        Role      `json:"role"`                  // Whether it was to meet the fault.
	Outcome     Outcome   `json:"outcome,omitzero"`      // How its worker ended.
	TraceID     string    `json:"trace_id,omitzero"`     // The trace that it was given.
	StartedAt   time.Time `json:"started_at,omitzero"`   // When its worker first started.
	EndedAt     time.Time `json:"ended_at,omitzero"`     // When it settled or was stopped.
	Calls       int       `json:"calls,omitzero"`        // The calls that it made, or tried to make, across the boundaries.
	ExitCodes   []int     `json:"exit_codes,omitempty"`  // One for each start of its worker; -1 is a signal.
	Injection   Injection `json:"injection,omitzero"`    // What the injector says; absent if the trigger never fired.
	Proofs      []Proof   `json:"proofs,omitempty"`      // What was seen of the fault, apart from the injector's word.
	EffectsRead bool      `json:"effects_read,omitzero"` // Whether the far side's records were read, so that none listed means none happened.
}

// Role says whether a run was to meet the fault.
type Role string

// The roles of a run.
const (
	Control Role = "control"
	Faulted Role = "faulted"
)

// Outcome is how a run's worker ended.
type Outcome string

// The outcomes of a run.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Stopped   Outcome = "stopped" // by the runner
)

// Injection is the injector's own account of a fault.
type Injection string

// What an injector can say.
const (
	Applied         Injection = "applied"
	InjectionFailed Injection = "failed"
)

// Proof is a symptom of the fault that was observed.
type Proof struct {
	Code  string `json:"code"`  // What was seen, such as reply_dropped.
	Count int    `json:"count"` // How often.
}

// Check is one of a plan's statements with what was read for it.
type Check struct {
	Kind        plan.Kind     `json:"kind"`                 // The plan's list that it stands in.
	ID          string        `json:"id"`                   // Its ID there.
	Description string        `json:"description,omitzero"` // The statement, for people.
	Answers     plan.Question `json:"answers,omitzero"`     // The review question that it is evidence for.
	plan.Condition
	Readings []Reading `json:"readings,omitempty"` // What was observed.
}

// Reading is one observation. With no value it says that the probe could not be read.
type Reading struct {
	Phase Phase      `json:"phase"`          // When in the experiment.
	Run   string     `json:"run,omitzero"`   // Of which run; needed during and after.
	Value plan.Value `json:"value,omitzero"` // A number or a short code.
	Error string     `json:"error,omitzero"` // A code for why there is no value.
}

// Phase is a stage of an experiment.
type Phase string

// The phases.
const (
	Baseline Phase = "baseline" // before any run
	During   Phase = "during"   // while a run is under way
	After    Phase = "after"    // once it has settled
	Final    Phase = "final"    // after cleaning up
)

// Effect is one side effect, as the far side recorded it.
type Effect struct {
	Run    string `json:"run"`             // The run that caused it.
	Key    string `json:"key"`             // What it was for. Two effects with one key in one run are a duplicate.
	ID     string `json:"id,omitzero"`     // The far side's ID for it.
	Tenant string `json:"tenant,omitzero"` // Whose records it changed.
}

// Event is a moment on the timeline.
type Event struct {
	At   time.Time `json:"at"`            // When.
	Kind EventKind `json:"kind"`          // What.
	Run  string    `json:"run,omitzero"`  // In which run.
	Code string    `json:"code,omitzero"` // A detail.
}

// EventKind says what an event marks.
type EventKind string

// The kinds of event.
const (
	FaultStarted  EventKind = "fault_started"
	FaultEnded    EventKind = "fault_ended"
	FaultDetected EventKind = "detected"
	NotDetected   EventKind = "not_detected" // the observer stopped looking
	Recovered     EventKind = "recovered"
	NotRecovered  EventKind = "not_recovered" // the observer stopped waiting
	Noted         EventKind = "noted"         // anything else; see its code
)

// Drill is what a recovery drill lost. Its recovery time is on the timeline.
type Drill struct {
	RecoveryPoint duration.Duration  `json:"recovery_point"`        // The most work that may be lost.
	DataLoss      *duration.Duration `json:"data_loss,omitzero"`    // The work that was lost.
	Unrecovered   []string           `json:"unrecovered,omitempty"` // The IDs of what did not come back.
}

// JournalEntry is one step in making or undoing a change.
type JournalEntry struct {
	At     time.Time `json:"at,omitzero"`   // When.
	Change string    `json:"change"`        // Names the change.
	Step   Step      `json:"step"`          // How far it has come.
	Code   string    `json:"code,omitzero"` // A detail, such as why restoring failed.
}

// Step is a stage in the life of a change.
type Step string

// The steps, in order. RestorationFailed may be followed by another attempt.
const (
	Prepared             Step = "prepared"
	Revalidated          Step = "revalidated"
	MutationAttempted    Step = "mutation_attempted"
	MutationConfirmed    Step = "mutation_confirmed"
	RestorationAttempted Step = "restoration_attempted"
	RestorationFailed    Step = "restoration_failed"
	Restored             Step = "restored"
)

// Steps lists the steps in order.
func Steps() []Step {
	return []Step{
		Prepared,
		Revalidated,
		MutationAttempted,
		MutationConfirmed,
		RestorationAttempted,
		RestorationFailed,
		Restored,
	}
}

// Receipt is the runner's last look at what it had made.
type Receipt struct {
	At        time.Time `json:"at"`                  // When it looked.
	Removed   []string  `json:"removed,omitempty"`   // What is gone.
	Remaining []string  `json:"remaining,omitempty"` // What is not.
}

// RunsOf returns the runs with one role.
func (r *Report) RunsOf(role Role) []Run {
	return slices.DeleteFunc(slices.Clone(r.Runs), func(run Run) bool { return run.Role != role })
}

// Unrestored names the changes that a journal shows as attempted and not undone since.
func Unrestored(journal []JournalEntry) []string {
	var order []string
	open := map[string]bool{}
	for _, entry := range journal {
		if entry.Step == Prepared || entry.Step == Revalidated {
			continue
		}
		if _, seen := open[entry.Change]; !seen {
			order = append(order, entry.Change)
		}
		open[entry.Change] = entry.Step != Restored
	}
	return slices.DeleteFunc(order, func(change string) bool { return !open[change] })
}
