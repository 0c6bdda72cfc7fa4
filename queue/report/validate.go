package report

import (
	"cmp"
	"fmt"
	"math"
	"regexp"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/report/plan"
)

const (
	maxRuns    = 2000
	maxChecks  = 1000
	maxRecords = 100_000
	// maxWritten leaves room within MaxSize for a signature's base64, which adds a third, and for what Bind adds.
	maxWritten = 11 << 20
)

var (
	formats     = []Format{Native, ChaosToolkit, Litmus}
	bases       = []Basis{Runtime, Fixture, Sample, Imported}
	completions = []Completion{Complete, Partial, Dry}
	verdicts    = []Verdict{Pass, Fail, Inconclusive}
	roles       = []Role{Control, Faulted}
	outcomes    = []Outcome{Succeeded, Failed, Stopped}
	injections  = []Injection{Applied, InjectionFailed}
	phases      = []Phase{Baseline, During, After, Final}
	eventKinds  = []EventKind{FaultStarted, FaultEnded, FaultDetected, NotDetected, Recovered, NotRecovered, Noted}

	digestPattern = regexp.MustCompile(`^(sha256:[0-9a-f]{64})?$`)
)

// Validate refuses a report that is not well formed, that holds prose or addresses where evidence
// belongs, or that Read would not take back once signed. Read has already called it on what it returns.
func (r *Report) Validate() error {
	if err := r.validateFields(); err != nil {
		return err
	}
	if size := len(r.JSON()); size > maxWritten {
		const detail = "the report is %.1f MiB as Sluice writes it, and the most is %d MiB, " +
			"so that with a signature it fits in %d MiB; keep fewer readings or events"
		mebibytes := math.Ceil(float64(size)*10/(1<<20)) / 10 // rounded up to a tenth
		return problem.New(problem.TooLarge, "too_large", detail, mebibytes, maxWritten>>20, MaxSize>>20)
	}
	return nil
}

func (r *Report) validateFields() error {
	if err := r.validateHeading(); err != nil {
		return err
	}
	// The runs come first, because the validator learns from them the IDs that the other parts refer to.
	v := validator{runs: map[string]bool{}, checks: map[string]bool{}}
	if err := each("runs", r.Runs, maxRuns, v.run); err != nil {
		return err
	}
	if err := each("checks", r.Checks, maxChecks, v.check); err != nil {
		return err
	}
	return cmp.Or(
		plan.ValidateNotApplicable(r.NotApplicable),
		each("effects", r.Effects, maxRecords, v.effect),
		each("timeline", r.Timeline, maxRecords, v.event),
		each("journal", r.Journal, maxRecords, validateEntry),
		each("manual_steps", r.ManualSteps, maxChecks, func(field string, step plan.ManualStep) error {
			return check.Key(field+".description", step.Description)
		}),
		each("drill.unrecovered", cmp.Or(r.Drill, &Drill{}).Unrecovered, maxRecords, requiredCode),
		each("cleanup_receipt.removed", cmp.Or(r.Receipt, &Receipt{}).Removed, maxRecords, requiredCode),
		each("cleanup_receipt.remaining", cmp.Or(r.Receipt, &Receipt{}).Remaining, maxRecords, requiredCode),
	)
}

func (r *Report) validateHeading() error {
	return cmp.Or(
		check.OneOf("schema", r.Schema, Version),
		code("id", r.ID),
		check.Required("title", r.Title),
		check.Line("title", r.Title, check.MaxTitle),
		optional("format", r.Format, formats),
		check.OneOf("basis", r.Basis, bases...),
		check.Name("plan.id", r.Plan.ID),
		digest("plan.digest", r.Plan.Digest),
		check.Line("environment", r.Environment, check.MaxKey),
		check.Line("release", r.Release, check.MaxKey),
		check.Line("author", r.Author, check.MaxKey),
		digest("worker_digest", r.WorkerDigest),
		code("injector.name", r.Injector.Name),
		code("injector.version", r.Injector.Version),
		code("fixture_revision", r.FixtureRevision),
		check.OneOf("completion", r.Completion, completions...),
		code("stop_reason", r.StopReason),
		check.Line("fault.boundary", r.Fault.Boundary, check.MaxKey),
		check.Line("fault.response", string(r.Fault.Response), check.MaxKey),
		code("limits.fixture_tenant", r.Limits.FixtureTenant),
		count("limits.max_runs", r.Limits.MaxRuns),
		count("limits.call_budget", r.Limits.CallBudget),
		optional("verdict", r.StatedVerdict, verdicts),
	)
}

