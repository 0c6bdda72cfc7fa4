package hours_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/hours"
)

func schedule(t *testing.T, spec hours.Spec) *hours.Schedule {
	t.Helper()
	s, err := hours.Parse("hours", &spec)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestOpenTimeIsAddedAcrossNightsHolidaysAndChangesOfTheClocks(t *testing.T) {
	office := hours.Spec{Zone: "Europe/Berlin", Open: []string{"mon-fri 09:00-17:30"}, Closed: []string{"2027-01-01"}}
	night := hours.Spec{Zone: "Europe/Berlin", Open: []string{"sun 01:00-04:00"}}
	lunch := hours.Spec{Zone: "UTC", Open: []string{"Fri-Mon 13:00-17:00", "mon 9:00-12:00", "monday 10:00-11:00"}}
	for name, c := range map[string]struct {
		spec       hours.Spec
		from, want string
		open       time.Duration
	}{
		"within a day":      {office, "2027-01-04T10:00:00+01:00", "2027-01-04T11:00:00+01:00", time.Hour},
		"up to closing":     {office, "2027-01-04T16:30:00+01:00", "2027-01-04T17:30:00+01:00", time.Hour},
		"over a holiday":    {office, "2026-12-31T17:00:00+01:00", "2027-01-04T09:30:00+01:00", time.Hour},
		"into summer time":  {office, "2027-03-26T17:20:00+01:00", "2027-03-29T09:20:00+02:00", 30 * time.Minute},
		"into winter time":  {office, "2027-10-29T17:20:00+02:00", "2027-11-01T09:20:00+01:00", 30 * time.Minute},
		"a skipped hour":    {night, "2027-03-27T12:00:00+01:00", "2027-03-28T04:00:00+02:00", 2 * time.Hour},
		"a repeated hour":   {night, "2027-10-30T12:00:00+02:00", "2027-10-31T04:00:00+01:00", 4 * time.Hour},
		"overlapping hours": {lunch, "2027-01-04T00:00:00Z", "2027-01-04T14:00:00Z", 4 * time.Hour},
		"a leap year's end": {office, "2040-12-28T17:00:00+01:00", "2041-01-01T09:30:00+01:00", 570 * time.Minute},
	} {
		s, from, want := schedule(t, c.spec), instant(t, c.from), instant(t, c.want)
		if got := s.Add(from, c.open); !got.Equal(want) {
			t.Errorf("%s: Add gives %v, want %v", name, got, want)
		}
		if got := s.Between(from, want); got != c.open {
			t.Errorf("%s: Between gives %v, want %v", name, got, c.open)
		}
	}
}

// The zones change their clocks at midnight, by half an hour, and by a whole day.
func TestEveryAnswerAgreesWithAClockOnTheWall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for zone, around := range map[string]string{
		"America/Santiago":    "2023-09-01T00:00:00Z",
		"America/Havana":      "2023-11-03T00:00:00Z",
		"Australia/Lord_Howe": "2023-03-31T00:00:00Z",
		"Pacific/Apia":        "2011-12-28T00:00:00Z",
	} {
		s := schedule(t, hours.Spec{Zone: zone, Open: []string{"sat,sun 00:00-01:45", "fri-sun 22:00-24:00"}})
		location, _ := time.LoadLocation(zone)
		for range 5 {
			from := instant(t, around).Add(time.Duration(random.IntN(2*24*60)) * time.Minute)
			to := from.Add(4 * 24 * time.Hour)
			open, first, last := watchTheClock(t, s, location, from, to)
			if s.Between(from, to) != open || !s.Add(from, open).Equal(last) {
				t.Errorf("%s from %v: %v is open, want %v", zone, from, s.Between(from, to), open)
			}
			if !s.NextOpening(from).Equal(first) || !s.LastOpen(from, to).Equal(last) {
				t.Errorf("%s from %v: open from %v to %v, want %v to %v",
					zone, from, s.NextOpening(from), s.LastOpen(from, to), first, last)
			}
		}
	}
}

// watchTheClock reads the wall clock each minute, for the hours of the test above.
func watchTheClock(
	t *testing.T, s *hours.Schedule, zone *time.Location, from, to time.Time,
) (open time.Duration, first, last time.Time) {
	t.Helper()
	for at := from; at.Before(to); at = at.Add(time.Minute) {
		day, shown := at.In(zone).Format("Mon"), at.In(zone).Format("15:04")
		weekend := day == "Sat" || day == "Sun"
		isOpen := (weekend && shown < "01:45") ||
			((weekend || day == "Fri") && shown >= "22:00")
		if s.IsOpen(at) != isOpen {
			t.Fatalf("IsOpen(%v) is %t", at.In(zone), !isOpen)
		}
		if !isOpen {
			continue
		}
		if open == 0 {
			first = at
		}
		open += time.Minute
		last = at.Add(time.Minute)
	}
	return open, first, last
}

func TestNoHoursMeansAlwaysOpen(t *testing.T) {
	var always *hours.Schedule
	now := instant(t, "2027-01-03T03:00:00Z")
	later := now.Add(time.Hour)
	if !always.IsOpen(now) || !always.NextOpening(now).Equal(now) || !always.Add(now, time.Hour).Equal(later) {
		t.Error("a nil schedule is closed")
	}
	if always.Between(now, later) != time.Hour || always.Between(later, now) != 0 {
		t.Error("a nil schedule does not count as the wall clock does")
	}
}
