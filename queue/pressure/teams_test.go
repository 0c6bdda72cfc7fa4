package pressure_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store/storetest"
)

// Tests start on a Tuesday at 09:00 UTC, as these hours open.
const officeHours = `{zone: UTC, open: ["mon-fri 09:00-17:00"]}`

func forTeam(team, key, admission string) review.Request {
	request := reversible(key, admission)
	request.Team = team
	return request
}

func admitFor(w *queuetest.World, agent policy.Actor, team, key string, count int) pressure.Grant {
	w.T.Helper()
	grant, _, err := w.Pressure.Admit(w.T.Context(), agent, pressure.Request{Key: key, Count: count, Team: team})
	w.OK(err)
	return grant
}

func statusOf(w *queuetest.World, team string) pressure.Status {
	w.T.Helper()
	status, err := w.Pressure.For(team).Status(w.T.Context(), w.Local())
	w.OK(err)
	return status
}

func TestOneSlowTeamThrottlesNoOther(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy("teams: {support: {slo: 5m}, finance: {min_in_flight: 7}}")
		agent := w.Agent("studio")
		for i := range 5 {
			w.Submit(agent, forTeam("support", fmt.Sprint(i), ""))
		}
		w.Advance(6 * time.Minute)

		for team, want := range map[string]string{"support": "paused 5 0", "finance": "open 0 7", "": "open 0 5"} {
			s := statusOf(w, team)
			if got := fmt.Sprint(s.Level, " ", s.Pending, " ", s.Room); got != want || s.Team != team {
				t.Errorf("the team %q has %+v, want %s", team, s, want)
			}
		}
		_, _, err := w.Reviews.Submit(t.Context(), agent, forTeam("support", "more", ""))
		w.Refused(err, "paused")
		if !strings.Contains(err.Error(), `with the team "support"`) {
			t.Errorf("the refusal does not say which admission to ask for: %v", err)
		}
		w.Submit(agent, forTeam("finance", "invoice", ""))
		w.Submit(agent, reversible("shot", ""))
		if len(w.Events("pressure.changed")) != 0 || len(w.Events("pressure.team_changed")) != 1 {
			t.Error("a team's level must be recorded once, and not as that of the reviews with no team")
		}

		_, err = w.Pressure.For("suppor7").Status(t.Context(), agent)
		w.Refused(err, "invalid")
		_, _, err = w.Pressure.Admit(t.Context(), agent, pressure.Request{Key: "a", Count: 1, Team: "suppor7"})
		w.Refused(err, "invalid")
		_, err = w.Pressure.For("suppor7").Pause(t.Context(), w.Local(), "")
		w.Refused(err, "invalid")
	})
}

func TestAPlaceIsUsedOnlyInItsTeam(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy(`
teams: {support: {}, finance: {grant_ttl: 1h}}
rules: [{name: refunds, when: category == "refund", team: support}]`)
		agent := w.Agent("studio")
		grant := admitFor(w, agent, "finance", "invoices", 2)
		if grant.Team != "finance" || !grant.ExpiresAt.Equal(w.Clock.Now().Add(time.Hour)) {
			t.Fatalf("got %+v", grant)
		}
		_, _, err := w.Pressure.Admit(t.Context(), agent, pressure.Request{Key: "invoices", Count: 2, Team: "support"})
		w.Refused(err, "key_reused")
		_, err = w.Pressure.For("support").Pause(t.Context(), w.Local(), "training")
		w.OK(err)

		refund := forTeam("finance", "refund", "invoices") // The rule's team wins over the request's.
		refund.Category = "refund"
		_, _, err = w.Reviews.Submit(t.Context(), agent, refund)
		w.Refused(err, "paused")
		w.Submit(agent, reversible("no team", "invoices"))
		w.Submit(agent, forTeam("finance", "invoice", "invoices"))
		if finance, none := statusOf(w, "finance"), statusOf(w, ""); finance.Admitted != 1 || none.Admitted != 0 {
			t.Errorf("got %+v and %+v", finance, none)
		}

		_, err = w.Pressure.For("support").Resume(t.Context(), w.Local())
		w.OK(err)
		w.Submit(agent, refund)
	})
}

