package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/web/sso"
)

type providerFlags struct {
	Issuer       string   `name:"oidc-issuer" placeholder:"URL" group:"Single sign-on" help:"The OpenID Connect provider. Register PUBLIC-URL/login/oidc/callback there."`
	ClientID     string   `name:"oidc-client-id" placeholder:"ID" group:"Single sign-on" help:"Sluice's client ID at the provider."`
	ClientSecret string   `name:"oidc-client-secret" placeholder:"SECRET" group:"Single sign-on" help:"Its secret, unless it is a public client. Prefer the variable: other users can see flags."`
	Grants       []string `name:"oidc-role" placeholder:"GROUP=[PROJECT:]ROLE" group:"Single sign-on" help:"Give a group's members a role, or with team/NAME a place in a team. Repeat it, or put commas between."`
	GroupsClaim  string   `name:"oidc-groups-claim" placeholder:"groups" group:"Single sign-on" help:"The claim that lists a person's groups."`
	NameClaim    string   `name:"oidc-name-claim" placeholder:"CLAIM" group:"Single sign-on" help:"The claim that names a new person. By default preferred_username, or else email."`
	Scopes       []string `name:"oidc-scope" placeholder:"SCOPE" group:"Single sign-on" help:"Scopes to ask for. By default profile and email, and groups if the provider offers it."`
}

// provider has no Issuer when single sign-on is off.
func (f providerFlags) provider() (config sso.Config, err error) {
	switch {
	case f.Issuer == "" && f.ClientID == "" && len(f.Grants) == 0:
		return config, nil
	case f.Issuer == "" || f.ClientID == "" || len(f.Grants) == 0:
		return config, errors.New("single sign-on needs --oidc-issuer, --oidc-client-id and at least one --oidc-role")
	case !isHTTPSOrLoopback(f.Issuer):
		return config, errors.New("--oidc-issuer must be an https URL, or an http one on loopback")
	}
	config = sso.Config{
		Issuer:       f.Issuer,
		ClientID:     f.ClientID,
		ClientSecret: f.ClientSecret,
		Scopes:       strings.Fields(strings.Join(f.Scopes, " ")),
		NameClaim:    f.NameClaim,
		GroupsClaim:  f.GroupsClaim,
	}
	for _, text := range f.Grants {
		grant, err := sso.ParseGrant(text)
		if err != nil {
			return sso.Config{}, fmt.Errorf("--oidc-role %w", err)
		}
		config.Grants = append(config.Grants, grant)
	}
	return config, nil
}

func isHTTPSOrLoopback(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		return false
	}
	onLoopback := parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback()
	return parsed.Scheme == "https" || (parsed.Scheme == "http" && onLoopback)
}

// checkProjects catches a misspelt project now, and not at somebody's sign-in.
func (f providerFlags) checkProjects(r store.Reader) error {
	config, err := f.provider()
	if err != nil {
		return err
	}
	projects, err := account.Projects(r)
	if err != nil {
		return err
	}
	for _, grant := range config.Grants {
		if !slices.Contains(projects, grant.Project) {
			return fmt.Errorf("--oidc-role names the project %s, which does not exist; "+
				"add it with: sluice project add %[1]s", grant.Project)
		}
	}
	return nil
}

type oidcCommand struct {
	Unlink oidcUnlinkCommand `cmd:"" help:"Untie a person from their identity at the provider, and end their sessions."`
}

type oidcUnlinkCommand struct {
	databaseFlags
	Name string `arg:""`
}

func (c oidcUnlinkCommand) Run(ctx context.Context) error {
	err := c.withQueue(ctx, "", func(q *queue.Queue) error { return q.Accounts.Unlink(ctx, c.Name) })
	if err != nil {
		return err
	}
	say("%s no longer signs in through the provider. "+
		"For a password: sluice user invite %[1]s. To free the name: sluice user remove %[1]s", c.Name)
	return nil
}
