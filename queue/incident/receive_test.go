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
	eachDesk(t, func(_ *testing.T, d desk) {
		alert := firing("DiskFull", "t1", incident.Warning)
		d.send(alert)
		d.send(ended(alert))
		d.send(alert)
		d.expect(incident.StateResolved, 1, 0, 2)

		d.send(startingAt(alert, began.Add(time.Second)))
		d.send(ended(alert)) // of the episode before
		d.expect(incident.StateOpen, 1, 1, 3)
		d.expectCalls(incident.Opened, incident.Reopened)
	})
}

func TestAnAlertThatResolvedBeforeItWasHeardOfCallsNobody(t *testing.T) {
	eachDesk(t, func(_ *testing.T, d desk) {
		alert := firing("DiskFull", "t1", incident.Critical)
		d.send(ended(alert))
		d.send(alert)
		d.expect(incident.StateResolved, 1, 0, 1)
		d.expectCalls()
	})
}

func TestResolvingWithNoSeverityLeavesAnAlertsOwn(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		d.send(firing("DiskFilling", "t1", incident.Info), ended(firing("DiskFilling", "t1", "")))
		if got := d.only().Severity; got != incident.Info {
			t.Errorf("got %s", got)
		}
	})
}

func TestAlertsWithNoStartTimeFollowTheirOrderOfArrival(t *testing.T) {
	eachDesk(t, func(_ *testing.T, d desk) {
		dated := firing("DiskFull", "t1", incident.Warning)
		alert := startingAt(dated, time.Time{})
		d.send(alert, alert)
		d.expect(incident.StateOpen, 1, 1, 2)
		d.send(ended(alert))
		d.expect(incident.StateResolved, 1, 0, 2)
		d.send(alert)
		d.expect(incident.StateOpen, 1, 1, 3)
		d.send(ended(dated))
		d.expect(incident.StateResolved, 1, 0, 3)
	})
}

func TestAlertsThatDifferInOneLabelOrTheirServiceAreApart(t *testing.T) {
	eachDesk(t, func(_ *testing.T, d desk) {
		alert := firing("DiskFull", "t1", incident.Warning)
		alert.Summary = "The disk is full"
		first, second, elsewhere := labelled(alert, "host", "a"), labelled(alert, "host", "b"), labelled(alert, "host", "a")
		elsewhere.Service = "editor"
		d.send(first, second, elsewhere)
		d.send(ended(first))
		d.expect(incident.StateOpen, 3, 2, 3)
	})
}

func TestAStormOnOneRootIsOneIncidentAndOneCall(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		storm := make([]incident.Notice, 5000)
		for i := range storm {
			storm[i] = labelled(under(firing("VendorTimeout", "shot-"+strconv.Itoa(i%700), incident.Critical), "episode"), "frame", strconv.Itoa(i))
		}
		d.send(storm...)
		d.send(storm[:100]...)
		i := d.expect(incident.StateOpen, 5000, 5000, 5100)
		d.expectCalls(incident.Opened)

		seen := map[string]bool{}
		for paging := (store.Paging{Limit: 500}); ; {
			page, err := d.Incidents.Alerts(t.Context(), d.operator, i.ID, "", paging)
			d.OK(err)
			for _, alert := range page.Items {
				seen[alert.Labels["frame"]] = true
			}
			if paging.Cursor = page.Next; page.Next == "" {
				break
			}
		}
		if len(seen) != len(storm) {
			t.Errorf("the pages hold %d alerts, want %d", len(seen), len(storm))
		}
	})
}

func TestAlertsWithNoTraceGatherByGroupThenByNameAndService(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		notice := func(name, service, group string) incident.Notice {
			return incident.Notice{About: incident.About{Name: name, Service: service}, Group: group}
		}
		d.send(notice("Slow", "render", "eu"), notice("Down", "editor", "eu"), notice("Slow", "render", ""),
			labelled(notice("Slow", "render", ""), "host", "b"), notice("Slow", "editor", ""))
		var got []string
		for _, i := range d.list(incident.Filter{}) {
			got = append(got, i.Group+": "+strconv.FormatInt(i.Tally.Alerts, 10))
		}
		if want := []string{"Slow on editor: 1", "Slow on render: 2", "eu: 2"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestOneBadAlertDoesNotLoseItsBatch(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		good := firing("DiskFull", "t1", incident.Warning)
		script := good
		script.RunbookURL = "javascript:alert(1)"
		batch := offers(good, firing("", "t1", ""), firing("A", "t1", "dire"), labelled(good, "host", "a\x00"), script, startingAt(good, time.Unix(-5, 0)), good)
		batch[6].Fault = errors.New("labels must be an object")
		receipt, err := d.Incidents.Receive(t.Context(), d.monitor, batch)
		d.OK(err)
		fields := []string{"name", "severity", "labels.host", "runbook_url", "starts_at", "labels"}
		if receipt.Accepted != 1 || len(receipt.Rejected) != len(fields) {
			t.Fatalf("got %+v", receipt)
		}
		for i, field := range fields {
			if got := receipt.Rejected[i]; got.Index != i+1 || !strings.HasPrefix(got.Detail, field+" ") {
				t.Errorf("got %+v, want index %d and a word on %s", got, i+1, field)
			}
		}
		d.expect(incident.StateOpen, 1, 1, 1)
	})
}

func TestAnAlertThatIsNoLongerHeardIsSilentAndNotResolved(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		muted, repeating := firing("Muted", "t1", incident.Warning), firing("Repeating", "t1", incident.Warning)
		d.send(muted, repeating)
		d.Advance(4 * time.Hour)
		d.send(repeating)
		d.Advance(time.Hour)
		if i := d.expect(incident.StateOpen, 2, 2, 3); i.Tally.Silent != 1 {
			t.Errorf("%d alerts are silent, want 1", i.Tally.Silent)
		}
		d.send(muted)
		if i := d.expect(incident.StateOpen, 2, 2, 4); i.Tally.Silent != 0 {
			t.Errorf("%d alerts are silent after a repeat", i.Tally.Silent)
		}
		d.expectCalls(incident.Opened)
	})
}

func TestThePulseCountsOccurrencesByTheMinute(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		alert := firing("Slow", "t1", incident.Warning)
		d.send(alert, alert, alert)
		d.Advance(2 * time.Minute)
		d.send(alert)
		tally := d.only().Tally
		if got := tally.Pulse(d.Clock.Now().Add(time.Minute)); !slices.Equal(got[10:], []int64{0, 3, 0, 1, 0}) {
			t.Errorf("got %v", got)
		}
		if got := tally.Pulse(d.Clock.Now().Add(time.Hour)); slices.Max(got) != 0 {
			t.Errorf("an hour later: %v", got)
		}
	})
}
