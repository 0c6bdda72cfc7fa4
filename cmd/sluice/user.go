package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/textfile"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/web"
)

type userCommand struct {
	Add       userAddCommand       `cmd:"" help:"Add a person to a project. With no password, it prints an invitation link."`
	List      userListCommand      `cmd:"" help:"List a project's people."`
	SetRoles  userSetRolesCommand  `cmd:"" help:"Replace a person's roles in a project."`
	SetTeams  userSetTeamsCommand  `cmd:"" help:"Replace a person's teams in a project."`
	JoinTeam  userJoinTeamCommand  `cmd:"" help:"Put a person in one more team, or change when they leave it."`
	LeaveTeam userLeaveTeamCommand `cmd:"" help:"Take a person out of a team."`
	Invite    userInviteCommand    `cmd:"" aliases:"reset-password" help:"Print a new link with which a person chooses a password."`
	Remove    userRemoveCommand    `cmd:"" help:"Take a person out of a project."`
	Disable   userDisableCommand   `cmd:"" help:"Shut a person out of every project."`
	Enable    userEnableCommand    `cmd:"" help:"Let a disabled person in again."`
}

type personFlags struct {
	projectFlags
	Name string `arg:""`
}

// administerPerson is administer for a change that holds in every project, such as a new password. The person need
// not be in the project that --project names.
func (f personFlags) administerPerson(ctx context.Context, use func(*queue.Queue, policy.Actor) error) error {
	return f.administer(ctx, func(q *queue.Queue, admin policy.Actor) error {
		theirs, err := account.ProjectsOf(q.Store.Read(ctx), f.Name)
		switch {
		case err != nil:
			return err
		case len(theirs) == 0:
			return fmt.Errorf("there is no person %q in any project", f.Name)
		case !slices.Contains(theirs, admin.Project):
			admin = policy.LocalActor(theirs[0])
		}
		return use(q, admin)
	})
}

type roleFlags struct {
	Role []policy.Role `required:"" help:"Any of viewer, approver, operator, budget-owner, experiment-reviewer, auditor, admin."`
}

type linkFlags struct {
	PublicURL string `default:"http://127.0.0.1:8080" placeholder:"URL" help:"Where people reach the console, for the link."`
}

func (f linkFlags) printInvitation(name, secret string) {
	say("Send this link to %s. It works once, within 7 days:", name)
	fmt.Println(strings.TrimRight(f.PublicURL, "/") + web.InvitationPath + secret)
}

type userAddCommand struct {
	personFlags
	roleFlags
	Team []string `help:"The teams to put them in, such as support,finance."`
	untilFlag
	linkFlags
	PasswordStdin bool `help:"Read the password from the first line of standard input."`
}

func (c userAddCommand) Run(ctx context.Context) error {
	member := account.NewMember{Name: c.Name, Roles: c.Role}
	if c.PasswordStdin {
		line, _ := bufio.NewReader(os.Stdin).ReadBytes('\n') // a last line needs no line break
		member.Password = strings.TrimRight(string(textfile.TrimBOM(line)), "\r\n")
		if member.Password == "" {
			return errors.New("--password-stdin was given, but standard input has no password")
		}
	}
	return c.administer(ctx, func(q *queue.Queue, admin policy.Actor) (err error) {
		member.Teams, err = c.memberships(ctx, q, admin, c.Team...)
		if err != nil {
			return err
		}
		invitation, err := q.Accounts.AddMember(ctx, admin, member)
		if err != nil {
			return err
		}
		say("Added %s to project %s as %s.", c.Name, c.Project, policy.JoinRoles(c.Role))
		if len(c.Team) > 0 {
			if err := sayTeams(ctx, q, admin, c.Name); err != nil {
				return err
			}
		}
		if invitation != "" {
			c.printInvitation(c.Name, invitation)
			return nil
		}
		standing, err := q.Accounts.StandingOf(ctx, admin, c.Name)
		if err != nil {
			return err
		}
		if standing != account.CanSignIn {
			say("%s %s", c.Name, standing.Advice())
		}
		return nil
	})
}

type userListCommand struct {
	projectFlags
	listing
}

func (c userListCommand) Run(ctx context.Context) error {
	return c.administer(ctx, func(q *queue.Queue, admin policy.Actor) error {
		members, err := q.Accounts.Members(ctx, admin)
		if err != nil {
			return err
		}
		now := q.Store.Now()
		for i, member := range members { // The JSON, like the table, leaves out what has ended.
			members[i].Teams = member.MembershipsAt(now)
			members[i].AwayUntil = member.AbsenceAt(now)
		}
		return c.print(members, peopleRows(members, now))
	})
}

type userSetRolesCommand struct {
	personFlags
	roleFlags
}

func (c userSetRolesCommand) Run(ctx context.Context) error {
	return c.administer(ctx, func(q *queue.Queue, admin policy.Actor) error {
		if err := q.Accounts.SetRoles(ctx, admin, c.Name, c.Role); err != nil {
			return err
		}
		say("%s is now %s in project %s.", c.Name, policy.JoinRoles(c.Role), c.Project)
		return nil
	})
}

type userInviteCommand struct {
	personFlags
	linkFlags
}

func (c userInviteCommand) Run(ctx context.Context) error {
	return c.administerPerson(ctx, func(q *queue.Queue, admin policy.Actor) error {
		secret, err := q.Accounts.Invite(ctx, admin, c.Name)
		if err != nil {
			return err
		}
		c.printInvitation(c.Name, secret)
		return nil
	})
}

type userRemoveCommand struct{ personFlags }

func (c userRemoveCommand) Run(ctx context.Context) error {
	return c.administer(ctx, func(q *queue.Queue, admin policy.Actor) error {
		if err := q.Accounts.RemoveMember(ctx, admin, c.Name); err != nil {
			return err
		}
		say("Removed %s from project %s, and revoked their tokens for it.", c.Name, c.Project)
		return pointOutTokens(ctx, q, admin, c.Name)
	})
}

type userDisableCommand struct{ personFlags }

func (c userDisableCommand) Run(ctx context.Context) error { return c.setDisabled(ctx, true) }

type userEnableCommand struct{ personFlags }

func (c userEnableCommand) Run(ctx context.Context) error { return c.setDisabled(ctx, false) }

func (f personFlags) setDisabled(ctx context.Context, disabled bool) error {
	return f.administerPerson(ctx, func(q *queue.Queue, admin policy.Actor) error {
		if err := q.Accounts.SetDisabled(ctx, admin, f.Name, disabled); err != nil {
			return err
		}
		if !disabled {
			say("%s can sign in again.", f.Name)
			return nil
		}
		say("%s is signed out, and shut out of every project.", f.Name)
		return pointOutTokens(ctx, q, admin, f.Name)
	})
}
