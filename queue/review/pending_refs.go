package review

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice-console/sluice/store"
)

// PendingRef names a pending review, and is much cheaper to read than the review itself.
type PendingRef struct {
	ID    string
	Kind  KindName
	RunID string

	position string
}

// PendingOn lists, in the order of the queue, the pending reviews that are on any of some traces or in any
// of some runs. A trace matches a review's trace or its root. Each of the three matches gives up to limit reviews.
func PendingOn(r store.Reader, project string, traces, runs []string, limit int) ([]PendingRef, error) {
	found := map[string]PendingRef{}
	collect := func(row store.Row) error {
		ref, err := scanPendingRef(row)
		if err != nil {
			return err
		}
		found[ref.ID] = ref
		return nil
	}
	for column, values := range map[string][]string{"trace_id": traces, "root_trace_id": traces, "run_id": runs} {
		if len(values) == 0 {
			continue
		}
		args := []any{project}
		for _, value := range values {
			args = append(args, value)
		}
		query := selectPendingRefs + column + " <> '' AND " + column + " IN (" + store.Placeholders(len(values)) + ") LIMIT ?"
		if err := r.Each(collect, query, append(args, limit)...); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(found), byPosition), nil
}

// PendingFrom lists up to limit pending approvals that were submitted under a name, in the order of the queue.
func PendingFrom(r store.Reader, project, agent string, limit int) ([]PendingRef, error) {
	// The order, and the empty text, lead the planners to an index of pending reviews and not to that of all keys.
	const query = selectPendingRefs + "kind || '' IN ('approval', 'question') AND submitted_by IN (?, ?) " +
		"ORDER BY opened_at LIMIT ?"
	by := submitters(agent)
	found, err := store.All(r, scanPendingRef, query, project, by[0], by[1], limit)
	slices.SortFunc(found, byPosition)
	return found, err
}

const selectPendingRefs = "SELECT id, position, run_id, kind FROM reviews WHERE state = 'pending' AND project = ? AND "

func scanPendingRef(row store.Row) (ref PendingRef, err error) {
	err = row.Scan(&ref.ID, &ref.position, &ref.RunID, &ref.Kind)
	return ref, err
}

func byPosition(a, b PendingRef) int { return cmp.Compare(a.position, b.position) }
