package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
)

type tokenCommand struct {
	Create tokenCreateCommand `cmd:"" help:"Create a token and print it. It is never shown again."`
	List   tokenListCommand   `cmd:"" help:"List a project's tokens."`
	Revoke tokenRevokeCommand `cmd:"" help:"End a token at once."`
}

type tokenCreateCommand struct {
	projectFlags
	Name      string            `arg:""`
	Role      policy.Role       `help:"For a machine: agent, monitor or lab."`
	Allow     []string          `placeholder:"PATTERN" help:"Limit an agent to these action names, such as 'render.*'."`
	Owner     string            `env:"-" placeholder:"PERSON" help:"Whose agent it is. Its reviews come first in their queue, and notify only them."`
	User      string            `placeholder:"NAME" help:"For a person: the token has whatever roles they have."`
	ExpiresIn duration.Duration `placeholder:"90d" help:"How long it works. By default, until it is revoked."`
}

func (c tokenCreateCommand) Run(ctx context.Context) error {
	return c.administer(ctx, func(q *queue.Queue, admin policy.Actor) error {
		token, err := q.Accounts.CreateToken(ctx, admin, account.NewToken{
			Name:     c.Name,
			Role:     c.Role,
			Person:   c.User,
			Owner:    c.Owner,
			Allow:    c.Allow,
			Lifetime: c.ExpiresIn.Std(),
		})
		if err != nil {
			return err
		}
		fmt.Println(token)
		return nil
	})
}

type tokenListCommand struct {
	projectFlags
	listing
}

func (c tokenListCommand) Run(ctx context.Context) error {
	return c.administer(ctx, func(q *queue.Queue, admin policy.Actor) error {
		tokens, err := q.Accounts.Tokens(ctx, admin)
		if err != nil {
			return err
		}
		rows := [][]string{{"NAME", "KIND", "LIMITED TO", "EXPIRES", "LAST USED", "CREATED BY", "OWNER"}}
		for _, token := range tokens {
			expires := "never"
			if !token.ExpiresAt.IsZero() {
				expires = token.ExpiresAt.Format(time.RFC3339)
			}
			if token.Expired(q.Store.Now()) {
				expires += " (expired)"
			}
			kind := string(token.Kind) + " " + token.Person
			maker := policy.NameOf(token.CreatedBy)
			if token.MakerLeft {
				maker += " (has left)"
			}
			owner := token.Owner
			if token.OwnerLeft {
				owner += " (has left)"
			}
			limit := strings.Join(token.Allow, ",")
			rows = append(rows, []string{token.Name, kind, limit, expires, lastUse(token), maker, owner})
		}
		return c.print(tokens, rows)
	})
}

func lastUse(token account.Token) string {
	if token.LastUsedAt.IsZero() {
		return "not on record"
	}
	return token.LastUsedAt.Format(time.RFC3339)
}

// pointOutTokens names the machines' tokens that a leaver created, since those go on working.
func pointOutTokens(ctx context.Context, q *queue.Queue, admin policy.Actor, leaver string) error {
	tokens, err := q.Accounts.TokensMadeBy(ctx, admin, leaver)
	if err != nil || len(tokens) == 0 {
		return err
	}
	say("They created these tokens, which still work. Replace any whose secret they may have kept:")
	for _, token := range tokens {
		say("  %s (%s, project %s), last used: %s", token.Name, token.Kind, token.Project, lastUse(token))
	}
	return nil
}

type tokenRevokeCommand struct {
	projectFlags
	Name string `arg:"" help:"The token's name. If several people have a token of that name, PERSON:NAME."`
}

func (c tokenRevokeCommand) Run(ctx context.Context) error {
	return c.administer(ctx, func(q *queue.Queue, admin policy.Actor) error {
		if err := q.Accounts.RevokeToken(ctx, admin, c.Name); err != nil {
			return err
		}
		say("Revoked the token %s of project %s.", c.Name, c.Project)
		return nil
	})
}
