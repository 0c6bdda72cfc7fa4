package account_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

const password = "correct horse"

// errOf keeps only the error of a call that returns a value and an error.
func errOf[T any](_ T, err error) error { return err }

func withPassword(w *queuetest.World, name string, roles ...policy.Role) policy.Actor {
	w.T.Helper()
	member := account.NewMember{Name: name, Roles: roles, Password: password}
	w.OK(errOf(w.Accounts.AddMember(w.T.Context(), w.Local(), member)))
	return account.Member{Project: w.Project, Name: name, Roles: roles}.Actor()
}

func TestTheSetUpLinkWorksOnce(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		first, err := w.Accounts.IssueSetUpLink(t.Context())
		w.OK(err)
		afterRestart, err := w.Accounts.IssueSetUpLink(t.Context())
		w.OK(err)
		w.Refused(errOf(w.Accounts.SetUp(t.Context(), "a guess", "eve", password)), "link_expired")
		w.Refused(errOf(w.Accounts.SetUp(t.Context(), first, "dana", "short")), "invalid")
		secret, err := w.Accounts.SetUp(t.Context(), first, "Dana", password)
		w.OK(err)

		session, err := w.Accounts.Session(t.Context(), secret)
		if admin, _ := session.In(w.Project); err != nil || admin.Name != "dana" || !admin.Can(policy.Administer) {
			t.Errorf("got %+v, %v", session, err)
		}
		for _, link := range []string{first, afterRestart} {
			w.Refused(errOf(w.Accounts.SetUp(t.Context(), link, "eve", password)), "link_expired")
		}
		if link, err := w.Accounts.IssueSetUpLink(t.Context()); link != "" {
			t.Errorf("another link was issued (%v)", err)
		}
	})
}

func TestGuessingIsThrottledWithoutLockingOthersOut(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		withPassword(w, "dana", policy.Viewer)
		for range 5 {
			w.Refused(errOf(w.Accounts.SignIn(t.Context(), "dana", "a guess", "192.0.2.1")), "unauthenticated")
		}
		w.Refused(errOf(w.Accounts.SignIn(t.Context(), "DANA", password, "192.0.2.1")), "too_many_attempts")
		w.OK(errOf(w.Accounts.SignIn(t.Context(), "dana", password, "192.0.2.2")))
		w.Clock.Advance(15 * time.Minute)
		w.OK(errOf(w.Accounts.SignIn(t.Context(), "dana", password, "192.0.2.1")))
	})
}

func TestLostAccessHoldsForARequestAlreadyAuthenticated(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent, dana := w.Agent("studio"), w.Person("dana", policy.Approver)
		id := w.Submit(agent, review.Request{Key: "k"}).ID
		approve := func() error {
			return errOf(w.Reviews.Decide(t.Context(), dana, id, review.Ballot{Choice: review.Approve, Revision: 1}))
		}
		w.OK(w.Accounts.RevokeToken(t.Context(), w.Local(), "studio"))
		w.Refused(errOf(w.Reviews.Cancel(t.Context(), agent, id, "")), "unauthenticated")
		w.Refused(errOf(w.Reviews.Get(t.Context(), agent, id, time.Millisecond)), "unauthenticated")

		w.OK(w.Accounts.SetDisabled(t.Context(), w.Local(), "dana", true))
		w.Refused(approve(), "unauthenticated")
		w.OK(w.Accounts.SetDisabled(t.Context(), w.Local(), "dana", false))
		w.OK(w.Accounts.SetRoles(t.Context(), w.Local(), "dana", []policy.Role{policy.Viewer}))
		w.Refused(approve(), "forbidden")
	})
}

func TestSessionsAndTokensEnd(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		dana := withPassword(w, "dana", policy.Approver)
		signIn := func() string {
			secret, err := w.Accounts.SignIn(t.Context(), "dana", password, "here")
			w.OK(err)
			return secret
		}
		ended := func(session string) { w.Refused(errOf(w.Accounts.Session(t.Context(), session)), "unauthenticated") }
		out, old := signIn(), signIn()
		brief := w.Token(account.NewToken{Name: "brief", Person: "dana", Lifetime: time.Hour})
		lasting := w.Token(account.NewToken{Name: "lasting", Person: "dana"})
		w.Refused(errOf(w.Accounts.Authenticate(t.Context(), old)), "unauthenticated") // a session is no token
		w.OK(w.Accounts.SignOut(t.Context(), dana, out))
		ended(out)
		w.OK(errOf(w.Accounts.Session(t.Context(), old)))
		w.Clock.Advance(account.SessionLifetime)
		ended(old)
		w.Refused(errOf(w.Accounts.Authenticate(t.Context(), brief)), "unauthenticated")

		elsewhere := signIn()
		w.OK(errOf(w.Accounts.ChangePassword(t.Context(), dana, password, password, "here")))
		ended(elsewhere)

		w.OK(errOf(w.Accounts.Authenticate(t.Context(), lasting)))
		w.OK(w.Accounts.RemoveMember(t.Context(), w.Local(), "dana"))
		w.Person("dana", policy.Admin) // perhaps somebody else of that name
		w.Refused(errOf(w.Accounts.Authenticate(t.Context(), lasting)), "unauthenticated")
		w.Refused(errOf(w.Accounts.SignIn(t.Context(), "dana", password, "here")), "unauthenticated")
	})
}

