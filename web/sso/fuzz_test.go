package sso

import (
	"slices"
	"testing"

	"github.com/sluice-console/sluice/policy"
)

func FuzzAttempt(f *testing.F) {
	for _, seed := range []string{"/reviews/1?a=b.c", "a.b.c.Lw", "...", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if attempt := NewAttempt(text); DecodeAttempt(attempt.Encode()) != attempt || len(attempt.Encode()) > 4000 {
			t.Fatalf("an attempt for %q does not survive a cookie", text)
		}
		if read := DecodeAttempt(text); read != (Attempt{}) && (read.state == "" || read.nonce == "" || read.verifier == "") {
			t.Fatalf("%q is an attempt with a secret missing", text)
		}
	})
}

func FuzzGrant(f *testing.F) {
	for _, seed := range []string{
		"staff=viewer",
		"cn=a,dc=b=film:admin",
		"org:team = operator",
		"=admin",
		"a=:admin",
		"a=agent",
		"a=film:team/support",
		"a=team/",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		grant, err := ParseGrant(text)
		if err != nil {
			return
		}
		given := string(grant.Role)
		if grant.Team != "" {
			given += "team/" + grant.Team
		}
		again, err := ParseGrant(grant.Group + "=" + grant.Project + ":" + given)
		givesOneThing := slices.Contains(policy.PersonRoles, grant.Role) != (grant.Team != "")
		if err != nil || again != grant || grant.Group == "" || !givesOneThing {
			t.Fatalf("%q is %+v, which reads back as %+v (%v)", text, grant, again, err)
		}
	})
}
