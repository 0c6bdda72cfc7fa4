package review

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/store"
)

// CountCap is the most that is counted row by row, which keeps such a count cheap. Pages show it as "99+".
const CountCap = 100

// PendingByKind reads the kept counts of pending reviews.
func PendingByKind(r store.Reader, project string) (map[KindName]int, error) {
	counters, err := store.Counters(r, project, pendingCounter, len(KindNames))
	if err != nil {
		return nil, err
	}
	counts := map[KindName]int{}
	for kind, count := range counters {
		counts[KindName(kind)] = int(count)
	}
	return counts, nil
}

// pendingApprovals counts the pending reviews that agents have submitted, questions included.
func pendingApprovals(r store.Reader, project string) (int, error) {
	approvals, err := store.Counter(r, project, pendingCounter+string(Approval))
	if err != nil {
		return 0, err
	}
	questions, err := store.Counter(r, project, pendingCounter+string(Question))
	return int(approvals + questions), err
}

// CountDueBy counts pending reviews with a deadline up to a time, as far as CountCap.
func CountDueBy(r store.Reader, project string, by time.Time) (int, error) {
	return countPending(r, project, "deadline > 0 AND deadline <= ?", by)
}

// CountOpenedBefore counts reviews that have been pending since before a time, as far as CountCap.
func CountOpenedBefore(r store.Reader, project string, before time.Time) (int, error) {
	return countPending(r, project, "opened_at < ?", before)
}

// CountClaimed counts the pending reviews that a person is looking at, as far as CountCap.
func CountClaimed(r store.Reader, project, person string, now time.Time) (int, error) {
	return countPending(r, project, "claimed_by <> '' AND claimed_by = ? AND claimed_until > ?", person, now)
}

func countPending(r store.Reader, project, condition string, args ...any) (int, error) {
	matching := "SELECT 1 FROM reviews WHERE project = ? AND state = 'pending' AND " + condition + " LIMIT ?"
	args = slices.Concat([]any{project}, args, []any{CountCap})
	return store.Value[int](r, "SELECT count(*) FROM ("+matching+") capped", args...)
}
