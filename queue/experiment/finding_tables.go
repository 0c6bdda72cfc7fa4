package experiment

import (
	"cmp"
	"slices"

	"github.com/sluice-console/sluice/store"
)

const (
	findingsTable  = "experiment_findings"
	findingCounter = "findings/" // by state
)

func registerFindings(schema *store.Schema) {
	schema.Tables(findingsTable, "report_findings")
	store.Project(schema, func(w store.Writer, e store.Event, opened FindingOpened) error {
		f := opened.finding(e)
		return cmp.Or(
			w.Exec("INSERT INTO experiment_findings VALUES (?, ?, ?, ?, ?, ?, 0, ?)", e.Stream, f.ID, f.Seq, f.PlanID, f.Point, f.State, store.JSON(f)),
			countFinding(w, e, f.State, +1),
			linkFinding(w, e, opened.Failure),
		)
	})
	store.Project(schema, func(w store.Writer, e store.Event, again FindingRecurred) error {
		return linkFinding(w, e, again.Failure)
	})
	projectFinding[FindingRecurred](schema)
	projectFinding[RiskAccepted](schema)
	projectFinding[RiskExpired](schema)
	projectFinding[FindingFixed](schema)
}

func projectFinding[T findingChange](schema *store.Schema) {
	store.Project(schema, func(w store.Writer, e store.Event, change T) error {
		f, err := selectByID[Finding](recordsAt(w, e), findingsTable, "finding", e.Subject)
		if err != nil {
			return err
		}
		before := f.State
		change.apply(&f, e)
		return cmp.Or(
			w.Exec("UPDATE experiment_findings SET state = ?, expires_at = ?, record = ? WHERE project = ? AND id = ?",
				f.State, cmp.Or(f.Risk, &Risk{}).ExpiresAt, store.JSON(f), e.Stream, f.ID),
			countFinding(w, e, f.State, +1),
			countFinding(w, e, before, -1),
		)
	})
}

func countFinding(w store.Writer, e store.Event, state FindingState, delta int64) error {
	return store.Count(w, e.Stream, findingCounter+string(state), delta)
}

func linkFinding(w store.Writer, e store.Event, failure Failure) error {
	return w.Exec("INSERT INTO report_findings VALUES (?, ?, ?)", e.Stream, failure.ReportID, e.Subject)
}

func (r records) findings(condition string, args ...any) ([]Finding, error) {
	found, err := selectAll[Finding](r, findingsTable, condition, args...)
	for i := range found {
		found[i] = found[i].asOf(r.now)
	}
	return found, err
}

func (r records) finding(id string) (Finding, error) {
	f, err := selectByID[Finding](r, findingsTable, "finding", id)
	return f.asOf(r.now), err
}

func (r records) findingsOf(reportID string) ([]Finding, error) {
	found, err := r.findings("id IN (SELECT finding_id FROM report_findings WHERE project = ? AND report_id = ?)", r.project, reportID)
	slices.SortFunc(found, func(a, b Finding) int { return cmp.Compare(a.Seq, b.Seq) })
	return found, err
}

func (r records) unfixed(planID string) ([]Finding, error) {
	return r.findings("plan_id = ? AND state <> 'fixed' ORDER BY point", planID)
}

// lapsed finds accepted risks that have expired since the last sweep.
func (r records) lapsed(limit int) ([]Finding, error) {
	return r.findings("state = 'accepted' AND expires_at <= ? ORDER BY expires_at, id LIMIT ?", r.now, limit)
}