func TestATeamMayTurnAwayCostlyReviewsButNeverIrreversibleOnes(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy("teams: {strict: {turn_away: costly}, lenient: {}}")
		agent := w.Agent("studio")
		admitFor(w, agent, "strict", "early", 1)
		for _, team := range []string{"strict", "lenient"} {
			_, err := w.Pressure.For(team).Pause(t.Context(), w.Local(), "")
			w.OK(err)
		}
		costly := review.Request{Key: "a", Title: "a", Team: "strict", Irreversibility: risk.Costly}
		_, _, err := w.Reviews.Submit(t.Context(), agent, costly)
		w.Refused(err, "paused")

		costly.Admission = "early"
		w.Submit(agent, costly)
		w.Submit(agent, review.Request{Key: "b", Team: "strict", Irreversibility: risk.Irreversible})
		w.Submit(agent, review.Request{Key: "c", Team: "lenient", Irreversibility: risk.Costly})
	})
}

func TestTheWaitCountsOnlyOpenTime(t *testing.T) {
	for team, source := range map[string]string{
		"support": "teams: {support: {hours: " + officeHours + "}}",
		"":        "pressure: {hours: " + officeHours + "}",
	} {
		w := queuetest.New(t, storetest.SQLite(t))
		w.Policy(source)
		agent := w.Agent("studio")
		w.Advance(3*24*time.Hour + 7*time.Hour + 50*time.Minute) // to Friday, 16:50
		w.Submit(agent, forTeam(team, "late", ""))
		w.Advance(40 * time.Hour)
		monday := time.Date(2027, 1, 11, 9, 0, 0, 0, time.UTC)
		if s := statusOf(w, team); s.Wait() != 10*time.Minute || s.Congested || !s.OpensAt.Equal(monday) {
			t.Errorf("on Sunday, the team %q has %+v", team, s)
		}
		_, err := w.Pressure.For(team).Pause(t.Context(), w.Local(), "")
		w.OK(err)
		_, _, err = w.Reviews.Submit(t.Context(), agent, forTeam(team, "more", ""))
		if refusal, ok := problem.As(err); !ok || refusal.Extra["opens_at"] != monday {
			t.Errorf("the refusal does not say when the team %q opens: %v", team, err)
		}

		w.Advance(monday.Sub(w.Clock.Now()) + 6*time.Minute)
		if s := statusOf(w, team); s.Wait() != 16*time.Minute || !s.Congested || !s.OpensAt.IsZero() {
			t.Errorf("on Monday, the team %q has %+v", team, s)
		}
	}
}

func TestTheLimitStaysAsItWasAtClosing(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy("teams: {support: {slo: 30m, hours: " + officeHours + "}}")
		agent, sam := w.Agent("studio"), w.TeamMember("sam", "support")
		decideSome := func(name string, count int) {
			for i := range count {
				asked := w.Submit(agent, review.Request{Key: fmt.Sprint(name, i), Team: "support"})
				w.Decide(sam, asked.ID, review.Approve)
			}
		}
		wantLimit := func(when string, want int) {
			t.Helper()
			if s := statusOf(w, "support"); s.Limit != want {
				t.Fatalf("%s: got %+v, want a limit of %d", when, s, want)
			}
		}
		w.Advance(7 * time.Hour)
		old := w.Submit(agent, forTeam("support", "old", ""))
		w.Advance(50 * time.Minute)
		decideSome("afternoon", 20)
		wantLimit("congested before closing", 10)

		w.Advance(4 * time.Hour)
		wantLimit("in the evening", 10)
		w.Decide(sam, old.ID, review.Approve)
		decideSome("night", 10)
		w.Advance(4 * time.Hour)
		wantLimit("after work at night has ended the congestion", 10)
		grant := admitFor(w, agent, "support", "overnight", 100)
		if grant.Granted != 10 || grant.OpensAt.Hour() != 9 || len(w.Events("pressure.limit_held")) != 1 {
			t.Fatalf("got %+v", grant)
		}

		w.Advance(grant.OpensAt.Sub(w.Clock.Now()))
		wantLimit("in the morning, at the pace of the afternoon alone", 16)
	})
}

// Past 500 pending, a submission goes by kept counts, which must be those of its own team.
func TestAVeryLongQueueOfOneTeamLetsTheOthersIn(t *testing.T) {
	t.Parallel()
	db := storetest.SQLite(t)
	db.Options.SkipChecks = true
	w := queuetest.New(t, db)
	w.Policy("teams: {support: {}}")
	agent := w.Agent("studio")
	for i := range 501 {
		w.Submit(agent, review.Request{Key: fmt.Sprint(i), Team: "support"})
	}
	w.Submit(agent, reversible("congests, with room left", ""))
	w.Advance(16 * time.Minute)
	_, _, err := w.Reviews.Submit(t.Context(), agent, forTeam("support", "more", ""))
	w.Refused(err, "paused")
	w.Submit(agent, reversible("more", ""))
}