// validator remembers the IDs that later parts of a report may refer to, or must not repeat.
type validator struct{ runs, checks map[string]bool }

func (v validator) run(field string, run Run) error {
	return cmp.Or(
		requiredCode(field+".id", run.ID), once(v.runs, field+".id", run.ID),
		check.OneOf(field+".role", run.Role, roles...),
		optional(field+".outcome", run.Outcome, outcomes), optional(field+".injection", run.Injection, injections),
		code(field+".trace_id", run.TraceID), count(field+".calls", run.Calls),
		each(field+".proofs", run.Proofs, maxChecks, func(field string, proof Proof) error {
			return cmp.Or(requiredCode(field+".code", proof.Code), count(field+".count", proof.Count))
		}),
	)
}

func (v validator) check(field string, c Check) error {
	return cmp.Or(
		check.OneOf(field+".kind", c.Kind, plan.Kinds()...),
		check.Name(field+".id", c.ID), once(v.checks, field+".id", c.pointID()),
		check.Line(field+".description", c.Description, check.MaxTitle),
		optional(field+".answers", c.Answers, plan.Questions()),
		c.Validate(field),
		each(field+".readings", c.Readings, maxRecords, v.reading),
	)
}

func (v validator) reading(field string, reading Reading) error {
	return cmp.Or(
		check.OneOf(field+".phase", reading.Phase, phases...),
		v.knowsRun(field+".run", reading.Run, reading.Phase == During || reading.Phase == After),
		code(field+".value", string(reading.Value)), code(field+".error", reading.Error),
	)
}

func (v validator) effect(field string, effect Effect) error {
	return cmp.Or(v.knowsRun(field+".run", effect.Run, true), requiredCode(field+".key", effect.Key),
		code(field+".id", effect.ID), code(field+".tenant", effect.Tenant))
}

func (v validator) event(field string, event Event) error {
	if event.At.IsZero() {
		return problem.Field(field+".at", "is required")
	}
	return cmp.Or(check.OneOf(field+".kind", event.Kind, eventKinds...),
		v.knowsRun(field+".run", event.Run, event.Kind != Noted), code(field+".code", event.Code))
}

func (v validator) knowsRun(field, id string, required bool) error {
	if v.runs[id] || (id == "" && !required) {
		return nil
	}
	return problem.Field(field, "must be the id of one of the runs")
}

func validateEntry(field string, entry JournalEntry) error {
	return cmp.Or(
		requiredCode(field+".change", entry.Change),
		check.OneOf(field+".step", entry.Step, Steps()...),
		code(field+".code", entry.Code),
	)
}

func each[T any](field string, items []T, limit int, validate func(field string, item T) error) error {
	if err := check.Count(field, len(items), limit); err != nil {
		return err
	}
	for i, item := range items {
		if err := validate(fmt.Sprintf("%s[%d]", field, i), item); err != nil {
			return err
		}
	}
	return nil
}

// once refuses an ID that is in seen, and otherwise adds it.
func once(seen map[string]bool, field, id string) error {
	if seen[id] {
		return problem.Field(field, "is used twice; give each its own")
	}
	seen[id] = true
	return nil
}

func optional[T ~string](field string, value T, allowed []T) error {
	return check.OneOf(field, cmp.Or(value, allowed[0]), allowed...)
}

func count(field string, n int) error { return check.Between(field, n, 0, 1_000_000_000) }

func code(field, value string) error {
	if value == "" || plan.IsCode(value) {
		return nil
	}
	return problem.Field(field,
		"must be an ID, a number or a code of at most 128 characters; evidence holds no prose or addresses")
}

func requiredCode(field, value string) error {
	return cmp.Or(check.Required(field, value), code(field, value))
}

func digest(field, value string) error {
	if digestPattern.MatchString(value) {
		return nil
	}
	return problem.Field(field, "must be sha256: and 64 lower-case hex digits")
}
