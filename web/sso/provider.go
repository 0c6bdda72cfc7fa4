// Package sso signs people in through an OpenID Connect provider, by the authorization code flow with PKCE.
package sso

import (
	"context"
	"crypto/subtle"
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

var (
	errUnreachable = problem.New(problem.Unavailable, "provider_unavailable",
		"the identity provider did not answer as it should; try again, or ask an admin to read Sluice's log")
	errStale = problem.New(problem.Unauthenticated, "unauthenticated",
		"this sign-in was started too long ago, or in another browser or tab; start again")
	errUnproven = problem.New(problem.Unauthenticated, "unauthenticated",
		"the identity provider's answer could not be verified; try again, or ask an admin to read Sluice's log")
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
	return p.flow(remote).AuthCodeURL(attempt.state, oidc.Nonce(attempt.nonce), challenge), nil
}

// Finish checks the query that the provider sent the browser back with, and returns who it vouches for.
func (p *Provider) Finish(ctx context.Context, attempt Attempt, answer url.Values) (account.Identity, error) {
	if attempt.state == "" || subtle.ConstantTimeCompare([]byte(attempt.state), []byte(answer.Get("state"))) != 1 {
		return account.Identity{}, errStale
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
	return account.Identity{
		Issuer: p.config.Issuer, Subject: subject, Name: said.name(p.config.NameClaim),
		Roles: rolesOf(p.config.Grants, said.list(p.config.groupsClaim())),
	}, nil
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

func (p *Provider) flow(remote *oidc.Provider) *oauth2.Config {
	scopes := p.config.Scopes
	if len(scopes) == 0 {
		scopes = []string{"profile", "email"}
		var offered claims
		// Some providers send groups only under this scope, and others refuse a request that names it.
		if remote.Claims(&offered) == nil && slices.Contains(offered.list("scopes_supported"), "groups") {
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
	tokens, err := p.flow(remote).Exchange(ctx, code, oauth2.VerifierOption(attempt.verifier))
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
