package queue_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/queuetest"
)

// wantShortfalls checks a team's shortfalls, each as its hours from now and then its words.
func wantShortfalls(w *queuetest.World, name string, want ...string) {
	w.T.Helper()
	fromNow := func(at time.Time) string {
		if at.IsZero() {
			return ""
		}
		return strings.TrimSuffix(at.Sub(w.Clock.Now()).String(), "0m0s")
	}
	var got []string
	for _, s := range must(w.Team(w.T.Context(), w.Local(), name)).Shortfalls {
		got = append(got, fromNow(s.From)+"-"+fromNow(s.Until)+" "+s.Describe())
	}
	if !slices.Equal(got, want) {
		w.T.Fatalf("%s is short of %q, want %q", name, got, want)
	}
}

func TestATeamSaysWhenItHasTooFewPeople(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy(`
teams: {finance: {}, managers: {}, spare: {}}
rules:
  - {name: invoices, when: "true", team: finance, quorum: 2, escalate: [{after: 1h, team: managers}]}
  - {name: payroll, when: "category == 'pay'", team: finance, roles: [budget-owner]}`)
		w.Person("dana", policy.Admin)
		w.TeamMember("vera", "finance,spare", policy.Viewer)
		w.TeamMember("mia", "managers")
		fay := w.TeamMember("fay", "finance")
		w.TeamMember("finn", "finance", policy.Approver, policy.BudgetOwner)
		wantShortfalls(w, "finance")
		wantShortfalls(w, "managers", "- Rule invoices needs 2 approvers when it escalates, and the team has 1 present.")
		wantShortfalls(w, "spare", "- The team has nobody present who can decide.")

		w.Away(fay, 5*time.Hour)
		wantShortfalls(w, "finance", "-5h Rule invoices needs 2 approvers, and the team has 1 present. Away: fay.")
		cover := account.Membership{Team: "finance", Until: w.Clock.Now().Add(3 * time.Hour)}
		w.OK(w.Accounts.JoinTeam(t.Context(), w.Local(), "mia", cover))
		wantShortfalls(w, "finance",
			"3h-5h Rule invoices needs 2 approvers, and the team will have 1 present. Away: fay. Leaving the team: mia.")
		w.OK(w.Accounts.ComeBack(t.Context(), fay))
		wantShortfalls(w, "finance")

		w.OK(w.Accounts.SetDisabled(t.Context(), w.Local(), "finn", true))
		wantShortfalls(w, "finance",
			"3h- Rule invoices needs 2 approvers, and the team will have 1 present. Leaving the team: mia.",
			"- Rule payroll needs 1 approver with the role budget-owner, and the team has 0 present.")
	})
}

func TestRestoreGivesBackNoTeam(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		ctx := t.Context()
		moved := w.TeamMember("moved", "finance,support")
		w.TeamMember("left", "finance")
		w.TeamMember("shortened", "finance")
		file := backUp(w)

		w.SetTeams(moved, "support", "managers")
		w.OK(w.Accounts.RemoveMember(ctx, w.Local(), "left"))
		cover := account.Membership{Team: "finance", Until: w.Clock.Now().Add(time.Hour)}
		w.OK(w.Accounts.JoinTeam(ctx, w.Local(), "shortened", cover))

		for range 2 { // The second restore replaces data that was itself restored.
			restore(w, file)
			var got []string
			for _, member := range must(account.MembersOf(w.Read(), w.Project)) {
				got = append(got, member.Name+" "+member.SeenTeams(w.Clock.Now()))
			}
			want := []string{"moved support", "shortened finance/" + cover.Until.Format(time.RFC3339)}
			if !slices.Equal(got, want) {
				t.Fatalf("the members are %q, want %q", got, want)
			}
		}
	})
}
