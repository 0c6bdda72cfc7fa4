package sso

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// claims is what a provider says of a person.
type claims map[string]any

func (c Config) groupsClaim() string { return cmp.Or(c.GroupsClaim, "groups") }

func (c claims) text(name string) string {
	text, _ := c[name].(string)
	return text
}

// list also takes a lone string, which some providers send in place of a list of one.
func (c claims) list(name string) (texts []string) {
	items, isList := c[name].([]any)
	if !isList {
		items = []any{c[name]}
	}
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// withholds reports whether the provider says that a claim has a value which it did not send.
// OpenID Connect lists such claims in _claim_names. Entra ID may also send hasgroups.
func (c claims) withholds(name string) bool {
	elsewhere, _ := c["_claim_names"].(map[string]any)
	hasGroups := c["hasgroups"] == true || c["hasgroups"] == "true"
	return elsewhere[name] != nil || (name == "groups" && hasGroups)
}

// name leaves out an address that the provider itself calls unverified.
func (c claims) name(claim string) string {
	email := c.text("email")
	if c["email_verified"] == false || c["email_verified"] == "false" {
		email = ""
	}
	switch claim {
	case "":
		return cmp.Or(c.text("preferred_username"), email)
	case "email":
		return email
	default:
		return c.text(claim)
	}
}

// addUserInfo fills in what a provider keeps out of its ID tokens. A failure is an error,
// since taking it for "no groups" would strip the person of their roles.
func (c claims) addUserInfo(ctx context.Context, remote *oidc.Provider, tokens *oauth2.Token, subject string) error {
	if remote.UserInfoEndpoint() == "" {
		return nil
	}
	info, err := remote.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		// The error is not wrapped, because its text can repeat the access token.
		return errors.New("the ID token lacks the name or the groups, and the user info endpoint failed")
	}
	if info.Subject != subject {
		return errors.New("the user info is about another subject than the ID token")
	}
	// What the ID token says is signed, so it wins over the user info.
	signed := maps.Clone(c)
	if err := info.Claims(&c); err != nil {
		return err
	}
	maps.Copy(c, signed)
	return nil
}
