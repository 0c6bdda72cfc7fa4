package web

import (
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) routeTeams() {
	s.get(views.TeamsPath, s.showTeams)
	s.post(views.TeamsPath+"/:team/members", s.joinTeam, s.showTeams)
	s.post(views.TeamsPath+"/:team/members/:name/remove", s.leaveTeam, s.showTeams)
	s.post("/away", s.goAway, s.showTeams)
	s.post("/away/end", s.comeBack, s.showTeams)
	s.post("/settings/people/:name/teams", s.setTeams, s.showPerson)
}

func (s *Server) showTeams(v *visit) error {
	teams, err := s.q.Teams(v.ctx, v.actor)
	if err != nil {
		return err
	}
	rules, err := s.q.Policies.InForce(v.ctx, v.actor)
	if err != nil {
		return err
	}
	page := views.Teams{Zone: rules.ZoneOf(v.actor.Teams...)}
	page.People, err = s.q.Accounts.Members(v.ctx, v.actor)
	if err != nil {
		return err
	}
	names := rules.TeamNames()
	loads, err := s.q.Pressure.Statuses(v.ctx, v.actor, names)
	if err != nil {
		return err
	}
	for _, team := range teams {
		card := views.TeamCard{Team: team, Zone: rules.ZoneOf(team.Name)}
		if i := slices.Index(names, team.Name); i >= 0 {
			card.Load = loads[i]
		}
		page.Cards = append(page.Cards, card)
	}
	return v.render(views.TeamsPage(page))
}

func (s *Server) joinTeam(v *visit) error {
	team := v.param("team")
	name := account.FoldName(v.field("person"))
	if err := s.q.CheckNewcomers(v.ctx, v.actor, "person", team, name); err != nil {
		return err
	}
	if err := check.Required("person", name); err != nil {
		return err
	}
	_, err := s.q.Accounts.Member(v.ctx, v.actor, name)
	if problem.Is(err, problem.NotFound) {
		return problem.Field("person", "%.64q is not in this project; invite them under Settings", name)
	}
	if err != nil {
		return err
	}
	until, err := s.q.ParseEnd(v.ctx, v.actor, "until", v.field("until"), team)
	if err != nil {
		return err
	}
	err = s.q.Accounts.JoinTeam(v.ctx, v.actor, name, account.Membership{Team: team, Until: until})
	if err != nil {
		return asLastDay(err)
	}
	v.ifUnchanged("%s is already in %s.", name, team)
	return v.redirect(views.TeamsPath, name+" is in "+team+".")
}

// asLastDay rewords the refusal of an end for a form, whose field asks for a last day.
func asLastDay(err error) error {
	refusal, refused := problem.As(err)
	if !refused || refusal.Field != "until" {
		return err
	}
	return problem.New(refusal.Kind, refusal.Code, "the last day must be today or later, and within 100 years").At("until")
}

func (s *Server) leaveTeam(v *visit) error {
	team, name := v.param("team"), v.param("name")
	if err := s.q.Accounts.LeaveTeam(v.ctx, v.actor, name, team); err != nil {
		return err
	}
	v.ifUnchanged("%s was not in %s.", name, team)
	return v.redirect(views.TeamsPath, name+" is no longer in "+team+".")
}

func (s *Server) goAway(v *visit) error {
	until, err := s.q.ParseEnd(v.ctx, v.actor, "until", v.field("until"), v.actor.Teams...)
	if err != nil {
		return asLastDay(err)
	}
	if err := s.q.Accounts.GoAway(v.ctx, v.actor, until); err != nil {
		return asLastDay(err)
	}
	return v.redirect(views.TeamsPath, "You are marked away. You can still decide, but nothing waits for you.")
}

func (s *Server) comeBack(v *visit) error {
	if err := s.q.Accounts.ComeBack(v.ctx, v.actor); err != nil {
		return err
	}
	v.ifUnchanged("You were not away.")
	return v.redirect(views.TeamsPath, "You count as present again.")
}

// setTeams saves the teams that are ticked on a person's page.
func (s *Server) setTeams(v *visit) error {
	teams, err := s.tickedTeams(v, v.param("name"))
	if err != nil {
		return err
	}
	member, err := s.q.Accounts.Member(v.ctx, v.actor, v.param("name"))
	if err != nil {
		return err
	}
	if err := s.q.Accounts.SetTeams(v.ctx, v.actor, member.Name, member.Choosing(teams, v.frame.Now)); err != nil {
		return err
	}
	return v.redirect(views.PersonPath(member.Name), "Saved the teams of "+member.Name+".")
}

// tickedTeams reads the teams that a form has chosen for a person.
func (s *Server) tickedTeams(v *visit, name string) ([]string, error) {
	if err := v.actor.Need(policy.Administer); err != nil {
		return nil, err
	}
	teams := slices.Compact(slices.Sorted(slices.Values(v.fields("teams"))))
	for _, team := range teams {
		if err := s.q.CheckNewcomers(v.ctx, v.actor, "teams", team, name); err != nil {
			return nil, err
		}
	}
	return teams, nil
}
