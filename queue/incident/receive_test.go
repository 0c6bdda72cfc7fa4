package incident_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
)

func TestALaggingReplicaDoesNotReviveAResolvedAlert(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f fixture) {
		alert := firing("DiskFull", "t1", incident.Warning)
		f.send(alert)
		f.send(ended(alert))
		f.send(alert)
		f.expect(incident.StateResolved, 1, 0, 2)

		f.send(startingAt(alert, began.Add(time.Second)))
		f.send(ended(alert)) // of the episode before
		f.expect(incident.StateOpen, 1, 1, 3)
		f.expectCalls(incident.Opened, incident.Reopened)
	})
}

func TestAnAlertThatResolvedBeforeItWasHeardOfCallsNobody(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f fixture) {
		alert := firing("DiskFull", "t1", incident.Critical)
		f.send(ended(alert))
		f.send(alert)
		f.expect(incident.StateResolved, 1, 0, 1)
		f.expectCalls()
	})
}

func TestResolvingWithNoSeverityLeavesAnAlertsOwn(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.send(firing("DiskFilling", "t1", incident.Info), ended(firing("DiskFilling", "t1", "")))
		if got := f.only().Severity; got != incident.Info {
			t.Errorf("got %s", got)
		}
	})
}

func TestAlertsWithNoStartTimeFollowTheirOrderOfArrival(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f fixture) {
		dated := firing("DiskFull", "t1", incident.Warning)
		alert := startingAt(dated, time.Time{})
		f.send(alert, alert)
		f.expect(incident.StateOpen, 1, 1, 2)
		f.send(ended(alert))
		f.expect(incident.StateResolved, 1, 0, 2)
		f.send(alert)
		f.expect(incident.StateOpen, 1, 1, 3)
		f.send(ended(dated))
		f.expect(incident.StateResolved, 1, 0, 3)
	})
}

func TestAlertsThatDifferInOneLabelOrTheirServiceAreApart(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f fixture) {
		alert := firing("DiskFull", "t1", incident.Warning)
		alert.Summary = "The disk is full"
		first := labelled(alert, "host", "a")
		second := labelled(alert, "host", "b")
		elsewhere := labelled(alert, "host", "a")
		elsewhere.Service = "editor"
		f.send(first, second, elsewhere)
		f.send(ended(first))
		f.expect(incident.StateOpen, 3, 2, 3)
	})
}

func TestAStormOnOneRootIsOneIncidentAndOneCall(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		storm := make([]incident.Notice, 5000)
		for i := range storm {
			alert := firing("VendorTimeout", "shot-"+strconv.Itoa(i%700), incident.Critical)
			storm[i] = labelled(under(alert, "episode"), "frame", strconv.Itoa(i))
		}
		f.send(storm...)
		f.send(storm[:100]...)
		i := f.expect(incident.StateOpen, 5000, 5000, 5100)
		f.expectCalls(incident.Opened)

		seen := map[string]bool{}
		paging := store.Paging{Limit: 500}
		for {
			page, err := f.Incidents.Alerts(t.Context(), f.operator, i.ID, "", paging)
			f.OK(err)
			for _, alert := range page.Items {
				seen[alert.Labels["frame"]] = true
			}
			if page.Next == "" {
				break
			}
			paging.Cursor = page.Next
		}
		if len(seen) != len(storm) {
			t.Errorf("the pages hold %d alerts, want %d", len(seen), len(storm))
		}
	})
}

func TestAlertsWithNoTraceGatherByGroupThenByNameAndService(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		notice := func(name, service, group string) incident.Notice {
			return incident.Notice{About: incident.About{Name: name, Service: service}, Group: group}
		}
		f.send(notice("Slow", "render", "eu"), notice("Down", "editor", "eu"), notice("Slow", "render", ""),
			labelled(notice("Slow", "render", ""), "host", "b"), notice("Slow", "editor", ""))
		var got []string
		for _, i := range f.list(incident.Filter{}) {
			got = append(got, i.Group+": "+strconv.FormatInt(i.Tally.Alerts, 10))
		}
		if want := []string{"Slow on editor: 1", "Slow on render: 2", "eu: 2"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestOneBadAlertDoesNotLoseItsBatch(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		good := firing("DiskFull", "t1", incident.Warning)
		script := good
		script.RunbookURL = "javascript:alert(1)"
		batch := offers(
			good,
			firing("", "t1", ""),
			firing("A", "t1", "dire"),
			labelled(good, "host", "a\x00"),
			script,
			startingAt(good, time.Unix(-5, 0)),
			good,
		)
		batch[6].Fault = errors.New("labels must be an object")
		receipt, err := f.Incidents.Receive(t.Context(), f.monitor, batch)
		f.OK(err)
		fields := []string{"name", "severity", "labels.host", "runbook_url", "starts_at", "labels"}
		if receipt.Accepted != 1 || len(receipt.Rejected) != len(fields) {
			t.Fatalf("got %+v", receipt)
		}
		for i, field := range fields {
			if got := receipt.Rejected[i]; got.Index != i+1 || !strings.HasPrefix(got.Detail, field+" ") {
				t.Errorf("got %+v, want index %d and a word on %s", got, i+1, field)
			}
		}
		f.expect(incident.StateOpen, 1, 1, 1)
	})
}

func TestAnAlertThatIsNoLongerHeardIsSilentAndNotResolved(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		muted, repeating := firing("Muted", "t1", incident.Warning), firing("Repeating", "t1", incident.Warning)
		f.send(muted, repeating)
		f.Advance(4 * time.Hour)
		f.send(repeating)
		f.Advance(time.Hour)
		if i := f.expect(incident.StateOpen, 2, 2, 3); i.Tally.Silent != 1 {
			t.Errorf("%d alerts are silent, want 1", i.Tally.Silent)
		}
		f.send(muted)
		if i := f.expect(incident.StateOpen, 2, 2, 4); i.Tally.Silent != 0 {
			t.Errorf("%d alerts are silent after a repeat", i.Tally.Silent)
		}
		f.expectCalls(incident.Opened)
	})
}

func TestThePulseCountsOccurrencesByTheMinute(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		alert := firing("Slow", "t1", incident.Warning)
		f.send(alert, alert, alert)
		f.Advance(2 * time.Minute)
		f.send(alert)
		tally := f.only().Tally
		if got := tally.Pulse(f.Clock.Now().Add(time.Minute)); !slices.Equal(got[10:], []int64{0, 3, 0, 1, 0}) {
			t.Errorf("got %v", got)
		}
		if got := tally.Pulse(f.Clock.Now().Add(time.Hour)); slices.Max(got) != 0 {
			t.Errorf("an hour later: %v", got)
		}
	})
}
