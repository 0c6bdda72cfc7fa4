package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/yamlfile"
)

const maxSteps = 10

// These are the values of a rule's on_deadline, which mean what they do in a request.
const (
	expire   = "expire"
	escalate = "escalate"
)

// Routing is the effects of a rule that say who decides a review, and by when.
type Routing struct {
	Team       string             `json:"team,omitempty" doc:"The team that decides. The gate wants an approval."`
	Timeout    *duration.Duration `json:"timeout,omitempty" doc:"The longest that the review waits. An agent can only shorten it."`
	OnDeadline string             `json:"on_deadline,omitempty" enum:"expire,escalate" doc:"Replaces the agent's."`
	Escalate   []Step             `json:"escalate,omitempty" doc:"The teams that may also decide, as time passes."`
}

// Step lets one more team decide a review that has waited.
type Step struct {
	After duration.Duration `json:"after" doc:"How much open time must pass, from when the review reached its team."`
	Team  string            `json:"team"`
}

// Assignment is what all the matching rules say of who decides a review, and by when. It is zero if they say nothing.
type Assignment struct {
	// Team is that of the first matching rule in the file that names one. Failing that, it is the request's own.
	Team string
	// Rule names the rule that gave the team. It is empty if there is no team, or the request named it.
	Rule    string
	Private bool
	// Timeout is the shortest that any rule sets.
	Timeout duration.Duration
	// OnDeadline is "expire" if any rule says so, and is empty if no rule says anything.
	OnDeadline string
	// Steps are those of the rule that gave the team. If it has none, they are those of the first matching rule that
	// has some and names no other team.
	Steps []Step
}

// EscalatesTo reports whether one of the steps leads to the team.
func (r *Assignment) EscalatesTo(team string) bool {
	return slices.ContainsFunc(r.Steps, func(step Step) bool { return step.Team == team })
}

// Routes reports whether the policy can give any review a team, a deadline or a step.
func (p *Policy) Routes() bool { return len(p.Teams) > 0 || len(p.routingRules) > 0 }

func (r Routing) isSet() bool {
	return r.Team != "" || r.Timeout != nil || r.OnDeadline != "" || len(r.Escalate) > 0
}

// route combines the routing of the rules that matched. asked is the team that the request named, if any.
func (p *Policy) route(matches []Match, asked string) Assignment {
	var matched []Rule
	for _, rule := range p.routingRules {
		if slices.ContainsFunc(matches, func(m Match) bool { return m.Name == rule.Name }) {
			matched = append(matched, rule)
		}
	}
	var route Assignment
	if i := slices.IndexFunc(matched, func(rule Rule) bool { return rule.Team != "" }); i >= 0 {
		route = Assignment{Team: matched[i].Team, Rule: matched[i].Name, Steps: matched[i].Escalate}
	} else if p.HasTeam(asked) {
		route.Team = asked
	}
	route.Private = p.IsPrivate(route.Team)
	for _, rule := range matched {
		route.addTimes(rule.Routing)
	}
	return route
}

func (r *Assignment) addTimes(rule Routing) {
	if rule.Timeout != nil {
		r.Timeout = min(*rule.Timeout, cmp.Or(r.Timeout, *rule.Timeout))
	}
	if r.OnDeadline != expire {
		r.OnDeadline = cmp.Or(rule.OnDeadline, r.OnDeadline)
	}
	if len(r.Steps) == 0 && (rule.Team == "" || rule.Team == r.Team) {
		r.Steps = rule.Escalate
	}
}

// compileRouting checks each rule's routing against the teams, and lists the rules that have any.
func (p *Policy) compileRouting(lines yamlfile.Lines) error {
	for i, rule := range p.Rules {
		field := fmt.Sprintf("rules[%d]", i)
		if rule.Team == "" && lines.Mentions(field+".team") {
			return problem.Field(field+".team", "is blank; name a team, or take it out to let any approver decide")
		}
		if !rule.isSet() {
			continue
		}
		if err := p.checkRouting(field, rule.Routing); err != nil {
			return err
		}
		p.routingRules = append(p.routingRules, rule)
	}
	return nil
}

func (p *Policy) checkRouting(field string, r Routing) error {
	if r.Timeout != nil && *r.Timeout <= 0 {
		return problem.Field(field+".timeout", "must be longer than zero; leave it out to set no deadline")
	}
	return cmp.Or(
		p.CheckTeam(field+".team", r.Team),
		check.OneOf(field+".on_deadline", cmp.Or(r.OnDeadline, expire), expire, escalate),
		check.Count(field+".escalate", len(r.Escalate), maxSteps),
		p.checkSteps(field+".escalate", r),
	)
}

func (p *Policy) checkSteps(list string, r Routing) error {
	deciders := []string{r.Team}
	for i, step := range r.Escalate {
		field := fmt.Sprintf("%s[%d]", list, i)
		err := cmp.Or(
			check.Required(field+".team", step.Team),
			p.CheckTeam(field+".team", step.Team),
			positive(field+".after", step.After),
		)
		if err != nil {
			return err
		}
		if slices.Contains(deciders, step.Team) {
			return problem.Field(field+".team", "is %s, which can already decide by then; name another team", step.Team)
		}
		if i > 0 && step.After < r.Escalate[i-1].After {
			return problem.Field(field+".after", "is shorter than in the step before; every step counts from the start")
		}
		deciders = append(deciders, step.Team)
	}
	return nil
}
