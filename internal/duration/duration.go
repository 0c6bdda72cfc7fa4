// Package duration reads and writes lengths of time as people type them: "90s", "2h", "7d".
package duration

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Duration is a time.Duration that is a string in JSON. It is never negative.
type Duration time.Duration

// Day is 24 hours, whatever the calendar does.
const Day = 24 * time.Hour

const longest = 3650 * Day

var (
	errSyntax   = errors.New(`must be a duration with a unit, such as "90s", "15m", "2h" or "7d", of at most 3650d`)
	leadingDays = regexp.MustCompile(`^(\d{1,4})d(.*)$`)
)

// Parse reads what time.ParseDuration does, with days in front if wanted.
func Parse(text string) (Duration, error) {
	text = strings.ReplaceAll(text, " ", "")
	days := 0
	if parts := leadingDays.FindStringSubmatch(text); parts != nil {
		days, _ = strconv.Atoi(parts[1]) // at most four digits
		text = cmp.Or(parts[2], "0s")
	}
	rest, err := time.ParseDuration(text)
	if err != nil {
		return 0, errSyntax
	}
	total := time.Duration(days)*Day + rest
	if rest < 0 || rest > longest || total > longest {
		return 0, errSyntax
	}
	return Duration(total), nil
}

// Std converts to the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// Or returns d, or fallback if d is zero.
func (d Duration) Or(fallback Duration) time.Duration {
	if d == 0 {
		return fallback.Std()
	}
	return d.Std()
}

// String uses the largest unit that divides d.
func (d Duration) String() string {
	switch std := d.Std(); {
	case std == 0:
		return "0s"
	case std%Day == 0 && std > Day:
		return fmt.Sprintf("%dd", std/Day)
	case std%time.Hour == 0:
		return fmt.Sprintf("%dh", std/time.Hour)
	case std%time.Minute == 0:
		return fmt.Sprintf("%dm", std/time.Minute)
	case std%time.Second == 0:
		return fmt.Sprintf("%ds", std/time.Second)
	default:
		return std.String()
	}
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	*d, err = Parse(string(text))
	return err
}

// Rough rounds a length of time for a sentence: "45 s", "18 min", "2 h", "3 days".
func Rough(d time.Duration) string {
	d = d.Abs()
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < 100*time.Minute:
		return fmt.Sprintf("%d min", d.Round(time.Minute)/time.Minute)
	case d < 2*Day:
		return fmt.Sprintf("%d h", d.Round(time.Hour)/time.Hour)
	default:
		return fmt.Sprintf("%d days", d.Round(Day)/Day)
	}
}
