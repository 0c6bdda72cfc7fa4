package views

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

// nextStep is the escalation that a review is heading for. There is none if the review will expire first.
func (r Review) nextStep() (review.Step, bool) {
	if r.State != review.Pending || len(r.Steps) == 0 {
		return review.Step{}, false
	}
	expiresFirst := r.OnDeadline == review.Expire && !r.Deadline.IsZero() && !r.Steps[0].At.Before(r.Deadline)
	return r.Steps[0], !expiresFirst
}

func (r Review) showsRouting() bool {
	_, escalates := r.nextStep()
	return r.Team != "" || escalates
}

// stepWords says what brings a step about.
func stepWords(step review.Step) string {
	if step.Early {
		return "It goes to " + step.Team + " at closing time, because its deadline comes before the next working hours."
	}
	const format = "If nobody decides within %s of working time, %s may decide too."
	return fmt.Sprintf(format, lengthWords(step.After.Std()), step.Team)
}

// teamOrigin says how a review came to its team, unless one of the rules that the page lists says so.
func (r Review) teamOrigin() string {
	switch {
	case r.Team == "" || slices.ContainsFunc(r.Rules, func(m policy.Match) bool { return m.Name == r.TeamRule }):
		return ""
	case r.TeamRule != "":
		return "Rule " + Visible(r.TeamRule) + " gives it to the team " + r.Team + "."
	case r.Kind == review.Budget:
		return "Its budget belongs to the team " + r.Team + "."
	default:
		return policy.NameOf(r.SubmittedBy) + " asked for the team " + r.Team + "."
	}
}

// routingWords says what a rule has done to who decides the review, and by when.
func (r Review) routingWords(ctx context.Context, name string) (parts []string) {
	if name == r.TeamRule {
		parts = append(parts, "gives it to the team "+r.Team)
	}
	rules := frameOf(ctx).Policy.Rules
	i := slices.IndexFunc(rules, func(rule policy.Rule) bool { return rule.Name == name })
	if i < 0 {
		return parts
	}
	rule := rules[i]
	if rule.Team != "" && name != r.TeamRule {
		parts = append(parts, "names the team "+rule.Team+pick(rule.Team == r.Team, "", ", but another rule comes first"))
	}
	if rule.Timeout != nil && !r.RuleDeadline.IsZero() {
		parts = append(parts, "lets it wait at most "+lengthWords(rule.Timeout.Std()))
	}
	if len(parts) == 0 && (len(rule.Escalate) > 0 || rule.OnDeadline != "") {
		parts = append(parts, "says what follows if nobody answers")
	}
	return parts
}

func shortageWords(presence review.Presence) string {
	const format = "It needs %s, and %s could approve it now. An admin can add people to the team."
	present := pick(presence.Present == 0, "nobody", fmt.Sprint("only ", presence.Present))
	return fmt.Sprintf(format, words.Count(presence.Needed, "approver"), present)
}

// whyVoteLapsed continues "no longer counts, since".
func whyVoteLapsed(ctx context.Context, r review.Review, vote review.Vote) string {
	if frameOf(ctx).Voters.HasLeft(r, vote) {
		return "they have left the team"
	}
	return "they could not vote now"
}

// handsOver reports whether the person's edit gives the review to a team that they are not in.
func (c Check) handsOver(ctx context.Context) bool {
	return c.edits() && !c.Rehearsed.After.IsFor(frameOf(ctx).Actor)
}

// buttonLabel is the label of the check page's button.
func (c Check) buttonLabel(ctx context.Context) string {
	if c.handsOver(ctx) {
		return "Send it to " + c.Rehearsed.After.Team + " with my changes"
	}
	return c.act()
}

// assignmentWords says in sentences which team a policy gives a review to, and by when it must be decided.
func assignmentWords(ruling policy.Ruling) (sentences []string) {
	route := ruling.Route
	if route.Team != "" {
		sentences = append(sentences, "It belongs to the "+pick(route.Private, "private ", "")+"team "+route.Team+".")
	}
	if ruling.AutoApprove {
		return sentences
	}
	for _, step := range route.Steps {
		sentences = append(sentences, fmt.Sprintf("After %s, %s may decide too.", step.After, step.Team))
	}
	ending := pick(route.OnDeadline == review.Escalate, "It is marked overdue", "It expires")
	if route.Timeout > 0 {
		sentences = append(sentences, fmt.Sprintf("%s after %s.", ending, route.Timeout))
	} else if route.OnDeadline != "" {
		sentences = append(sentences, ending+" at the agent’s deadline.")
	}
	return sentences
}

// budgetTeamOptions lists the policy's teams, after the choice of none.
func budgetTeamOptions(ctx context.Context) []option {
	options := []option{{"", "None: every budget owner"}}
	for _, team := range slices.Sorted(maps.Keys(frameOf(ctx).Policy.Teams)) {
		options = append(options, option{team, team})
	}
	return options
}

// decidersWords names a closed review's team for the decisions report.
func decidersWords(team string, escalatedTo []string) string {
	escalation := pick(len(escalatedTo) == 0, "", "escalated to "+strings.Join(escalatedTo, ", "))
	return dotted(pick(team == "", "", "team "+team), escalation)
}
