package web

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) routeSettings() {
	s.get("/settings", s.showPeople)
	s.post("/settings/people", s.addPerson, s.showPeople)
	s.get("/settings/people/:name", s.showPerson)
	s.post("/settings/people/:name/roles", s.setRoles, s.showPerson)
	s.post("/settings/people/:name/invitation", s.inviteAgain, s.showPerson)
	s.post("/settings/people/:name/disable", s.setDisabled(true), s.showPerson)
	s.post("/settings/people/:name/enable", s.setDisabled(false), s.showPerson)
	s.post("/settings/people/:name/remove", s.removePerson, s.showPerson)

	s.get("/settings/tokens", s.showTokens)
	s.post("/settings/tokens", s.createToken, s.showTokens)
	s.post("/settings/tokens/:name/revoke", s.revokeToken, s.showTokens)

	s.get("/settings/policy", s.showPolicy)
	s.post("/settings/policy/check", s.checkPolicy, s.showPolicy)
	s.post("/settings/policy", s.applyPolicy, s.showPolicy)

	s.get("/settings/projects", showProjects)
	s.post("/settings/projects", s.addProject, showProjects)
	s.get("/settings/account", showAccount)
	s.post("/settings/account", s.changePassword, showAccount)
}

func showProjects(v *visit) error { return v.render(views.ProjectsPage(v.session.Memberships)) }

func (s *Server) addProject(v *visit) error {
	if err := s.q.Accounts.AddProject(v.ctx, v.actor, v.field("name")); err != nil {
		return err
	}
	return v.redirect(views.Link("/settings", "project", v.field("name")),
		"You are now in the new project, "+v.field("name")+".")
}

func showAccount(v *visit) error {
	singleSignOn, err := v.server.q.Accounts.HasIdentity(v.ctx, v.actor, v.actor.Name)
	if err != nil {
		return err
	}
	return v.render(views.AccountPage(singleSignOn))
}

func (s *Server) changePassword(v *visit) error {
	current := v.FormValue("current")
	session, err := s.q.Accounts.ChangePassword(v.ctx, v.actor, current, v.FormValue("password"), v.network())
	if problem.Is(err, problem.Unauthenticated) {
		return problem.Field("current", "is not right")
	}
	if err != nil {
		return err
	}
	v.setCookie(sessionCookie, session, account.SessionLifetime)
	if v.field("revoke") == "" {
		return v.redirect("/settings/account", "Your password is changed.")
	}
	if err := s.q.Accounts.RevokePersonalTokens(v.ctx, v.actor); err != nil {
		return v.redirect("/settings/tokens",
			"Your password is changed, but your tokens could not be revoked. Revoke them here, in each project.")
	}
	return v.redirect("/settings/account", "Your password is changed, and your personal tokens are revoked.")
}
