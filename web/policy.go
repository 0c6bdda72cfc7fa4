package web

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

const policyVersionsShown = 11

func (s *Server) showPolicy(v *visit) error {
	if number := v.QueryParam("version"); number != "" {
		return s.showPolicyVersion(v, number)
	}
	versions, err := s.q.Policies.Versions(v.ctx, v.actor, policyVersionsShown)
	if err != nil {
		return err
	}
	members, err := s.q.Accounts.Members(v.ctx, v.actor)
	if err != nil {
		return err
	}
	return v.render(views.PolicyPage(versions, members))
}

func (s *Server) showPolicyVersion(v *visit, text string) error {
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return problem.New(problem.NotFound, "not_found", "the policy has no version %.40q", text)
	}
	version, err := s.q.Policies.Version(v.ctx, v.actor, int(number))
	if err != nil {
		return err
	}
	return v.render(views.PolicyVersionPage(version))
}

// policySource keeps the lines as they were typed, so that an error's line number is right.
func (v *visit) policySource() string { return strings.ReplaceAll(v.FormValue("source"), "\r\n", "\n") }

func (s *Server) checkPolicy(v *visit) error { return s.showPolicyChange(v, false) }

// showPolicyChange shows what the editor's text would do. It rehearses the change, over the version that the editor
// started from, to learn whether a colleague has applied another since.
func (s *Server) showPolicyChange(v *visit, edited bool) error {
	replaces := policy.AnyVersion
	if v.field("replaces") != "" {
		replaces = v.number("replaces")
	}
	return s.previewPolicy(v, v.policySource(), replaces, edited)
}

// previewPolicy is showPolicyChange for any text, as a change of the version that it replaces.
func (s *Server) previewPolicy(v *visit, source string, replaces int, edited bool) error {
	page := views.PolicyChange{Source: source}
	rehearsal, _ := store.Rehearse(v.ctx)
	_, err := s.q.Policies.Apply(rehearsal, v.actor, []byte(page.Source), replaces)
	overtaken := problem.Code(err) == problem.CodeChanged
	if err != nil && !overtaken {
		return atField("source", err)
	}
	candidate, err := policy.Parse([]byte(page.Source))
	if err != nil {
		return atField("source", err)
	}
	versions, err := s.q.Policies.Versions(v.ctx, v.actor, policyVersionsShown)
	if err != nil {
		return err
	}
	page.Current = versions[0]
	page.Replaces = replaces // If a colleague has applied one since the rehearsal, Apply is refused.
	if overtaken || replaces == policy.AnyVersion || page.Source == page.Current.Source {
		page.Replaces = page.Current.Number
	}
	if overtaken {
		// The start is the oldest version at hand if the editor's own is older still.
		page.Start = &versions[min(max(page.Current.Number-replaces, 0), len(versions)-1)]
	}
	page.Again = edited
	page.Checked = candidate.Document
	missing, err := s.missingBudgets(v, candidate.Rules)
	if err != nil {
		return err
	}
	page.Warnings = append(candidate.Warnings(), missing...)
	page.Members, err = s.q.Accounts.Members(v.ctx, v.actor)
	if err != nil {
		return err
	}
	page.Preview, err = s.q.Reviews.Preview(v.ctx, v.actor, candidate)
	if err != nil {
		return err
	}
	return v.render(views.PolicyChangePage(page))
}

// missingBudgets warns of each budget that a rule names and the project lacks. The policy alone cannot know that.
func (s *Server) missingBudgets(v *visit, rules []policy.Rule) (warnings []string, err error) {
	const format = "rule %s pays from the budget %s, which does not exist. " +
		"Its actions are refused until you create it under Budgets"
	checked := map[string]bool{}
	for _, rule := range rules {
		if rule.Budget == "" || checked[rule.Budget] {
			continue
		}
		checked[rule.Budget] = true
		_, err := s.q.Budgets.Get(v.ctx, v.actor, rule.Budget)
		if problem.Is(err, problem.NotFound) {
			warnings = append(warnings, fmt.Sprintf(format, rule.Name, rule.Budget))
		} else if err != nil {
			return nil, err
		}
	}
	return warnings, nil
}

// applyPolicy applies only the text that was checked. If the person has gone on editing, it checks the new text.
func (s *Server) applyPolicy(v *visit) error {
	if checked := v.field("checked"); checked != "" && checked != store.SeenAs(v.policySource()) {
		v.formAction = "/settings/policy/check"
		return s.showPolicyChange(v, true)
	}
	v.Request().PostForm.Del("sent_form") // Apply uses the whole form, so it is no side button: see mustStay.
	v.ifUnchanged("That text is the policy in force.")
	applied, err := s.q.Policies.Apply(v.ctx, v.actor, []byte(v.policySource()), v.number("replaces"))
	if err != nil {
		v.formAction = "/settings/policy/check" // the text goes back into the editor
		return atField("source", err)
	}
	return v.redirect("/settings/policy", fmt.Sprintf("Version %d of the policy is in force.", applied.Version))
}

// atField points a problem with any part of a document at the one field that holds it.
func atField(name string, err error) error {
	if refusal, ok := problem.As(err); ok {
		return refusal.At(name)
	}
	return err
}
