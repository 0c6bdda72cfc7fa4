package web

import (
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) showPeople(v *visit) error { return s.renderPeople(v, views.Invitation{}) }

func (s *Server) renderPeople(v *visit, invitation views.Invitation) error {
	members, err := s.q.Accounts.Members(v.ctx, v.actor)
	if err != nil {
		return err
	}
	return v.render(views.PeoplePage(members, invitation))
}

// addPerson answers with a page instead of a redirect, since the link must not be kept anywhere.
func (s *Server) addPerson(v *visit) error {
	name := account.FoldName(v.field("name"))
	teams, err := s.tickedTeams(v, name)
	if err != nil {
		return err
	}
	member := account.NewMember{Name: name, Roles: v.roles(), Teams: account.InTeams(teams...)}
	secret, err := s.q.Accounts.AddMember(v.ctx, v.actor, member)
	if err != nil {
		return err
	}
	if secret != "" {
		return s.renderPeople(v, s.invitation(name, secret))
	}
	standing, err := s.q.Accounts.StandingOf(v.ctx, v.actor, name)
	if err != nil {
		return err
	}
	return v.redirect("/settings", "Added to this project. "+name+" "+standing.Advice())
}

func (s *Server) invitation(name, secret string) views.Invitation {
	return views.Invitation{Name: name, URL: s.q.PublicURL + InvitationPath + secret}
}

func (v *visit) roles() (roles []policy.Role) {
	for _, role := range v.fields("roles") {
		roles = append(roles, policy.Role(role))
	}
	return roles
}

func (s *Server) showPerson(v *visit) error { return s.renderPerson(v, views.Invitation{}) }

func (s *Server) renderPerson(v *visit, invitation views.Invitation) error {
	members, err := s.q.Accounts.Members(v.ctx, v.actor)
	if err != nil {
		return err
	}
	if err := v.actor.Need(policy.Audit); err != nil {
		return err
	}
	i := slices.IndexFunc(members, func(m account.Member) bool { return m.Name == v.param("name") })
	if i < 0 {
		return problem.Missing("person", v.param("name"))
	}
	person := views.Person{Member: members[i]}
	teams := person.TeamsAt(v.frame.Now)
	rebaseTicks(v, "roles", policy.PersonRoles, person.Roles)
	rebaseTicks(v, "teams", views.TeamChoices(v.frame.Policy, teams), teams)
	person.SingleSignOn, err = s.q.Accounts.HasIdentity(v.ctx, v.actor, person.Name)
	if err != nil {
		return err
	}
	tokens, err := s.q.Accounts.Tokens(v.ctx, v.actor)
	if err != nil {
		return err
	}
	person.Tokens = slices.DeleteFunc(tokens, func(t account.Token) bool { return t.Person != person.Name })
	person.Made, err = s.q.Accounts.TokensMadeBy(v.ctx, v.actor, person.Name)
	if err != nil {
		return err
	}
	return v.render(views.PersonPage(person, invitation))
}

// rebaseTicks makes a refused form show the person's own changes to a field's tick boxes on top of the choices as they
// are now. A box that they did not touch then follows a colleague's change, and does not undo it.
func rebaseTicks[T ~string](v *visit, field string, choices, current []T) {
	form := v.Request().PostForm
	if !form.Has("seen") {
		return
	}
	seen := map[string]bool{}
	for entry := range strings.FieldsSeq(form.Get("seen")) {
		choice, _, _ := strings.Cut(entry, "/") // A team may be followed by the end of its membership.
		seen[choice] = true
	}
	sent := form[field]
	form.Del(field)
	for _, choice := range choices {
		ticked := slices.Contains(sent, string(choice))
		if untouched := ticked == seen[string(choice)]; untouched {
			ticked = slices.Contains(current, choice)
		}
		if ticked {
			form.Add(field, string(choice))
		}
	}
}

func (s *Server) setRoles(v *visit) error {
	if err := s.q.Accounts.SetRoles(v.ctx, v.actor, v.param("name"), v.roles()); err != nil {
		return err
	}
	return v.redirect("/settings", v.param("name")+" is now "+views.RoleList(v.roles())+".")
}

func (s *Server) inviteAgain(v *visit) error {
	secret, err := s.q.Accounts.Invite(v.ctx, v.actor, v.param("name"))
	if err != nil {
		return err
	}
	return s.renderPerson(v, s.invitation(v.param("name"), secret))
}

func (s *Server) setDisabled(disabled bool) handler {
	return func(v *visit) error {
		if err := s.q.Accounts.SetDisabled(v.ctx, v.actor, v.param("name"), disabled); err != nil {
			return err
		}
		page := views.PersonPath(v.param("name"))
		if !disabled {
			return v.redirect(page, v.param("name")+" can sign in again.")
		}
		return s.reportLeaver(v, page, " is disabled, and cannot sign in to any project.")
	}
}

func (s *Server) removePerson(v *visit) error {
	if err := s.q.Accounts.RemoveMember(v.ctx, v.actor, v.param("name")); err != nil {
		return err
	}
	return s.reportLeaver(v, "/settings", " is no longer in this project.")
}

// reportLeaver ends a form that took away a person's access. It points out the machines' tokens that they created.
func (s *Server) reportLeaver(v *visit, page, outcome string) error {
	made, err := s.q.Accounts.TokensMadeBy(v.ctx, v.actor, v.param("name"))
	if err != nil {
		return err
	}
	if len(made) > 0 {
		count := words.Count(len(made), "token")
		outcome += " This does not stop the " + count + " that they created for machines: see Tokens."
	}
	return v.redirect(page, v.param("name")+outcome)
}
