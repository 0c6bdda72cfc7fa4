package incident

import (
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
)

// An incident does not resolve by itself while one of its actions has an unknown outcome.
// This file finds such actions from the incident, and recheck.go finds such incidents from the action.

// hasUnknown reports whether one of an incident's actions has an unknown outcome.
func hasUnknown(tx *store.Tx, i Incident) (bool, error) {
	inProject, err := store.Counter(tx, i.Project, gate.UnknownCounter)
	if err != nil {
		return false, err
	}
	if inProject == 0 {
		return false, nil
	}
	switch {
	case i.RootTraceID != "":
		traces, _, err := tracesUnder(tx, i.Project, i.RootTraceID)
		if err != nil {
			return false, err
		}
		return gate.AnyInDoubt(tx, i.Project, traces)
	case i.Vendor != "":
		f, err := gate.ReadFootprint(tx, i.Project, gate.Reach{Vendor: i.Vendor, Since: tx.Now()})
		return f.Unknown > 0, err
	default:
		return namesRunInDoubt(tx, i)
	}
}

// namesRunInDoubt reports whether an incident's alerts name a run that has an unknown outcome.
func namesRunInDoubt(r store.Reader, i Incident) (bool, error) {
	runs, err := gate.RunsInDoubt(r, i.Project)
	if err != nil {
		return false, err
	}
	for piece := range store.Pieces(runs) {
		args := []any{i.Project, i.ID}
		for _, run := range piece {
			args = append(args, run)
		}
		query := "SELECT 1 FROM incident_ties WHERE project = ? AND incident = ? AND kind = 'run' AND name IN (" +
			store.Placeholders(len(piece)) + ") LIMIT 1"
		named, err := store.Value[bool](r, query, args...)
		if err != nil {
			return false, err
		}
		if named {
			return true, nil
		}
	}
	return false, nil
}
