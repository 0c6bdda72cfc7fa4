// Package sso signs people in through an OpenID Connect provider, by the authorization code flow with PKCE.
package sso

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy/account"
)

const providerTimeout = 10 * time.Second

// invalidScope is OAuth's error for a scope that the client may not ask for.
const invalidScope = "invalid_scope"

var (
	errUnreachable = problem.New(problem.Unavailable, "provider_unavailable",
		"the identity provider did not answer as it should; try again, or ask an admin to read Sluice's log")
	errStale = problem.New(problem.Unauthenticated, "unauthenticated",
		"this sign-in was started too long ago, or in another browser or tab; start again")
	errUnproven = problem.New(problem.Unauthenticated, "unauthenticated",
		"the identity provider's answer could not be verified; try again, or ask an admin to read Sluice's log")
	errScope = problem.New(problem.Forbidden, "forbidden",
		"the identity provider refused a scope that Sluice asked for (invalid_scope); "+
			"ask an admin to give it to Sluice's client there, or to set --oidc-scope")
	errTooManyGroups = problem.New(problem.Forbidden, "groups_unknown",
		"the identity provider left your groups out, as Entra ID does for somebody in more than 200; "+
			"your roles and tokens are unchanged; ask an admin to have it send only the groups assigned to Sluice")
	errGroupsNotSent = problem.New(problem.Forbidden, "groups_unknown",
		"the identity provider refused the scope groups, and sent no groups without it; "+
			"your roles and tokens are unchanged; "+
			"ask an admin to give that scope to Sluice's client, or to add you to a group")
)

// Config is how Sluice is registered at the provider, and what it makes of the provider's claims.
type Config struct {
	Issuer       string
	ClientID     string
	ClientSecret string   // empty for a public client
	Scopes       []string // by default profile and email, and groups if the provider offers it
	NameClaim    string   // by default preferred_username, or else email
	GroupsClaim  string   // by default groups
	Grants       []Grant
}

// Provider is safe for concurrent use.
type Provider struct {
	config      Config
	redirectURL string
	log         *slog.Logger
	client      *http.Client
	discovered  atomic.Pointer[oidc.Provider]
}

// New does not call the provider, so that Sluice starts, and its gate answers, while the provider is away.
func New(config Config, redirectURL string, log *slog.Logger) *Provider {
	return &Provider{config: config, redirectURL: redirectURL, log: log, client: &http.Client{Timeout: providerTimeout}}
}

// Begin returns the address at the provider to send the browser to.
func (p *Provider) Begin(ctx context.Context, attempt Attempt) (string, error) {
	remote, err := p.discover(oidc.ClientContext(ctx, p.client))
	if err != nil {
		return "", err
	}
	challenge := oauth2.S256ChallengeOption(attempt.verifier)
	return p.flow(remote, attempt).AuthCodeURL(attempt.state, oidc.Nonce(attempt.nonce), challenge), nil
}

// Retry returns an attempt to begin in place of one whose scopes the provider has refused, if they were Sluice's own
// choice. A provider may list the scope groups, as Keycloak does, and not have given it to this client.
// An attempt is retried at most once.
func (p *Provider) Retry(refused Attempt, answer url.Values) (Attempt, bool) {
	choseGroups := len(p.config.Scopes) == 0 && !refused.withoutGroups
	if !choseGroups || !refused.isAnsweredBy(answer) || answer.Get("error") != invalidScope {
		return Attempt{}, false
	}
	attempt := NewAttempt(refused.Next)
	attempt.withoutGroups = true
	return attempt, true
}

