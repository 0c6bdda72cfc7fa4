package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Lane says whose queue a review is in: its team, then each team that it was escalated to, with a space before each.
// So a review with no team is in the empty lane, until it is escalated.
//
// A review is in exactly one lane, and the indexes and counters of pending reviews start with the lane. A team's queue
// is a merge of the few lanes that name it. So it costs nothing for what waits in other lanes, and the queues of two
// teams can be added up without counting a review twice.
type Lane string

// Lane is the lane that the review is in now.
func (r Review) Lane() Lane {
	return Lane(strings.Join(append([]string{r.Team}, r.EscalatedTo...), " "))
}

func (l Lane) teams() []string { return strings.Split(string(l), " ") }

// Team is the team that the lane's reviews belong to, or empty if they have none.
func (l Lane) Team() string { return l.teams()[0] }

// EscalatedTo lists the teams that the lane's reviews have been escalated to.
func (l Lane) EscalatedTo() []string { return l.teams()[1:] }

// IsFor reports whether the lane is in the queue of any of the teams. The empty name stands for the reviews with
// no team, and no names at all for the whole queue.
func (l Lane) IsFor(teams []string) bool {
	return len(teams) == 0 || slices.ContainsFunc(l.teams(), func(t string) bool { return slices.Contains(teams, t) })
}

// NoTeam stands for the reviews that have no team, where a team is named in an address. No team can have this name.
const NoTeam = "-"

// TeamsNamed turns the team that an address names, if any, into the Teams of a Filter.
func TeamsNamed(name string) []string {
	switch name {
	case "":
		return nil
	case NoTeam:
		return []string{""}
	default:
		return []string{name}
	}
}

// CheckTeams refuses a filter for pending reviews that names a team which the policy does not have, so that a typing
// mistake does not look like an empty queue. A team that has been dropped can still have closed reviews.
func (s *Service) CheckTeams(ctx context.Context, actor policy.Actor, filter Filter) error {
	if len(filter.Teams) == 0 || filter.state() != Pending {
		return nil
	}
	rules, err := s.policies.InForce(ctx, actor)
	if err != nil {
		return err
	}
	for _, team := range filter.Teams {
		if err := rules.CheckTeam("team", team); err != nil {
			return err
		}
	}
	return nil
}

// addTeams is Lane.IsFor as a condition, for a query that does not go by the lanes' indexes.
func addTeams(where *store.Where, teams []string) {
	if len(teams) == 0 {
		return
	}
	// LIKE would not do, since it ignores case on one database only.
	const namesTeam = "replace(' ' || lane || ' ', ?, '') <> ' ' || lane || ' '"
	args := make([]any, len(teams))
	for i, team := range teams {
		args[i] = " " + team + " "
	}
	where.And("("+strings.Join(slices.Repeat([]string{namesTeam}, len(teams)), " OR ")+")", args...)
}

// union gathers queries with the same columns, usually one for each lane. Each can then read an index in its order,
// which a single query with a list of lanes could not.
type union struct {
	queries []string
	args    []any
}

func (u *union) add(query string, args ...any) {
	u.queries = append(u.queries, query)
	u.args = append(u.args, args...)
}

// mostInUnion keeps a statement well below SQLite's limit of 500 queries in one union.
const mostInUnion = 100

// sql joins the queries. There must be at least one.
func (u *union) sql() string {
	const unionAll = " UNION ALL "
	if len(u.queries) <= mostInUnion {
		return strings.Join(u.queries, unionAll)
	}
	var groups []string
	for group := range slices.Chunk(u.queries, mostInUnion) {
		groups = append(groups, "SELECT * FROM ("+strings.Join(group, unionAll)+") grouped")
	}
	return strings.Join(groups, unionAll)
}

// with gives the queries' arguments, and then some more.
func (u *union) with(more ...any) []any { return slices.Concat(u.args, more) }

// goesByLane reports whether the list is read from the indexes that start with the lane.
func (f Filter) goesByLane() bool {
	hasNarrowerIndex := cmp.Or(f.ClaimedBy, f.Key, f.RunID, f.Owner) != ""
	return f.state() == Pending && !hasNarrowerIndex
}

// lanes lists the lanes in which the filter may find something pending.
func (f Filter) lanes(r store.Reader, project string) ([]Lane, error) {
	if f.Lane != nil {
		return []Lane{*f.Lane}, nil
	}
	backlog, err := ReadBacklog(r, project)
	return backlog.Lanes(f.Teams, f.Kinds...), err
}

// mergeLanes takes a page from each lane of the filter, and merges them.
func (f Filter) mergeLanes(r store.Reader, project string, where *store.Where, limit int) ([]Review, error) {
	lanes, err := f.lanes(r, project)
	if err != nil || len(lanes) == 0 {
		return nil, err
	}
	halves := []string{""}
	if f.needsBothQueueIndexes() {
		halves = []string{"fold = '' AND ", "fold <> '' AND "}
	}
	by := f.ordering().by
	rest := where.SQL() + " ORDER BY " + by + " LIMIT ?"
	restArgs := slices.Concat(where.Args(), []any{limit})
	if len(lanes)*len(halves) == 1 {
		return selectReviews(r, project, "lane = ? AND "+rest, slices.Concat([]any{lanes[0]}, restArgs)...)
	}
	var pages union
	for _, lane := range lanes {
		for _, half := range halves {
			page := "SELECT record, " + by + " FROM reviews WHERE project = ? AND lane = ? AND " + half + rest
			pages.add("SELECT * FROM ("+page+") page", slices.Concat([]any{project, lane}, restArgs)...)
		}
	}
	query := "SELECT record FROM (" + pages.sql() + ") pages ORDER BY " + by + " LIMIT ?"
	return store.All(r, store.Record[Review], query, pages.with(limit)...)
}

// needsBothQueueIndexes reports whether the list is in queue order, and no narrower index serves it. One index has
// the reviews that are in a fold, and another has the rest.
func (f Filter) needsBothQueueIndexes() bool {
	hasOwnIndex := f.unfolded || !f.includes(Approval) || f.Fold != ""
	return f.isInQueueOrder() && !hasOwnIndex
}
