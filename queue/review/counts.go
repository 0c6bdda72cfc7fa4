package review

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// CountCap is the most that is counted row by row, which keeps such a count cheap. Pages show it as "99+".
const CountCap = 100

// PendingByKind reads the kept counts of pending reviews.
func PendingByKind(r store.Reader, project string) (map[KindName]int, error) {
	backlog, err := ReadBacklog(r, project)
	return backlog.ByKind(nil), err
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

// CountDueBy counts pending reviews with a deadline up to a time, as far as CountCap. teams are as in a Filter.
func CountDueBy(r store.Reader, project string, by time.Time, teams ...string) (int, error) {
	return countInLanes(r, project, teams, "deadline > 0 AND deadline <= ?", func(Lane) time.Time { return by })
}

// CountOpenedBefore counts reviews that have been pending since before a time, as far as CountCap.
func CountOpenedBefore(r store.Reader, project string, before time.Time) (int, error) {
	return countInLanes(r, project, nil, "opened_at < ?", func(Lane) time.Time { return before })
}

// countOverTarget counts the reviews that have waited longer than their own team's SLO, in that team's open time.
func countOverTarget(r store.Reader, rules *policy.Policy, project string, teams []string, now time.Time) (int, error) {
	return countInLanes(r, project, teams, "opened_at < ?", func(lane Lane) time.Time {
		return rules.HoursFor(lane.Team()).Before(now, rules.PressureFor(lane.Team()).SLO.Std())
	})
}

// CountClaimed counts the pending reviews that a person is looking at, as far as CountCap. teams are as in a Filter.
func CountClaimed(r store.Reader, project, person string, now time.Time, teams ...string) (int, error) {
	where := &store.Where{}
	where.And("claimed_by <> '' AND claimed_by = ? AND claimed_until > ?", person, now)
	addTeams(where, teams)
	return countPending(r, project, where.SQL(), where.Args()...)
}

const selectPending = "SELECT 1 FROM reviews WHERE project = ? AND state = 'pending' AND "

func countPending(r store.Reader, project, condition string, args ...any) (int, error) {
	var matching union
	matching.add(selectPending+condition, slices.Concat([]any{project}, args)...)
	return matching.cappedCount(r)
}

// countInLanes counts in the queues of some teams. The condition has one argument, which bound gives for each lane.
func countInLanes(
	r store.Reader, project string, teams []string, condition string, bound func(Lane) time.Time,
) (int, error) {
	backlog, err := ReadBacklog(r, project)
	if err != nil {
		return 0, err
	}
	var matching union
	for _, lane := range backlog.Lanes(teams) {
		matching.add(selectPending+"lane = ? AND "+condition, project, lane, bound(lane))
	}
	return matching.cappedCount(r)
}

func (u *union) cappedCount(r store.Reader) (int, error) {
	if len(u.queries) == 0 {
		return 0, nil
	}
	return store.Value[int](r, "SELECT count(*) FROM ("+u.sql()+" LIMIT ?) capped", u.with(CountCap)...)
}
