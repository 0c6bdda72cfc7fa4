package incident_test

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-console/sluice/migrations"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
)

// serviceDown is an alert of the group "eu".
func serviceDown(service string, severity incident.Severity) incident.Notice {
	about := incident.About{Name: "Down", Service: service, Summary: service + " is down"}
	return incident.Notice{About: about, Severity: severity, Group: "eu"}
}

func (f fixture) expectHeadline(title string, severity incident.Severity) {
	f.T.Helper()
	if got := f.only(); got.Title != title || got.Severity != severity {
		f.T.Fatalf("it is %q and %s, want %q and %s", got.Title, got.Severity, title, severity)
	}
}

func TestAnIncidentIsNamedAfterAnAlertThatStillFires(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		render, editor := serviceDown("render", incident.Critical), serviceDown("editor", incident.Critical)
		archive, mail := serviceDown("archive", incident.Warning), serviceDown("mail", incident.Critical)
		f.send(render, editor, archive, mail)
		f.OK(f.Incidents.Acknowledge(t.Context(), f.operator, f.only().ID, ""))
		f.send(ended(mail))
		f.expectHeadline("render is down", incident.Critical)
		f.send(ended(render))
		f.expectHeadline("editor is down", incident.Critical)
		f.send(ended(editor))
		f.expectHeadline("archive is down", incident.Warning)
		f.expect(incident.StateAcknowledged, 4, 1, 4)
		f.send(ended(archive))
		f.expectHeadline("editor is down", incident.Critical)
		f.expectCalls(incident.Opened)
	})
}

func TestALargeIncidentChangesItsTitleOnlyWhenThatAlertResolves(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		var alerts []incident.Notice
		for i := range 60 {
			alerts = append(alerts, serviceDown("host-"+strconv.Itoa(i), incident.Warning))
		}
		f.send(alerts...)
		f.send(allEnded(alerts[1:10])...)
		f.expectHeadline("host-0 is down", incident.Warning)
		f.send(ended(alerts[0]))
		if title := f.only().Title; len(title) != len("host-10 is down") {
			t.Errorf("it is %q", title)
		}
	})
}

func TestEachEpisodeHasItsOwnTitleSeverityTimesAndNotes(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		ctx, start := t.Context(), f.Clock.Now()
		render := serviceDown("render", incident.Critical)
		f.send(render)
		id := f.only().ID
		f.OK(f.Incidents.Acknowledge(ctx, f.operator, id, "looking"))
		f.Clock.Advance(10 * time.Minute)
		f.send(ended(render))
		f.OK(f.Incidents.AddNote(ctx, f.operator, id, "it was the deploy"))

		f.Clock.Advance(50 * time.Minute)
		f.send(serviceDown("archive", incident.Info))
		f.Clock.Advance(5 * time.Minute)
		f.OK(f.Incidents.Resolve(ctx, f.operator, id, "harmless"))
		f.expectHeadline("archive is down", incident.Info)
		f.OK(f.Incidents.Reopen(ctx, f.operator, id, "or not"))

		var got []string
		for paging, more := (store.Paging{Limit: 2}), true; more; more = paging.Cursor != "" {
			page, err := f.Incidents.Episodes(ctx, f.operator, id, paging)
			f.OK(err)
			for _, e := range page.Items {
				got = append(got, fmt.Sprintln(e.Number, e.Title, e.Severity, e.OpenedAt.Sub(start), e.Outcome(f.Clock.Now())))
				for _, note := range e.Notes {
					got = append(got, note.By+": "+note.Text)
				}
			}
			paging.Cursor = page.Next
		}
		want := []string{
			"3 archive is down info 1h5m0s open for 0 s\n", "dana: or not",
			"2 archive is down info 1h0m0s resolved by dana after 5 min\n", "dana: harmless",
			"1 render is down critical 0s resolved by itself after 10 min\n", "dana: looking", "dana: it was the deploy",
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		if export := string(f.story(id).Markdown(f.PublicURL)); !strings.Contains(export, "### 1. render is down") {
			t.Errorf("the export is\n%s", export)
		}
	})
}

