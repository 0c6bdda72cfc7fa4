package views

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/words"
)

// Tone is a colour with a meaning. Whatever has a tone also says it in words.
type Tone string

// The tones.
const (
	Neutral Tone = ""
	Red     Tone = "red"   // irreversible, overdue or failed
	Amber   Tone = "amber" // nearly due or unknown
	Green   Tone = "green"
)

// Badge is a state in one word.
type Badge struct {
	Label string
	Tone  Tone
}

// relative words a time as static/js/times.js does.
func relative(at, now time.Time) string {
	switch ahead := at.Sub(now); {
	case ahead >= time.Minute:
		return "in " + duration.Rough(ahead)
	case ahead > 0:
		return "in under 1 min"
	case ahead > -time.Minute:
		return "just now"
	default:
		return duration.Rough(ahead) + " ago"
	}
}

func utc(at time.Time) string { return at.UTC().Format("2 Jan 2006, 15:04:05 UTC") }

func amount(ctx context.Context, a money.Amount) string {
	return a.Format(frameOf(ctx).Policy.Currency)
}

func unlessZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// Sentence makes an error's detail fit for a page.
func Sentence(detail string) string {
	if strings.HasSuffix(detail, "?") {
		return words.Capitalized(detail)
	}
	return words.Capitalized(strings.TrimSuffix(detail, ".")) + "."
}

// dotted joins the parts that are not empty.
func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// pick is the conditional expression that templates lack.
func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
