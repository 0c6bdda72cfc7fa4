package web

import (
	"cmp"
	"strings"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) showTokens(v *visit) error { return s.renderTokens(v, views.Tokens{}) }

func (s *Server) renderTokens(v *visit, page views.Tokens) (err error) {
	page.List, err = s.q.Accounts.Tokens(v.ctx, v.actor)
	if err != nil {
		return err
	}
	page.People, err = s.q.Accounts.Members(v.ctx, v.actor)
	if err != nil {
		return err
	}
	return v.render(views.TokensPage(page))
}

// createToken answers with a page instead of a redirect, since the secret must not be kept anywhere.
func (s *Server) createToken(v *visit) error {
	lifetime, err := duration.Parse(cmp.Or(v.field("expires_in"), "0s"))
	if err != nil {
		return problem.Field("expires_in", "%v", err)
	}
	request := account.NewToken{
		Name: v.field("name"), Role: policy.Role(v.field("role")), Lifetime: lifetime.Std(),
		Allow: strings.Fields(strings.ReplaceAll(v.field("allow"), ",", " ")), Owner: v.field("owner"),
	}
	if request.Role == "" {
		request.Person = v.actor.Name
	}
	secret, err := s.q.Accounts.CreateToken(v.ctx, v.actor, request)
	if err != nil {
		return err
	}
	v.frame.Now = s.q.Store.Now() // or the token would seem to come from the future
	return s.renderTokens(v, views.Tokens{New: views.NewToken{NewToken: request, Secret: secret}})
}

func (s *Server) revokeToken(v *visit) error {
	if err := s.q.Accounts.RevokeToken(v.ctx, v.actor, v.param("name")); err != nil {
		return err
	}
	return v.redirect("/settings/tokens", "The token "+v.param("name")+" is revoked.")
}
