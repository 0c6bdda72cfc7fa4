package incident_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
)

// bulky gives an alert 30 kB of labels.
func bulky(n incident.Notice, number int) incident.Notice {
	n.Labels = map[string]string{"number": strconv.Itoa(number)}
	for label := range 30 {
		n.Labels["label"+strconv.Itoa(label)] = strings.Repeat("x", incident.MaxLabelValue)
	}
	return n
}

func (f fixture) logBytes() int {
	f.T.Helper()
	size, err := store.Value[int](f.Read(), "SELECT sum(length(data)) FROM events WHERE stream = ?", f.Project)
	f.OK(err)
	return size
}

func (f fixture) alerts(id string) []incident.Alert {
	f.T.Helper()
	page, err := f.Incidents.Alerts(f.T.Context(), f.operator, id, "", store.Paging{Limit: store.MaxLimit})
	f.OK(err)
	return page.Items
}

func TestARepeatCostsAFewBytesAndIsStillCounted(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		batch := make([]incident.Notice, 20)
		for i := range batch {
			batch[i] = bulky(firing("Slow", "t1", incident.Warning), i)
		}
		batch[0] = ended(batch[0])
		f.send(batch...)
		before := f.logBytes()
		f.Advance(time.Minute)
		f.send(batch...)
		f.send(batch[1], batch[1])

		if each := (f.logBytes() - before) / 22; each > 50 {
			t.Errorf("a repeat added %d bytes to the log", each)
		}
		i := f.expect(incident.StateOpen, 20, 19, 40)
		if pulse := i.Tally.Pulse(f.Clock.Now()); pulse[incident.PulseMinutes-1] != 21 {
			t.Errorf("the pulse is %v", pulse)
		}
		for _, a := range f.alerts(i.ID) {
			want, special := map[string]int64{"0": 0, "1": 4}[a.Labels["number"]]
			if !special {
				want = 2
			}
			if a.Occurrences != want || !a.HeardAt.Equal(f.Clock.Now()) {
				t.Errorf("alert %s occurred %d times, last at %s", a.Labels["number"], a.Occurrences, a.HeardAt)
			}
		}
	})
}

func TestWhateverIsNewsIsRecordedInFull(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		alert := firing("Slow", "t1", incident.Warning)
		expectNews := func(what string, n incident.Notice) {
			t.Helper()
			before := len(f.Events("alerts.received"))
			f.send(n)
			if got := len(f.Events("alerts.received")) - before; got != 1 {
				t.Errorf("%s made %d full events", what, got)
			}
			f.send(n)
			if got := len(f.Events("alerts.received")) - before; got != 1 {
				t.Errorf("%s, sent twice, made %d full events", what, got)
			}
		}
		expectNews("a new alert", alert)
		alert.Summary = "It takes 9 s"
		expectNews("another summary", alert)
		alert.RunID = "run-2"
		expectNews("another run", alert)
		alert.Severity = incident.Critical
		expectNews("a worse severity", alert)
		f.Advance(6 * time.Hour)
		expectNews("a silent alert", alert)
		expectNews("its end", ended(alert))
		alert.StartsAt = f.Clock.Now()
		expectNews("a new episode", alert)

		f.OK(f.Incidents.Resolve(t.Context(), f.operator, f.only().ID, ""))
		f.send(alert)
		f.Advance(6 * time.Hour)
		expectNews("the sender's end, after a person's", ended(alert))
		expectNews("an episode with no start", startingAt(alert, time.Time{}))
		f.expect(incident.StateOpen, 1, 1, 15)
	})
}

func TestARepeatAfterNewsInOneBatchKeepsItsOrder(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f fixture) {
		alert := startingAt(firing("Slow", "t1", incident.Warning), time.Time{})
		f.send(alert)
		f.send(alert, ended(alert), alert)
		f.expect(incident.StateOpen, 1, 1, 3)
		f.send(alert, ended(alert))
		f.expect(incident.StateResolved, 1, 0, 4)
	})
}
