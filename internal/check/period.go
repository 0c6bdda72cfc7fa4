package check

import (
	"time"

	"github.com/sluice-console/sluice/internal/problem"
)

// Period reads the fields from and to, each a time, a date in UTC or nothing. It returns a zero time for nothing.
// The end that it returns is not included, so a date as to includes that day.
func Period(from, to string) (start, end time.Time, err error) {
	start, _, err = dateOrTime("from", from)
	if err != nil {
		return time.Time{}, time.Time{}, err
	}
	end, isDate, err := dateOrTime("to", to)
	if err != nil {
		return time.Time{}, time.Time{}, err
	}
	if isDate {
		end = end.AddDate(0, 0, 1)
	}
	return start, end, nil
}

func dateOrTime(field, text string) (at time.Time, isDate bool, err error) {
	if text == "" {
		return time.Time{}, false, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day, true, nil
	}
	if err := at.UnmarshalText([]byte(text)); err != nil {
		const want = "must be a date such as 2027-01-31, or a time such as 2027-01-31T17:00:00Z"
		return time.Time{}, false, problem.Field(field, want)
	}
	return at, false, nil
}
