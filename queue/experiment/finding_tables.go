package experiment

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-console/sluice/store"
)

const (
	findingsTable  = "experiment_findings"
	findingCounter = "findings/" // by state
)

func registerFindings(schema *store.Schema) {
	schema.Tables(findingsTable, "report_findings")
	store.Project(schema, applyFindingOpened)
	store.Project(schema, func(w store.Writer, e store.Event, again FindingRecurred) error {
		return linkFinding(w, e, again.Failure)
	})
	projectFinding[FindingRecurred](schema)
	projectFinding[RiskAccepted](schema)
	projectFinding[RiskExpired](schema)
	projectFinding[FindingFixed](schema)
}

func applyFindingOpened(w store.Writer, e store.Event, opened FindingOpened) error {
	f := opened.finding(e)
	const insert = "INSERT INTO experiment_findings VALUES (?, ?, ?, ?, ?, ?, 0, ?)"
	if err := w.Exec(insert, e.Stream, f.ID, f.Seq, f.PlanID, f.Point, f.State, store.JSON(f)); err != nil {
		return err
	}
	if err := countFinding(w, e, f.State, +1); err != nil {
		return err
	}
	return linkFinding(w, e, opened.Failure)
}

func projectFinding[T findingChange](schema *store.Schema) {
	store.Project(schema, func(w store.Writer, e store.Event, change T) error {
		f, err := selectByID[Finding](recordsAt(w, e), findingsTable, "finding", e.Subject)
		if err != nil {
			return err
		}
		before := f.State
		change.apply(&f, e)
		var expiresAt time.Time
		if f.Risk != nil {
			expiresAt = f.Risk.ExpiresAt
		}
		const update = "UPDATE experiment_findings SET state = ?, expires_at = ?, record = ? WHERE project = ? AND id = ?"
		if err := w.Exec(update, f.State, expiresAt, store.JSON(f), e.Stream, f.ID); err != nil {
			return err
		}
		if err := countFinding(w, e, f.State, +1); err != nil {
			return err
		}
		return countFinding(w, e, before, -1)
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
	if err != nil {
		return nil, err
	}
	for i := range found {
		found[i] = found[i].asOf(r.now)
	}
	return found, nil
}

func (r records) finding(id string) (Finding, error) {
	f, err := selectByID[Finding](r, findingsTable, "finding", id)
	if err != nil {
		return Finding{}, err
	}
	return f.asOf(r.now), nil
}

func (r records) findingsOf(reportID string) ([]Finding, error) {
	const ofReport = "id IN (SELECT finding_id FROM report_findings WHERE project = ? AND report_id = ?)"
	found, err := r.findings(ofReport, r.project, reportID)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(found, func(a, b Finding) int { return cmp.Compare(a.Seq, b.Seq) })
	return found, nil
}

func (r records) unfixed(planID string) ([]Finding, error) {
	return r.findings("plan_id = ? AND state <> 'fixed' ORDER BY point", planID)
}

// lapsed finds accepted risks that have expired since the last sweep.
func (r records) lapsed(limit int) ([]Finding, error) {
	return r.findings("state = 'accepted' AND expires_at <= ? ORDER BY expires_at, id LIMIT ?", r.now, limit)
}
