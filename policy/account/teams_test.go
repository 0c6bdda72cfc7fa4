package account_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store"
)

// wantTeams checks the teams that a command of the person would see.
func wantTeams(w *queuetest.World, person policy.Actor, want string) {
	w.T.Helper()
	var got []string
	w.OK(w.Guard.Enter(w.T.Context(), person, func(_ *store.Tx, current policy.Actor) error {
		got = current.Teams
		return nil
	}))
	if strings.Join(got, ",") != want {
		w.T.Fatalf("%s is in %v, want %q", person.Name, got, want)
	}
}

func TestAMembershipHoldsAtOnceAndEndsByItself(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		ctx := t.Context()
		admin := w.Person("dana", policy.Admin)
		sam := w.TeamMember("sam", "support")
		token := w.Token(account.NewToken{Name: "laptop", Person: "sam"})
		link, err := w.Accounts.IssueSignInLink(ctx, w.Project, "sam", time.Hour)
		w.OK(err)
		secret, err := w.Accounts.SignInByLink(ctx, link)
		w.OK(err)
		wantEverywhere := func(want string) {
			t.Helper()
			wantTeams(w, sam, want)
			byToken, err := w.Accounts.Authenticate(ctx, token)
			w.OK(err)
			session, err := w.Accounts.Session(ctx, secret)
			w.OK(err)
			bySession, _ := session.In(w.Project)
			if strings.Join(byToken.Teams, ",") != want || strings.Join(bySession.Teams, ",") != want {
				t.Fatalf("the token is in %v and the session in %v, want %q", byToken.Teams, bySession.Teams, want)
			}
		}
		wantTeams(w, admin, "")

		cover := account.Membership{Team: "finance", Until: w.Clock.Now().Add(time.Hour)}
		w.OK(w.Accounts.JoinTeam(ctx, admin, "Sam", cover))
		w.OK(w.Accounts.SetRoles(ctx, admin, "sam", []policy.Role{policy.Approver, policy.Operator}))
		wantEverywhere("finance,support")
		w.Advance(time.Hour)
		wantEverywhere("support")
		w.Person("latecomer", policy.Viewer) // Only an event shows how far the clock had gone.
		w.Advance(-time.Hour)
		wantTeams(w, sam, "support") // A clock that steps back gives nobody a team again.

		w.OK(w.Accounts.LeaveTeam(ctx, admin, "sam", "support"))
		wantTeams(w, sam, "")
	})
}

func TestTheNextHolderOfANameStartsInNoTeam(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Away(w.TeamMember("sam", "finance"), time.Hour)
		wantTeams(w, w.AddProject("film").Person("sam", policy.Approver), "")
		w.OK(w.Accounts.RemoveMember(t.Context(), w.Local(), "sam"))
		wantTeams(w, w.Person("sam", policy.Approver), "")
		member, err := w.Accounts.Member(t.Context(), w.Local(), "sam")
		if err != nil || member.IsAway(w.Clock.Now()) {
			t.Fatalf("got %+v (%v), want somebody who is present", member, err)
		}
	})
}

func TestARefusedChangeOfMembersChangesNobody(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		ctx := t.Context()
		sam := w.TeamMember("sam", "support")
		fay := w.TeamMember("fay", "finance")
		auditor := w.Person("audrey", policy.Auditor)
		set := func(actor policy.Actor, members ...account.TeamMember) error {
			return w.Accounts.SetTeamMembers(ctx, actor, "support", members)
		}
		onlyFay := account.TeamMember{Name: "fay"}
		for _, outsider := range []policy.Actor{sam, auditor, w.Agent("render")} {
			w.Refused(set(outsider, onlyFay), "forbidden")
			w.Refused(w.Accounts.JoinTeam(ctx, outsider, "sam", account.Membership{Team: "finance"}), "forbidden")
		}
		w.Refused(set(w.Local(), onlyFay, account.TeamMember{Name: "nobody"}), "invalid")
		w.Refused(set(w.Local(), onlyFay, account.TeamMember{Name: "Fay"}), "invalid")
		w.Refused(set(w.Local(), onlyFay, account.TeamMember{Name: "sam", Until: w.Clock.Now()}), "invalid")
		w.Refused(w.Accounts.JoinTeam(ctx, w.Local(), "fay", account.Membership{Team: "two words"}), "invalid")
		stale := store.WithSeen(ctx, account.SeenTeam(nil, "support", w.Clock.Now()))
		w.Refused(w.Accounts.SetTeamMembers(stale, w.Local(), "support", nil), problem.CodeChanged)
		wantTeams(w, sam, "support")
		wantTeams(w, fay, "finance")

		w.OK(set(w.Local(), onlyFay))
		before, err := store.LastSeq(w.Read(), account.Stream)
		w.OK(err)
		w.OK(w.Accounts.SetTeamMembers(stale, w.Local(), "support", []account.TeamMember{onlyFay}))
		if after, _ := store.LastSeq(w.Read(), account.Stream); after != before {
			t.Fatal("a repeat was recorded")
		}
		wantTeams(w, sam, "")
		wantTeams(w, fay, "finance,support")
	})
}

func TestALastDayEndsAtMidnightInItsZone(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"2027-03-27":                "2027-03-27 23:00 UTC",
		"2027-03-28":                "2027-03-28 22:00 UTC", // This day has 23 hours.
		"2027-12-31":                "2027-12-31 23:00 UTC",
		"2027-03-28T12:00:00+09:00": "2027-03-28 03:00 UTC",
	} {
		if end, err := account.ParseEnd("until", text, berlin); err != nil || account.InUTC(end) != want {
			t.Errorf("%s ends at %s (%v), want %s", text, account.InUTC(end), err, want)
		}
	}
	for _, text := range []string{"friday", "2027-02-30", "0001-01-01T00:00:00Z", "0000-12-31"} {
		if end, err := account.ParseEnd("until", text, time.UTC); err == nil {
			t.Errorf("%s was read as %s", text, end)
		}
	}
}
