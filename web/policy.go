package web

import (
	"fmt"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/views"
)

const policyVersionsShown = 11

func (s *Server) showPolicy(v *visit) error {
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

// policySource keeps the lines as they were typed, so that an error's line number is right.
func (v *visit) policySource() string { return strings.ReplaceAll(v.FormValue("source"), "\r\n", "\n") }

func (s *Server) checkPolicy(v *visit) error {
	if err := v.actor.Need(policy.Administer); err != nil {
		return err
	}
	page := views.PolicyChange{Source: v.policySource()}
	candidate, err := policy.Parse([]byte(page.Source))
	if err != nil {
		return atField("source", err)
	}
	versions, err := s.q.Policies.Versions(v.ctx, v.actor, 1)
	if err != nil {
		return err
	}
	page.Current = versions[0]
	page.Checked = candidate.Document
	page.Warnings = candidate.Warnings()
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

func (s *Server) applyPolicy(v *visit) error {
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
