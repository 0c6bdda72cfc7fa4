package review

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/store"
)

// Backlog counts a project's pending reviews by lane and kind. It has no empty lane and no count of zero.
type Backlog map[Lane]map[KindName]int

// ReadBacklog reads the kept counters, all in one query.
//
// A kind's counter covers every lane, and each lane but the empty one has counters of its own. The empty lane has what
// is left over. So a review with no team moves one counter, as it does in a project with no teams.
func ReadBacklog(r store.Reader, project string) (Backlog, error) {
	counters, err := store.Counters(r, project, pendingCounter, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	backlog := Backlog{}
	for name, count := range counters {
		kind, lane, ofLane := strings.Cut(name, "/")
		backlog.add(Lane(lane), KindName(kind), int(count))
		if ofLane {
			backlog.add("", KindName(kind), -int(count))
		}
	}
	return backlog, nil
}

func (b Backlog) add(lane Lane, kind KindName, count int) {
	if b[lane] == nil {
		b[lane] = map[KindName]int{}
	}
	b[lane][kind] += count
	if b[lane][kind] == 0 {
		delete(b[lane], kind)
	}
	if len(b[lane]) == 0 {
		delete(b, lane)
	}
}

// ByKind counts what is in the queue of any of the teams, as Lane.IsFor reads them.
func (b Backlog) ByKind(teams []string) map[KindName]int {
	counts := map[KindName]int{}
	for _, lane := range b.Lanes(teams) {
		for kind, count := range b[lane] {
			counts[kind] += count
		}
	}
	return counts
}

// Count is the sum of ByKind.
func (b Backlog) Count(teams []string) (total int) {
	for _, count := range b.ByKind(teams) {
		total += count
	}
	return total
}

// Lanes lists, in order, the lanes that are in the queue of any of the teams. If kinds are given, it leaves out
// the lanes that have none of them.
func (b Backlog) Lanes(teams []string, kinds ...KindName) []Lane {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b)), func(lane Lane) bool {
		hasKind := slices.ContainsFunc(kinds, func(kind KindName) bool { return b[lane][kind] > 0 })
		return !lane.IsFor(teams) || (len(kinds) > 0 && !hasKind)
	})
}

// loadOn gives the lanes and the number of the approvals and questions that belong to a team. One that was escalated
// stays part of its own team's load, since that is the upstream which should slow down.
func (b Backlog) loadOn(team string) (lanes []Lane, pending int) {
	for _, lane := range b.Lanes([]string{team}, Approval, Question) {
		if lane.Team() == team {
			lanes = append(lanes, lane)
			pending += b[lane][Approval] + b[lane][Question]
		}
	}
	return lanes, pending
}

// counters names the kept counters that a review is in. It is in none unless it is pending.
func (r Review) counters() []string {
	if r.State != Pending {
		return nil
	}
	lane := r.Lane()
	names := []string{pendingCounter + string(r.Kind)}
	if lane != "" {
		names = append(names, pendingCounter+string(r.Kind)+"/"+string(lane))
	}
	if r.Team != "" && r.Kind.FromAgent() {
		names = append(names, loadCounter, loadCounter+r.Team)
	}
	if r.fold() != "" {
		names = append(names, foldCounters(lane)+r.fold())
	}
	return names
}

// foldCounters is the prefix of the counters of a lane's folds.
func foldCounters(lane Lane) string {
	if lane == "" {
		return foldCounter
	}
	return laneFoldCounter + string(lane) + "/"
}

// pendingLoad is the number that Backlog.loadOn gives. It reads only single counters, which a batch of commands
// remembers, so a submission pays no query for it.
func pendingLoad(r store.Reader, project, team string) (int, error) {
	ofTeam, err := store.Counter(r, project, loadCounter+team)
	if err != nil || team != "" {
		return int(ofTeam), err
	}
	all, err := pendingApprovals(r, project)
	return all - int(ofTeam), err // With the empty name, the counter is that of all teams together.
}
