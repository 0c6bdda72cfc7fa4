package hours

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
)

const (
	maxRanges      = 50
	maxClosedDates = 1000
)

// Spec is working hours as a person writes them.
type Spec struct {
	Zone   string   `json:"zone" doc:"An IANA time zone, such as Europe/Berlin."`
	Open   []string `json:"open" doc:"Days and times, such as mon-fri 09:00-17:30."`
	Closed []string `json:"closed,omitempty" doc:"Dates that are closed all day, such as 2027-01-01."`
}

// Parse checks a spec. field is the spec's place in its file, which an error names. A nil spec is always open.
func Parse(field string, spec *Spec) (*Schedule, error) {
	if spec == nil {
		return nil, nil //nolint:nilnil // A nil schedule is a valid one.
	}
	err := cmp.Or(
		check.Count(field+".open", len(spec.Open), maxRanges),
		check.Count(field+".closed", len(spec.Closed), maxClosedDates),
	)
	if err != nil {
		return nil, err
	}
	zone, err := parseZone(field+".zone", spec.Zone)
	if err != nil {
		return nil, err
	}
	if len(spec.Open) == 0 {
		return nil, problem.Field(field+".open", `needs at least one range, such as "mon-fri 09:00-17:30"`)
	}
	s := &Schedule{spec: *spec, zone: zone, closed: map[date]bool{}}
	for i, text := range spec.Open {
		if err := s.addRange(text); err != nil {
			return nil, problem.Field(fmt.Sprintf("%s.open[%d]", field, i), "%.60q %v", text, err)
		}
	}
	for i, text := range spec.Closed {
		closed, err := time.Parse(time.DateOnly, text)
		if err != nil {
			const format = "must be a date such as 2027-01-31, not %.40q"
			return nil, problem.Field(fmt.Sprintf("%s.closed[%d]", field, i), format, text)
		}
		s.closed[dateOf(closed)] = true
	}
	return s, nil
}

// String gives the ranges and the zone, for a page.
func (s *Schedule) String() string {
	if s == nil {
		return "always open"
	}
	return strings.Join(s.spec.Open, ", ") + " (" + s.spec.Zone + ")"
}

func parseZone(field, name string) (*time.Location, error) {
	if name == "" {
		return nil, problem.Field(field, "is required: name a time zone such as Europe/Berlin or UTC")
	}
	zone, err := time.LoadLocation(name)
	// The two names below mean whichever zone the host is in, and servers on two hosts must agree.
	if err != nil || name == "Local" || name == "localtime" {
		return nil, problem.Field(field, "must be a time zone such as Europe/Berlin or UTC, not %.60q", name)
	}
	return zone, nil
}

var rangePattern = regexp.MustCompile(`^([a-z][a-z, -]*?) +(\d\d?):([0-5]\d) *- *(\d\d?):([0-5]\d)$`)

// addRange opens the times of a text such as "mon-fri 09:00-17:30" on its days. An error continues the text.
func (s *Schedule) addRange(text string) error {
	parts := rangePattern.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), " ")))
	if parts == nil {
		return errors.New(`must be days and then times, such as "mon-fri 09:00-17:30" or "sat,sun 10:00-14:00"`)
	}
	open := dayRange{from: clockTime(parts[2], parts[3]), to: clockTime(parts[4], parts[5])}
	if open.from >= day || open.to > day {
		return errors.New("has a time that no clock shows; a day runs from 00:00 to 24:00")
	}
	if open.to <= open.from {
		return errors.New(`must end after it starts; write a night as two ranges, ` +
			`such as "mon 22:00-24:00" and "tue 00:00-06:00"`)
	}
	weekdays, err := parseDays(parts[1])
	if err != nil {
		return err
	}
	for _, weekday := range weekdays {
		s.week[weekday] = merged(append(s.week[weekday], open))
	}
	return nil
}

// clockTime takes digits that rangePattern has matched.
func clockTime(hour, minute string) time.Duration {
	hours, _ := strconv.Atoi(hour)
	minutes, _ := strconv.Atoi(minute)
	return time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute
}

// parseDays reads a list such as "mon,wed-fri". A run of days may pass the end of the week, as "fri-mon" does.
func parseDays(text string) ([]time.Weekday, error) {
	var weekdays []time.Weekday
	for run := range strings.SplitSeq(text, ",") {
		firstName, lastName, isRun := strings.Cut(run, "-")
		if !isRun {
			lastName = firstName
		}
		first, err := parseDay(firstName)
		if err != nil {
			return nil, err
		}
		last, err := parseDay(lastName)
		if err != nil {
			return nil, err
		}
		for weekday := first; weekday != last; weekday = (weekday + 1) % 7 {
			weekdays = append(weekdays, weekday)
		}
		weekdays = append(weekdays, last)
	}
	return weekdays, nil
}

func parseDay(name string) (time.Weekday, error) {
	name = strings.TrimSpace(name)
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if full := strings.ToLower(weekday.String()); name == full || name == full[:3] {
			return weekday, nil
		}
	}
	return 0, fmt.Errorf("has the day %.20q; write mon, tue, wed, thu, fri, sat or sun", name)
}

// merged puts ranges in order, and joins those that overlap or touch.
func merged(ranges []dayRange) []dayRange {
	slices.SortFunc(ranges, func(a, b dayRange) int { return cmp.Compare(a.from, b.from) })
	joined := []dayRange{ranges[0]}
	for _, next := range ranges[1:] {
		last := &joined[len(joined)-1]
		if next.from > last.to {
			joined = append(joined, next)
		} else {
			last.to = max(last.to, next.to)
		}
	}
	return joined
}
