package views

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

// EveryTeam is the Team of a Place that shows the whole queue. No team can have this name.
const EveryTeam = "*"

// mostIdleTabs is how many teams a project may have before those with nothing waiting lose their tabs.
const mostIdleTabs = 8

// OwnTeams says whose reviews the person's queue opens on, as the Teams of a review.Filter. That is their own teams,
// and the reviews with no team, since anybody may decide those. It is the whole queue if the project has no teams,
// and for somebody in no team who is there to watch: an admin, an auditor or a viewer.
func (f Frame) OwnTeams() []string {
	own := slices.DeleteFunc(f.teamNames(), func(team string) bool { return !f.Actor.InTeam(team) })
	decides := slices.ContainsFunc(f.Actor.Roles, func(role policy.Role) bool { return role != policy.Viewer })
	watches := f.Actor.Can(policy.Audit) || !decides
	if len(f.Policy.Teams) == 0 || (len(own) == 0 && watches) {
		return nil
	}
	return append([]string{""}, own...)
}

// TeamsAt says whose reviews a team tab shows. tab is the Team of a Place.
func (f Frame) TeamsAt(tab string) []string {
	switch tab {
	case "":
		return f.OwnTeams()
	case EveryTeam:
		return nil
	default:
		return review.TeamsNamed(tab)
	}
}

// ShowTeam makes the count of the queue, in the rail and the title, that of a team tab.
func (f *Frame) ShowTeam(tab string) {
	f.Team = tab
	f.Counts.ByKind = f.Counts.Backlog.ByKind(f.TeamsAt(tab))
	f.Counts.Queue = f.Counts.Backlog.Count(f.TeamsAt(tab))
}

func (f Frame) teamNames() []string { return slices.Sorted(maps.Keys(f.Policy.Teams)) }

// link is where a section leads. The queue's keeps the team tab that its count is for.
func (s section) link(f Frame) string {
	return pick(s == queueSection, Link(s.path, "team", f.Team), s.path)
}

// teamAttributes tell live.js which teams the queue's count covers, and whose arrivals concern the person.
func (s section) teamAttributes(f Frame) templ.Attributes {
	if s != queueSection || len(f.Policy.Teams) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(map[string][]string{"shown": f.TeamsAt(f.Team), "own": f.OwnTeams()}) // plain data
	return templ.Attributes{"data-teams": string(encoded)}
}

// teamTabs lists the person's own teams first.
func (q Queue) teamTabs(f Frame) []tab {
	link := func(name, label string) tab {
		place := Place{Team: name, Tab: q.Place.Tab, Words: q.Place.Words, Filter: q.Place.Filter}
		teams := f.TeamsAt(name)
		current := slices.Equal(teams, f.TeamsAt(q.Place.Team))
		return tab{label, place.Link("/"), unlessZero(f.Counts.Backlog.Count(teams)), current}
	}
	var own, others []tab
	if len(f.OwnTeams()) > 1 {
		own = append(own, link("", "Your teams"))
	}
	for _, team := range f.teamNames() {
		t := link(team, team)
		switch {
		case f.Actor.InTeam(team):
			own = append(own, t)
		case len(f.Policy.Teams) <= mostIdleTabs || t.count != "" || t.current:
			others = append(others, t)
		}
	}
	return slices.Concat(own, others, []tab{link(review.NoTeam, "No team"), link(EveryTeam, "All teams")})
}

// onTabs is the place with nothing but its two tabs.
func (p Place) onTabs() Place { return Place{Team: p.Team, Tab: p.Tab} }

// encodedView is the team and the filter as one value, for a form that is posted. Their own names could clash with
// those of the form's fields.
func (p Place) encodedView() string {
	return strings.TrimPrefix(Link("", append(p.Filter.pairs(), "team", p.Team)...), "?")
}

// BatchLink is the address of the grid that a review is part of. The grid leads back to this place's team tab.
func (p Place) BatchLink(r review.Review) string {
	return Batch{Category: r.Category, Lane: r.Lane(), Team: p.Team}.Path()
}

// Path is the grid's address, with any more pairs of a name and a value.
func (b Batch) Path(more ...string) string {
	return Link("/batch", append([]string{"category", b.Category, "lane", string(b.Lane), "team", b.Team}, more...)...)
}

// QueuePath is the address of the team tab that led to the grid.
func (b Batch) QueuePath() string { return Place{Team: b.Team}.Link("/") }

// laneWords says whose a review is, for a list. It is empty for one that has nothing to do with a team.
func laneWords(lane review.Lane) string {
	if len(lane.EscalatedTo()) == 0 {
		return lane.Team()
	}
	return cmp.Or(lane.Team(), "no team") + ", escalated to " + strings.Join(lane.EscalatedTo(), " and ")
}

// rowLine is the small print of a row in the queue.
func rowLine(f Frame, r review.Review) string {
	return dotted(laneWords(r.Lane()), CountedReviewLine(r, f.Voters, f.Now))
}

// whyTeamShowsNothing explains an empty team tab that is not simply idle. Otherwise it is empty.
func (q Queue) whyTeamShowsNothing(f Frame) string {
	name := q.Place.Team
	team, declared := f.Policy.Teams[name]
	switch {
	case name == "" || name == EveryTeam || name == review.NoTeam:
		return ""
	case !declared:
		return "The policy has no team named " + Visible(name)
	case team.Private && !f.Actor.InTeam(name) && !f.Actor.Can(policy.Audit):
		return "The reviews of " + name + " are private"
	default:
		return ""
	}
}
