package queue

import (
	"context"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/store"
)

// mostNames bounds each list of HaltNames.
const mostNames = 100

// HaltNames are names that a halt could be given. Vendors and agents are in order of name, and runs as /runs has them.
type HaltNames struct{ Vendors, Agents, Runs []string }

// HaltNames reads the names to offer to somebody who is setting a halt.
func (q *Queue) HaltNames(ctx context.Context, actor policy.Actor) (HaltNames, error) {
	return policy.Query(ctx, q.Guard, actor, policy.Read, func(r store.Reader) (HaltNames, error) {
		return readHaltNames(r, actor.Project)
	})
}

func readHaltNames(r store.Reader, project string) (HaltNames, error) {
	// This steps through the index from one vendor to the next, so it costs the same with any number of actions.
	const selectVendors = `WITH RECURSIVE known (name, place) AS (
			SELECT min(vendor), 1 FROM actions WHERE project = ? AND vendor <> ''
			UNION ALL
			SELECT (SELECT min(vendor) FROM actions WHERE project = ? AND vendor <> '' AND vendor > known.name), place + 1
			FROM known WHERE name IS NOT NULL AND place < ?)
		SELECT name FROM known WHERE name IS NOT NULL ORDER BY place`
	vendors, err := store.All(r, store.Column[string], selectVendors, project, project, mostNames)
	if err != nil {
		return HaltNames{}, err
	}
	const selectAgents = "SELECT name FROM tokens WHERE project = ? AND kind = ? AND revoked_at = 0 ORDER BY name LIMIT ?"
	agents, err := store.All(r, store.Column[string], selectAgents, project, policy.Agent, mostNames)
	if err != nil {
		return HaltNames{}, err
	}
	runs, err := search.Runs(r, project, search.Query{}, store.Paging{Limit: mostNames})
	if err != nil {
		return HaltNames{}, err
	}
	names := HaltNames{Vendors: vendors, Agents: agents}
	for _, run := range runs.Items {
		names.Runs = append(names.Runs, run.ID)
	}
	return names, nil
}

// HaltWarnings says, by the halt's ID, which of the halts name something that the project has never seen.
// Such a halt is in force, since work may be stopped before it starts. But more often its name is mistyped.
func (q *Queue) HaltWarnings(ctx context.Context, actor policy.Actor, halts ...gate.Halt) (map[string]string, error) {
	return policy.Query(ctx, q.Guard, actor, policy.Read, func(r store.Reader) (map[string]string, error) {
		var unmatched []gate.Halt
		for _, halt := range halts {
			known, err := isKnownTarget(r, actor.Project, halt.Target)
			if err != nil {
				return nil, err
			}
			if !known {
				unmatched = append(unmatched, halt)
			}
		}
		warnings := map[string]string{}
		if len(unmatched) == 0 {
			return warnings, nil
		}
		names, err := readHaltNames(r, actor.Project)
		for _, halt := range unmatched {
			warnings[halt.ID] = "no call for " + halt.String() + " has passed the gate so far" + names.suggest(halt.Target)
		}
		return warnings, err
	})
}

// HaltWarning is HaltWarnings for a halt that has just been set. It is empty if that fails, because the halt is in
// force and must not look as if it had failed.
func (q *Queue) HaltWarning(ctx context.Context, actor policy.Actor, halt gate.Halt) string {
	warnings, _ := q.HaltWarnings(ctx, actor, halt)
	return warnings[halt.ID]
}

func (n HaltNames) suggest(target gate.Target) string {
	switch {
	case target.Vendor != "":
		return words.Suggestion(target.Vendor, n.Vendors)
	case target.RunID != "":
		return words.Suggestion(target.RunID, n.Runs)
	default:
		return ""
	}
}

// isKnownTarget is true of any agent, since the gate refuses to halt one that it does not know.
func isKnownTarget(r store.Reader, project string, target gate.Target) (bool, error) {
	switch {
	case target.Vendor != "":
		const query = "SELECT 1 FROM actions WHERE project = ? AND vendor <> '' AND vendor = ? LIMIT 1"
		return store.Value[bool](r, query, project, target.Vendor)
	case target.RunID != "":
		_, found, err := search.FindRun(r, project, target.RunID)
		return found, err
	case target.RootTraceID != "":
		return isKnownTrace(r, project, target.RootTraceID)
	default:
		return true, nil
	}
}

func isKnownTrace(r store.Reader, project, id string) (bool, error) {
	for _, query := range []string{
		"SELECT 1 FROM actions WHERE project = ? AND trace_id <> '' AND trace_id = ? LIMIT 1",
		"SELECT 1 FROM actions WHERE project = ? AND root_trace_id <> '' AND root_trace_id = ? LIMIT 1",
		"SELECT 1 FROM trace_roots WHERE project = ? AND trace_id = ?",
		"SELECT 1 FROM trace_roots WHERE project = ? AND root_id = ? LIMIT 1",
		"SELECT 1 FROM incident_ties WHERE project = ? AND kind = 'trace' AND name = ? LIMIT 1",
	} {
		known, err := store.Value[bool](r, query, project, id)
		if err != nil || known {
			return known, err
		}
	}
	return false, nil
}