func TestAnInvitationWorksOnceAndExpires(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		admin := w.Person("dana", policy.Admin)
		omar := account.NewMember{Name: "omar", Roles: []policy.Role{policy.Viewer}}
		replaced, err := w.Accounts.AddMember(t.Context(), admin, omar)
		w.OK(err)
		link, err := w.Accounts.Invite(t.Context(), admin, "omar")
		w.OK(err)
		w.Refused(errOf(w.Accounts.AcceptInvitation(t.Context(), replaced, password)), "link_expired")
		w.OK(errOf(w.Accounts.AcceptInvitation(t.Context(), link, password)))
		w.Refused(errOf(w.Accounts.AcceptInvitation(t.Context(), link, password)), "link_expired")

		link, err = w.Accounts.Invite(t.Context(), admin, "omar")
		w.OK(err)
		w.Clock.Advance(account.InvitationLifetime)
		w.Refused(errOf(w.Accounts.AcceptInvitation(t.Context(), link, password)), "link_expired")
	})
}

func TestAResetEndsPersonalTokensEverywhereAndAFirstPasswordDoesNot(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		film := w.AddProject("film")
		w.Person("dana", policy.Approver)
		film.Person("dana", policy.Viewer)
		personal := account.NewToken{Name: "laptop", Person: "dana"}
		tokens := []string{w.Token(personal), film.Token(personal)}
		machine := w.Token(account.NewToken{Name: "dana", Role: policy.Agent})
		for _, survive := range []bool{true, false} {
			link, err := w.Accounts.Invite(t.Context(), w.Local(), "dana")
			w.OK(err)
			w.OK(errOf(w.Accounts.AcceptInvitation(t.Context(), link, password)))
			for _, token := range tokens {
				if _, err := w.Accounts.Authenticate(t.Context(), token); (err == nil) != survive {
					t.Errorf("got %v, where survival is %t", err, survive)
				}
			}
		}
		w.OK(errOf(w.Accounts.Authenticate(t.Context(), machine)))
	})
}

func TestOnlyANameThatNobodyHoldsStopsBeingDisabled(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		ctx := t.Context()
		lena := account.NewMember{Name: "lena", Roles: []policy.Role{policy.Viewer}}
		withPassword(w, "lena", policy.Viewer)
		w.OK(w.Accounts.SetDisabled(ctx, w.Local(), "lena", true))
		w.Refused(errOf(w.Accounts.Invite(ctx, w.Local(), "lena")), "disabled")

		film := w.AddProject("film")
		w.OK(errOf(w.Accounts.AddMember(ctx, film.Local(), lena)))
		w.Refused(errOf(w.Accounts.SignIn(ctx, "lena", password, "here")), "unauthenticated")

		w.OK(w.Accounts.RemoveMember(ctx, w.Local(), "lena"))
		w.OK(w.Accounts.RemoveMember(ctx, film.Local(), "lena"))
		link, err := w.Accounts.AddMember(ctx, w.Local(), lena)
		w.OK(err)
		w.Refused(errOf(w.Accounts.SignIn(ctx, "lena", password, "here")), "unauthenticated")
		w.OK(errOf(w.Accounts.AcceptInvitation(ctx, link, "another password")))

		identity := account.Identity{
			Issuer:  "https://id.example.org",
			Subject: "1",
			Name:    "omar",
			Roles:   map[string][]policy.Role{w.Project: {policy.Viewer}},
		}
		w.OK(errOf(w.Accounts.SignInByProvider(ctx, identity)))
		w.OK(w.Accounts.SetDisabled(ctx, w.Local(), "omar", true))
		w.OK(w.Accounts.RemoveMember(ctx, w.Local(), "omar"))
		w.OK(errOf(w.Accounts.AddMember(ctx, film.Local(), account.NewMember{Name: "omar", Roles: lena.Roles})))
		w.Refused(errOf(w.Accounts.SignInByProvider(ctx, identity)), "forbidden")
	})
}

func TestAnAdminCannotBecomeSomebodyElse(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.AddProject("payroll").Person("omar", policy.Admin)
		dana := w.Person("dana", policy.Admin)
		omar := account.NewMember{Name: "omar", Roles: []policy.Role{policy.Viewer}}
		link, err := w.Accounts.AddMember(t.Context(), dana, omar)
		if link != "" || err != nil {
			t.Errorf("got a link for a person of another project: %q, %v", link, err)
		}
		w.Refused(errOf(w.Accounts.Invite(t.Context(), dana, "omar")), "forbidden")
		w.Refused(w.Accounts.SetDisabled(t.Context(), dana, "omar", true), "forbidden")
		w.Refused(errOf(w.Accounts.CreateToken(t.Context(), dana, account.NewToken{Name: "t", Person: "omar"})), "forbidden")
		w.Refused(w.Accounts.SetRoles(t.Context(), dana, "dana", []policy.Role{policy.Viewer}), "last_admin")
	})
}

func TestNoSecretIsStored(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		withPassword(w, "dana", policy.Admin)
		session, err := w.Accounts.SignIn(t.Context(), "dana", password, "here")
		w.OK(err)
		token := strings.TrimPrefix(w.Token(account.NewToken{Name: "t", Role: policy.Agent}), "sluice_")
		const everything = `SELECT data FROM events
			UNION ALL SELECT digest || owner FROM secrets
			UNION ALL SELECT hash FROM passwords`
		rows, err := store.All(w.Read(), store.Column[string], everything)
		w.OK(err)
		stored := fmt.Sprint(rows)
		for _, secret := range []string{password, session, token} {
			if strings.Contains(stored, secret) {
				t.Errorf("the secret %q is stored: %s", secret, stored)
			}
		}
		if !strings.Contains(stored, "$argon2id$") {
			t.Errorf("no password hash is stored: %s", stored)
		}
	})
}
