package account

import (
	"time"

	"github.com/sluice-console/sluice/internal/problem"
)

// ParseEnd reads the end of a membership or an absence. A date is the last day, and so means the midnight that ends
// it in the zone. No text is the zero time.
func ParseEnd(field, text string, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	at, _ := time.Parse(time.RFC3339, text) // What is neither a time nor a date stays the zero time.
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		at = time.Date(day.Year(), day.Month(), day.Day()+1, 0, 0, 0, 0, zone)
	}
	if at.IsZero() { // The zero time would be taken for no end at all.
		return time.Time{}, problem.Field(field, "must be a date such as 2027-03-31, or a time such as 2027-03-31T17:00:00Z")
	}
	return at, nil
}

// checkEnd accepts no time, or one that is still to come and that both databases and JSON can hold.
func checkEnd(field string, until, now time.Time) error {
	const yearsAhead = 100
	switch {
	case until.IsZero():
		return nil
	case !until.After(now):
		return problem.Field(field, "must be in the future, and %s has passed", InUTC(until))
	case until.After(now.AddDate(yearsAhead, 0, 0)):
		return problem.Field(field, "must be within %d years", yearsAhead)
	default:
		return nil
	}
}

// asStored gives a time the zone and the precision that it has when it is read back.
func asStored(at time.Time) time.Time { return at.UTC().Truncate(time.Microsecond) }
