package views

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/pressure"
)

// TeamsPath is the address of the Teams page.
const TeamsPath = "/teams"

// Teams is the Teams page.
type Teams struct {
	Cards  []TeamCard
	People []account.Member // everybody in the project
	Zone   *time.Location   // where the viewer's own days end
}

// TeamCard is one team, with its load.
type TeamCard struct {
	queue.Team
	Load pressure.Status
	Zone *time.Location // where its days end
}

const teamsExample = `teams:
  support:
    hours: {zone: Europe/Berlin, open: ["mon-fri 09:00-17:30"]}
  finance: {private: true}
  managers: {}

rules:
  - name: refunds
    when: action.name == "refund.issue"
    team: support
    escalate: [{after: 30m, team: managers}]
  - name: invoices
    when: action.name == "invoice.pay"
    team: finance`

// ownFirst puts the actor's teams before the others.
func (t Teams) ownFirst(actor policy.Actor) []TeamCard {
	rank := func(card TeamCard) int { return pick(actor.InTeam(card.Name), 0, 1) }
	byRank := func(a, b TeamCard) int { return cmp.Compare(rank(a), rank(b)) }
	return slices.SortedStableFunc(slices.Values(t.Cards), byRank)
}

// awayUntil is the end of a person's absence, or the zero time if they are not away.
func (t Teams) awayUntil(name string, now time.Time) time.Time {
	for _, person := range t.People {
		if person.Name == name {
			return person.AbsenceAt(now)
		}
	}
	return time.Time{}
}

func (t Teams) peopleOptions() []option {
	options := make([]option, len(t.People))
	for i, person := range t.People {
		options[i] = option{person.Name, RoleList(person.Roles)}
	}
	return options
}

func (c TeamCard) membersPath() string { return TeamsPath + "/" + url.PathEscape(c.Name) + "/members" }

func lastDayHint(zone *time.Location) string {
	return "The day ends at midnight, " + zone.String() + " time."
}

// presenceBadge says in a word whether a member counts as present.
func presenceBadge(member account.Member, now time.Time) Badge {
	switch {
	case member.Disabled:
		return memberBadge(member)
	case member.IsAway(now):
		return Badge{"Away", Amber}
	case !member.Actor().Can(policy.Submit):
		return Badge{"Only reads", Neutral}
	case !member.Joined:
		return memberBadge(member)
	default:
		return Badge{"Present", Neutral}
	}
}

// TeamChoices names the teams that a person's form offers: the policy's, and any other that they are in.
func TeamChoices(document policy.Document, held []string) []string {
	names := slices.AppendSeq(slices.Clone(held), maps.Keys(document.Teams))
	slices.Sort(names)
	return slices.Compact(names)
}

func teamList(member account.Member, now time.Time) string {
	return strings.Join(member.TeamsAt(now), ", ")
}