// Finish checks the query that the provider sent the browser back with, and returns who it vouches for.
func (p *Provider) Finish(ctx context.Context, attempt Attempt, answer url.Values) (account.Identity, error) {
	if !attempt.isAnsweredBy(answer) {
		return account.Identity{}, errStale
	}
	if answer.Get("error") == invalidScope {
		return account.Identity{}, errScope
	}
	if refusal := answer.Get("error"); refusal != "" {
		return account.Identity{}, problem.New(problem.Forbidden, "forbidden",
			"the identity provider did not sign you in: %.60s", refusal)
	}
	ctx = oidc.ClientContext(ctx, p.client)
	remote, err := p.discover(ctx)
	if err != nil {
		return account.Identity{}, err
	}
	subject, said, err := p.redeem(ctx, remote, attempt, answer.Get("code"))
	if err != nil {
		p.log.Warn("single sign-on failed", "error", err)
		return account.Identity{}, errUnproven
	}
	groups, err := p.groupsOf(said, attempt)
	if err != nil {
		p.log.Warn("single sign-on was refused", "subject", subject, "error", err)
		return account.Identity{}, err
	}
	return account.Identity{
		Issuer: p.config.Issuer, Subject: subject, Name: said.name(p.config.NameClaim),
		Roles: rolesOf(p.config.Grants, groups), Teams: teamsOf(p.config.Grants, groups),
	}, nil
}

// groupsOf reads a person's groups. Providers leave the claim out for somebody who is in no group, so a missing claim
// means none. If there is a sign that it is missing for another reason, groupsOf fails, so that no role is lost.
func (p *Provider) groupsOf(said claims, attempt Attempt) ([]string, error) {
	claim := p.config.groupsClaim()
	switch {
	case claim == "email":
		return []string{said.name(claim)}, nil // An unverified address gives no role.
	case said[claim] != nil:
		return said.list(claim), nil
	case said.withholds(claim):
		return nil, errTooManyGroups
	case attempt.withoutGroups:
		return nil, errGroupsNotSent
	default:
		return nil, nil
	}
}

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, error) {
	if remote := p.discovered.Load(); remote != nil {
		return remote, nil
	}
	remote, err := oidc.NewProvider(ctx, p.config.Issuer)
	if err != nil {
		p.log.Warn("the identity provider could not be discovered", "error", fmt.Sprintf("%.500v", err))
		return nil, errUnreachable
	}
	p.discovered.Store(remote)
	return remote, nil
}

func (p *Provider) flow(remote *oidc.Provider, attempt Attempt) *oauth2.Config {
	scopes := p.config.Scopes
	if len(scopes) == 0 {
		scopes = []string{"profile", "email"}
		var offered claims
		// Some providers send groups only under this scope, and others refuse a request that names it.
		isOffered := remote.Claims(&offered) == nil && slices.Contains(offered.list("scopes_supported"), "groups")
		if isOffered && !attempt.withoutGroups {
			scopes = append(scopes, "groups")
		}
	}
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = append([]string{oidc.ScopeOpenID}, scopes...)
	}
	return &oauth2.Config{
		ClientID:     p.config.ClientID,
		ClientSecret: p.config.ClientSecret,
		Endpoint:     remote.Endpoint(),
		RedirectURL:  p.redirectURL,
		Scopes:       scopes,
	}
}

// redeem trades the code for an ID token, and checks its signature, issuer, audience, expiry and nonce.
func (p *Provider) redeem(
	ctx context.Context, remote *oidc.Provider, attempt Attempt, code string,
) (subject string, said claims, err error) {
	tokens, err := p.flow(remote, attempt).Exchange(ctx, code, oauth2.VerifierOption(attempt.verifier))
	// A RetrieveError is not wrapped, because its text can repeat the client's secret.
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return "", nil, fmt.Errorf("the token endpoint answered %d %.60q", refused.Response.StatusCode, refused.ErrorCode)
	}
	if err != nil {
		return "", nil, err
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := remote.Verifier(&oidc.Config{ClientID: p.config.ClientID}).Verify(ctx, raw)
	if err != nil {
		return "", nil, err
	}
	if token.Nonce != attempt.nonce {
		return "", nil, errors.New("the ID token has another sign-in's nonce")
	}
	if err := token.Claims(&said); err != nil {
		return "", nil, err
	}
	if party := said.text("azp"); party != "" && party != p.config.ClientID {
		return "", nil, errors.New("the ID token was issued to another client")
	}
	if said[p.config.groupsClaim()] == nil || said.name(p.config.NameClaim) == "" {
		if err := said.addUserInfo(ctx, remote, tokens, token.Subject); err != nil {
			return "", nil, err
		}
	}
	return token.Subject, said, nil
}