func TestAResolvedEpisodesSafeStateStaysAsItEnded(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		slow := firing("Slow", "t1", incident.Warning)
		f.report(f.begin(render("early", "t1", "acme")), gate.Succeeded)
		f.send(slow)
		id := f.only().ID
		f.Advance(10 * time.Minute)
		f.send(ended(slow))
		running := f.begin(render("later", "t1", "acme"))
		f.expectSafety(id, incident.Contained)

		f.send(startingAt(slow, f.Clock.Now()))
		f.expectSafety(id, incident.Uncontained, incident.HaltWork, incident.Acknowledge)
		f.OK(f.Incidents.Resolve(t.Context(), f.operator, id, ""))
		f.report(running, gate.Succeeded)
		f.Advance(10 * time.Minute)
		episodes := f.expectSafety(id, incident.Uncontained).Episodes.Items
		if episodes[0].SafeState.Summary != "Some actions are still running." ||
			episodes[1].SafeState.State != incident.Contained {
			t.Errorf("they ended as %+v and %+v", episodes[1].SafeState, episodes[0].SafeState)
		}
	})
}

func TestAnEpisodeDoesNotTakeTheTitleOfAnEarlierOutageThatWentSilent(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.send(serviceDown("render", incident.Warning))
		f.Advance(6 * time.Hour)
		mail := serviceDown("mail", incident.Warning)
		f.send(mail)
		f.send(ended(mail))
		f.expectHeadline("render is down", incident.Warning)
		if got := f.story(f.only().ID).Episode; got.Number != 2 || got.Title != "mail is down" {
			t.Errorf("got %+v", got)
		}
	})
}

// The stored databases are all SQLite's, so this fills the table again on both, as its migration does.
func TestTheMigrationFindsTheEpisodesInTheLog(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		render, odd := serviceDown("render", incident.Critical), serviceDown(`ü \u0000 "x"`, incident.Info)
		f.send(ended(render))
		id := f.only().ID
		for _, notice := range []incident.Notice{odd, render, ended(render), ended(odd), odd} {
			f.Clock.Advance(time.Minute)
			f.send(notice)
		}
		f.OK(f.Incidents.Resolve(t.Context(), f.operator, id, "harmless"))
		f.OK(f.Incidents.Reopen(t.Context(), f.operator, id, ""))
		want := f.story(id).Episodes.Items
		for n := range want {
			want[n].SafeState = nil // The first release did not record it.
		}

		folder := "sqlite"
		if f.Database.Options.PostgresURL != "" {
			folder = "postgres"
		}
		script, err := fs.ReadFile(migrations.Files, folder+"/00021_episodes.sql")
		f.OK(err)
		fill := string(script[strings.Index(string(script), "INSERT INTO incident_episodes"):])
		f.OK(f.Store.Do(t.Context(), store.Command{Stream: f.Project, Run: func(tx *store.Tx) error {
			if err := tx.Exec("DELETE FROM incident_episodes"); err != nil {
				return err
			}
			return tx.Exec(fill)
		}}))
		got := f.story(id).Episodes.Items
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(incident.Episode{})); diff != "" || len(got) != 4 {
			t.Errorf("got %d episodes:\n%s", len(got), diff)
		}
		_, err = f.Store.Rebuild(t.Context(), nil) // This brings back the safe states.
		f.OK(err)
	})
}

func TestAReminderDoesNotNameAnEpisodeAfterASilentAlert(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.send(serviceDown("render", incident.Critical))
		f.Advance(6 * time.Hour)
		editor := serviceDown("editor", incident.Critical)
		f.send(editor)
		f.send(ended(editor))
		f.Advance(time.Hour) // A reminder is sent.
		f.expectHeadline("render is down", incident.Critical)
		episodes := f.story(f.only().ID).Episodes.Items
		if episodes[1].Title != "render is down" || episodes[0].Title != "editor is down" {
			t.Errorf("the episodes are %q and %q", episodes[1].Title, episodes[0].Title)
		}
	})
}
