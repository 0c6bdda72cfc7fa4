package experiment

import (
	"encoding/json"
	"slices"

	"github.com/sluice-console/sluice/store"
)

// retractFailures takes a report's failures out of their findings: all of them if it is withdrawn, and otherwise
// those that were a judgement which has been corrected. Every other report's failure stays.
func retractFailures(tx *store.Tx, of Report) error {
	findings, err := recordsIn(tx).findingsOf(of.ID)
	if err != nil {
		return err
	}
	for _, f := range findings {
		retracted := FailureRetracted{ReportID: of.ID}
		switch {
		case of.IsWithdrawn():
			retracted.Cause = ReportWasWithdrawn
		case of.judged(f.Point) && slices.Contains(of.Passed, f.Point):
			retracted.Cause = JudgementCorrected
		default:
			continue
		}
		if err := retractFailure(tx, f, retracted); err != nil {
			return err
		}
	}
	return nil
}

func retractFailure(tx *store.Tx, f Finding, retracted FailureRetracted) error {
	if f.Failures == 1 {
		return tx.AppendAs(store.SystemActor, f.ID, retracted)
	}
	remaining, digest, err := recordsIn(tx).failureWithout(f, retracted.ReportID)
	if err != nil {
		return err
	}
	retracted.Remaining = &remaining
	retracted.Digest = digest
	if err := tx.AppendAs(store.SystemActor, f.ID, retracted); err != nil {
		return err
	}
	return fixByRecentRun(tx, f.ID)
}

// failureWithout combines a finding's other failures, and gives the revision under which the first of them came.
// If there are too many to read, the finding keeps what it has, which asks no less of a fix.
func (r records) failureWithout(f Finding, reportID string) (combined Failure, digest string, err error) {
	failures, err := r.recentFailures(f.ID)
	if err != nil {
		return Failure{}, "", err
	}
	if len(failures) < f.Failures {
		return f.Failure, f.Digest, nil
	}
	failures = slices.DeleteFunc(failures, func(failure Failure) bool { return failure.ReportID == reportID })
	combined = failures[0]
	for _, failure := range failures[1:] {
		combined = combined.with(failure)
	}
	first, err := r.report(failures[len(failures)-1].ReportID)
	return combined, first.Plan.Digest, err
}

// recentFailures reads a finding's failures from its last events, the last to arrive first.
// It leaves out those that were retracted.
func (r records) recentFailures(findingID string) (failures []Failure, err error) {
	const mostEvents = 100
	const query = "SELECT type, data FROM events WHERE stream = ? AND subject = ? ORDER BY seq DESC LIMIT ?"
	retracted := map[string]bool{}
	err = r.Each(func(row store.Row) error {
		var eventType, data string
		if err := row.Scan(&eventType, &data); err != nil {
			return err
		}
		var failure Failure // The three events below have its report_id, and the first two the rest of it.
		if err := json.Unmarshal([]byte(data), &failure); err != nil {
			return err
		}
		switch eventType {
		case FindingOpened{}.EventType(), FindingRecurred{}.EventType():
			if !retracted[failure.ReportID] {
				failures = append(failures, failure)
			}
		case FailureRetracted{}.EventType():
			retracted[failure.ReportID] = true
		}
		return nil
	}, query, r.project, findingID, mostEvents)
	return failures, err
}
