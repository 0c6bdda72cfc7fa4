// Package report holds the evidence of a fault experiment and computes what it shows.
// Read takes any supported file, and Assess gives the verdicts. Nothing here reads a clock or a store.
package report

import (
	_ "embed" // for the schema
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/plan"
)

const (
	// Version names this format in a report's schema field.
	Version = "sluice.report/v1"
	// PayloadType is the type of a signed report's payload.
	PayloadType = "application/vnd.sluice.report+json"
)

//go:embed report.schema.json
var schema []byte

// Schema returns the format's JSON Schema.
func Schema() []byte { return slices.Clone(schema) }

// Report is the evidence from one experiment: IDs, counts, outcomes and codes. Stored digests
// depend on its JSON form, so a field that is added later must be left out when it is empty.
type Report struct {
	Schema          string            `json:"schema"`                    // The format's version: sluice.report/v1.
	ID              string            `json:"id,omitzero"`               // The runner's ID for this execution of the plan.
	Title           string            `json:"title"`                     // A heading for people.
	Format          Format            `json:"format,omitzero"`           // The format that the evidence first had; sluice if left out.
	Basis           Basis             `json:"basis"`                     // What the experiment ran against.
	Plan            PlanRef           `json:"plan"`                      // The plan that was followed.
	Environment     string            `json:"environment,omitzero"`      // Where it ran.
	Release         string            `json:"release,omitzero"`          // The release that the evidence speaks for.
	Author          string            `json:"author,omitzero"`           // Who ran it.
	WorkerDigest    string            `json:"worker_digest,omitzero"`    // The digest of the process under test.
	Injector        Injector          `json:"injector,omitzero"`         // The tool that made the fault.
	FixtureRevision string            `json:"fixture_revision,omitzero"` // Names the test data.
	Seed            int64             `json:"seed,omitzero"`             // What random choices were drawn from.
	StartedAt       time.Time         `json:"started_at,omitzero"`       // When the experiment began.
	EndedAt         time.Time         `json:"ended_at,omitzero"`         // When it ended, cleanup included.
	Completion      Completion        `json:"completion"`                // Whether it ran to its end.
	StopReason      string            `json:"stop_reason,omitzero"`      // A code for why it did not.
	Fault           Fault             `json:"fault,omitzero"`            // What was broken.
	Limits          Limits            `json:"limits,omitzero"`           // The plan's bounds and targets.
	Runs            []Run             `json:"runs,omitempty"`            // The control and the faulted runs.
	Checks          []Check           `json:"checks,omitempty"`          // The plan's checks, with their readings.
	Effects         []Effect          `json:"effects,omitempty"`         // The far side's records of side effects.
	Timeline        []Event           `json:"timeline,omitempty"`        // What happened when.
	ManualSteps     []plan.ManualStep `json:"manual_steps,omitempty"`    // What people had to do to recover.
	Drill           *Drill            `json:"drill,omitzero"`            // What a recovery drill lost.
	Journal         []JournalEntry    `json:"journal,omitempty"`         // The rollback journal, in order.
	Receipt         *Receipt          `json:"cleanup_receipt,omitzero"`  // What was found after cleaning up.
	StatedVerdict   Verdict           `json:"verdict,omitzero"`          // What the writer believes. Sluice computes its own.

	NotApplicable map[plan.Question]string `json:"not_applicable,omitempty"` // The review questions that the plan says do not apply, with its reasons.
}

// PlanRef names a plan and its exact revision.
type PlanRef struct {
	ID     string `json:"id"`              // The plan's ID.
	Digest string `json:"digest,omitzero"` // The revision's digest.
}

// Injector is the tool that made the fault.
type Injector struct {
	Name    string `json:"name"`             // The tool.
	Version string `json:"version,omitzero"` // Its version.
}

// Fault names what was broken, in the plan's words.
type Fault struct {
	Boundary string        `json:"boundary"` // Where.
	Response plan.Response `json:"response"` // How.
}

// Limits repeats the plan's bounds, so that a report can be assessed by itself.
type Limits struct {
	FixtureTenant   string            `json:"fixture_tenant,omitzero"`   // The only tenant whose records may change.
	MaxRuns         int               `json:"max_runs,omitzero"`         // The most faulted runs.
	CallBudget      int               `json:"call_budget,omitzero"`      // The most calls in all runs together.
	MaxDuration     duration.Duration `json:"max_duration,omitzero"`     // The longest time from the first run's start to the last one's end.
	DetectionTarget duration.Duration `json:"detection_target,omitzero"` // The longest time from fault to detection.
	RecoveryTarget  duration.Duration `json:"recovery_target,omitzero"`  // The longest time from fault to recovery.
}

// Format is a kind of file that Read understands.
type Format string

// The formats.
const (
	Native       Format = "sluice"
	ChaosToolkit Format = "chaostoolkit"
	Litmus       Format = "litmus"
)

// Basis says what an experiment ran against.
type Basis string

// The bases of evidence.
const (
	Runtime  Basis = "runtime"  // the release's real process
	Fixture  Basis = "fixture"  // a stand-in for it
	Sample   Basis = "sample"   // one of Sluice's sample workflows
	Imported Basis = "imported" // another tool's file, which does not say
)

// Completion says whether an experiment ran to its end.
type Completion string

// The ways that an experiment ends.
const (
	Complete Completion = "complete"
	Partial  Completion = "partial"
	Dry      Completion = "dry"
)

// JSON is the report as a file, which Read takes back. It holds only the fields of this format.
func (r *Report) JSON() []byte {
	data, _ := exactjson.Marshal(r) // a valid report always encodes
	return []byte(exactjson.Indent(data) + "\n")
}

// Digest names the report's content, however its file was laid out and whoever signed it.
func (r *Report) Digest() string {
	canonical, _ := exactjson.Canonical(r.JSON()) // it is JSON
	return ids.Digest(canonical)
}

// Sign wraps the report in a signed envelope. That of a valid report is within MaxSize.
func (r *Report) Sign(key dsse.PrivateKey) *dsse.Envelope {
	return dsse.Sign(key, PayloadType, r.JSON())
}
