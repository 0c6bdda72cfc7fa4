package experiment

import (
	"slices"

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
	projectFinding[FixLapsed](schema)
	projectFinding[RiskOwnerLeft](schema)
	projectFinding[FailureRetracted](schema)
	store.Project(schema, func(w store.Writer, e store.Event, retracted FailureRetracted) error {
		const unlink = "DELETE FROM report_findings WHERE project = ? AND report_id = ? AND finding_id = ?"
		return w.Exec(unlink, e.Stream, retracted.ReportID, e.Subject)
	})
	store.Project(schema, func(w store.Writer, e store.Event, signature Signature) error {
		const update = "UPDATE experiment_findings SET fix_key = ? WHERE project = ? AND fixed_by <> '' AND fixed_by = ?"
		return w.Exec(update, signature.KeyID, e.Stream, e.Subject)
	})
}

func applyFindingOpened(w store.Writer, e store.Event, opened FindingOpened) error {
	f := opened.finding(e)
	const insert = "INSERT INTO experiment_findings VALUES (?, ?, ?, ?, ?, ?, 0, ?, '', '', '')"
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
		if err := updateFinding(w, e, f); err != nil {
			return err
		}
		if err := countFinding(w, e, f.State, +1); err != nil {
			return err
		}
		return countFinding(w, e, before, -1)
	})
}

func updateFinding(w store.Writer, e store.Event, f Finding) error {
	var risk Risk
	if f.Risk != nil {
		risk = *f.Risk
	}
	var fixKey string
	if f.FixedBy != "" {
		fix, err := recordsAt(w, e).report(f.FixedBy)
		if err != nil {
			return err
		}
		if fix.isSigned() {
			fixKey = fix.Signature.KeyID
		}
	}
	const update = `UPDATE experiment_findings
		SET state = ?, expires_at = ?, record = ?, risk_owner = ?, fixed_by = ?, fix_key = ? WHERE project = ? AND id = ?`
	return w.Exec(update, f.State, risk.ExpiresAt, store.JSON(f), risk.Owner, f.FixedBy, fixKey, e.Stream, f.ID)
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
	return r.current(found...)
}

// current shows findings as they stand now. It reads the members only if a risk depends on them.
func (r records) current(findings ...Finding) ([]Finding, error) {
	var members []string
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Covered(r.now) }) {
		var err error
		members, err = r.members()
		if err != nil {
			return nil, err
		}
	}
	for i := range findings {
		findings[i] = findings[i].asOf(r.now, members)
		findings[i].reword()
	}
	return findings, nil
}

func (r records) finding(id string) (Finding, error) {
	f, err := selectByID[Finding](r, findingsTable, "finding", id)
	if err != nil {
		return Finding{}, err
	}
	current, err := r.current(f)
	if err != nil {
		return Finding{}, err
	}
	return current[0], nil
}

func (r records) findingsOf(reportID string) ([]Finding, error) {
	const ofReport = "id IN (SELECT finding_id FROM report_findings WHERE project = ? AND report_id = ?)"
	found, err := r.findings(ofReport, r.project, reportID)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(found, byAge)
	return found, nil
}

func (r records) unfixed(planID string) ([]Finding, error) {
	return r.findings("plan_id = ? AND state <> 'fixed' ORDER BY point, seq", planID)
}

// acceptedIn lists a plan's findings whose accepted risks stand.
func (r records) acceptedIn(planID string) ([]Finding, error) {
	found, err := r.findings("state = 'accepted' AND plan_id = ?", planID)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(found, func(f Finding) bool { return f.State != Accepted }), nil
}

// lapsed finds accepted risks that have ended since the last sweep.
func (r records) lapsed(limit int) ([]Finding, error) {
	ended, args, err := r.riskEnded()
	if err != nil {
		return nil, err
	}
	return r.findings("state = 'accepted' AND "+ended+" ORDER BY expires_at, id LIMIT ?", append(args, limit)...)
}

// riskEnded is the condition that an accepted risk has expired, or lost its owner.
func (r records) riskEnded() (condition string, args []any, err error) {
	const query = "SELECT DISTINCT risk_owner FROM experiment_findings WHERE project = ? AND state = 'accepted'"
	owners, err := store.All(r, store.Column[string], query, r.project)
	if err != nil {
		return "", nil, err
	}
	var members []string
	if len(owners) > 0 {
		members, err = r.members()
		if err != nil {
			return "", nil, err
		}
	}
	condition, args = "expires_at <= ?", []any{r.now}
	for _, owner := range owners {
		if !slices.Contains(members, owner) {
			condition += " OR risk_owner = ?"
			args = append(args, owner)
		}
	}
	return "(" + condition + ")", args, nil
}
