package hours_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/hours"
)

func TestLookingBackSkipsClosedTime(t *testing.T) {
	office, err := hours.Parse("hours", &hours.Spec{Zone: "UTC", Open: []string{"mon-fri 09:00-17:00"}})
	if err != nil {
		t.Fatal(err)
	}
	january := func(day, hour int) time.Time { return time.Date(2027, 1, day, hour, 0, 0, 0, time.UTC) }
	const friday, sunday, monday = 8, 10, 11
	var always *hours.Schedule
	for name, c := range map[string]struct{ got, want time.Time }{
		"within a day":     {office.Before(january(monday, 12), time.Hour), january(monday, 11)},
		"over a weekend":   {office.Before(january(monday, 10), 3*time.Hour), january(friday, 15)},
		"from closed time": {office.Before(january(sunday, 12), time.Hour), january(friday, 16)},
		"always open":      {always.Before(january(sunday, 12), 50*time.Hour), january(friday, 10)},
		"closed since":     {office.ClosedSince(january(monday, 8)), january(friday, 17)},
		"at closing":       {office.ClosedSince(january(friday, 17)), january(friday, 17)},
		"not closed":       {office.ClosedSince(january(monday, 9)), time.Time{}},
	} {
		if !c.got.Equal(c.want) {
			t.Errorf("%s: got %s, want %s", name, c.got, c.want)
		}
	}
}
