package queue

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
)

// Demand is the people whom a rule needs from a team. With no Rule, it is anybody at all who decides.
type Demand struct {
	Rule       string        `json:"rule,omitempty" doc:"Left out for a team that no rule names and that has nobody present."`
	Needed     int           `json:"needed"`
	Roles      []policy.Role `json:"roles,omitempty" doc:"What each of them must be, besides an approver."`
	Escalation bool          `json:"escalation,omitempty" doc:"Set if the team decides only once the review escalates."`
}

// Shortfall is a period in which a team has too few people present for a rule, as far as is known now.
type Shortfall struct {
	Demand
	Present int       `json:"present" doc:"How many can decide when the period starts."`
	From    time.Time `json:"from,omitzero" doc:"Left out if it has started."`
	Until   time.Time `json:"until,omitzero" doc:"Left out if nothing will end it."`
	Away    []string  `json:"away,omitempty" doc:"Who could decide, but is away."`
	Leaving []string  `json:"leaving,omitempty" doc:"Whose membership has ended by then."`
}

// Describe says what is missing and why, in whole sentences. It leaves the times to the caller.
func (s Shortfall) Describe() string {
	has := "has"
	if !s.From.IsZero() {
		has = "will have"
	}
	wanted := words.Count(s.Needed, "approver")
	if len(s.Roles) > 0 {
		wanted += " with the role " + policy.JoinRoles(s.Roles)
	}
	if s.Escalation {
		wanted += " when it escalates"
	}
	text := fmt.Sprintf("Rule %s needs %s, and the team %s %d present.", s.Rule, wanted, has, s.Present)
	if s.Rule == "" {
		text = "The team " + has + " nobody present who can decide."
	}
	if len(s.Away) > 0 {
		text += " Away: " + strings.Join(s.Away, ", ") + "."
	}
	if len(s.Leaving) > 0 {
		text += " Leaving the team: " + strings.Join(s.Leaving, ", ") + "."
	}
	return text
}

// shortfalls looks at each rule alone, since only a real review shows which rules match together.
func (t Team) shortfalls(rules []policy.Rule, now time.Time) []Shortfall {
	var all []Shortfall
	moments := t.changesOfPresence(now)
	for _, demand := range t.demands(rules) {
		all = append(all, t.shortOf(demand, moments)...)
	}
	return all
}

func (t Team) demands(rules []policy.Rule) []Demand {
	var demands []Demand
	for _, rule := range rules {
		isStep := slices.ContainsFunc(rule.Escalate, func(step policy.Step) bool { return step.Team == t.Name })
		if rule.Deny || (rule.Team != t.Name && !isStep) {
			continue
		}
		demands = append(demands, Demand{Rule: rule.Name, Needed: max(1, rule.Quorum), Roles: rule.Roles, Escalation: isStep})
	}
	if len(demands) == 0 { // A request or a budget can still name the team.
		return []Demand{{Needed: 1}}
	}
	return demands
}

// changesOfPresence lists now, and then each time at which a member comes back or leaves.
func (t Team) changesOfPresence(now time.Time) []time.Time {
	moments := []time.Time{now}
	for _, member := range t.Members {
		held, _ := member.MembershipOf(t.Name, now)
		for _, end := range []time.Time{held.Until, member.AwayUntil} {
			if end.After(now) {
				moments = append(moments, end)
			}
		}
	}
	slices.SortFunc(moments, time.Time.Compare)
	return slices.CompactFunc(moments, time.Time.Equal)
}

// shortOf finds the periods in which a demand is not met. The first of the moments is now.
func (t Team) shortOf(demand Demand, moments []time.Time) []Shortfall {
	able := slices.DeleteFunc(slices.Clone(t.Members), func(m account.Member) bool { return !demand.accepts(m) })
	var periods []Shortfall
	wasShort := false
	for i, at := range moments {
		count := t.countAt(demand, able, at)
		isShort := count.Present < demand.Needed
		switch {
		case isShort && !wasShort:
			if i > 0 {
				count.From = at
			}
			periods = append(periods, count)
		case wasShort && !isShort:
			periods[len(periods)-1].Until = at
		}
		wasShort = isShort
	}
	return periods
}

func (t Team) countAt(demand Demand, able []account.Member, at time.Time) Shortfall {
	count := Shortfall{Demand: demand}
	for _, member := range able {
		switch {
		case !member.InTeam(t.Name, at):
			count.Leaving = append(count.Leaving, member.Name)
		case member.IsAway(at):
			count.Away = append(count.Away, member.Name)
		default:
			count.Present++
		}
	}
	return count
}

// accepts reports whether the member has the roles that the demand asks for, and can use them.
func (d Demand) accepts(member account.Member) bool {
	actor := member.Actor()
	switch {
	case member.Disabled:
		return false
	case d.Rule == "":
		return actor.Can(policy.Submit) // Every role that decides anything has this.
	default:
		lacksRole := slices.ContainsFunc(d.Roles, func(role policy.Role) bool { return !actor.Holds(role) })
		return actor.Can(policy.Approve) && !lacksRole
	}
}
