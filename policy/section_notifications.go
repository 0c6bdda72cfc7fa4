package policy

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
)

// Notifications holds the routes from events to channels. It knows a channel only by name:
// addresses and secrets are set in the console.
type Notifications struct {
	Routes         []Route           `json:"routes" doc:"For each channel, the first route that matches an event decides."`
	DigestAfter    duration.Duration `json:"digest_after" doc:"How long a digest gathers, from its first item."`
	RetryFor       duration.Duration `json:"retry_for" doc:"How long a delivery is tried before it expires."`
	KeepDeliveries duration.Duration `json:"keep_deliveries" doc:"How long a finished delivery stays in the delivery log."`
}

// Timing says when a route sends.
type Timing string

// The timings.
const (
	SendNow    Timing = "now"
	SendDigest Timing = "digest"
	SendNever  Timing = "never"
)

// Route sends some events to some channels.
type Route struct {
	Channels        []string     `json:"channels,omitempty" doc:"With none, every channel that no route names."`
	Events          []string     `json:"events" doc:"Types of event, or patterns such as review.*"`
	Kinds           []string     `json:"kinds,omitempty" doc:"Only reviews of these kinds."`
	Irreversibility []risk.Level `json:"irreversibility,omitempty" doc:"Only reviews at these levels."`
	Severity        []string     `json:"severity,omitempty" doc:"Only incidents of these severities."`
	Send            Timing       `json:"send,omitempty" enum:"now,digest,never" doc:"now by default."`
}

// Occurrence is what a route can know of an event.
type Occurrence struct {
	Type            string
	Kind            string     // of a review
	Irreversibility risk.Level // of a review
	Severity        string     // of an incident
}

// An unknown outcome goes out at once as the critical incident that it raises, and a budget
// escalation as budget.exhausted. Their reviews wait for the digest, or one outage would be hundreds of messages.
var defaultRoutes = []Route{
	{Events: []string{"incident.raised"}, Severity: []string{"critical"}},
	{Events: []string{"budget.exhausted"}},
	{Events: []string{"review.overdue"}, Kinds: []string{"approval", "budget", "plan", "report"}},
	{Events: []string{"review.opened", "review.reopened"}, Kinds: []string{"approval", "plan", "report"}, Irreversibility: []risk.Level{risk.Irreversible}},
	{Events: []string{"review.opened", "review.reopened", "review.overdue", "review.expired", "incident.raised"}, Send: SendDigest},
}

func defaultNotifications() Notifications {
	return Notifications{
		Routes:         []Route{},
		DigestAfter:    duration.Duration(15 * time.Minute),
		RetryFor:       duration.Duration(duration.Day),
		KeepDeliveries: duration.Duration(7 * duration.Day),
	}
}

// RoutesFor returns the routes that name a channel, and own as true. If none does,
// it returns those that name no channel, and then the defaults.
func (n Notifications) RoutesFor(channel string) (routes []Route, own bool) {
	var shared []Route
	for _, route := range n.Routes {
		if slices.Contains(route.Channels, channel) {
			routes = append(routes, route)
		} else if len(route.Channels) == 0 {
			shared = append(shared, route)
		}
	}
	if len(routes) > 0 {
		return routes, true
	}
	return append(shared, defaultRoutes...), false
}

// TimingOf gives the timing of the first route that matches.
func TimingOf(routes []Route, o Occurrence) Timing {
	for _, route := range routes {
		if route.matches(o) {
			return route.Timing()
		}
	}
	return SendNever
}

// Timing is Send, or its default.
func (r Route) Timing() Timing { return cmp.Or(r.Send, SendNow) }

// A route with conditions takes only the reviews, or the incidents, that it has conditions for.
func (r Route) matches(o Occurrence) bool {
	onReviews := len(r.Kinds)+len(r.Irreversibility) > 0
	switch {
	case !slices.ContainsFunc(r.Events, func(pattern string) bool { return MatchesEvent(pattern, o.Type) }):
		return false
	case o.Kind != "" && onReviews:
		return anyOrAmong(r.Kinds, o.Kind) && anyOrAmong(r.Irreversibility, o.Irreversibility)
	case len(r.Severity) > 0:
		return slices.Contains(r.Severity, o.Severity)
	default:
		return !onReviews
	}
}

// MatchesEvent reports whether one entry of a route's events covers a type.
func MatchesEvent(pattern, eventType string) bool {
	matched, _ := path.Match(pattern, eventType) // validated
	return matched
}

func anyOrAmong[T comparable](listed []T, value T) bool {
	return len(listed) == 0 || slices.Contains(listed, value)
}

func (n Notifications) validate() error {
	const maxRoutes = 200
	for i, route := range n.Routes {
		if err := route.validate(fmt.Sprintf("notifications.routes[%d]", i)); err != nil {
			return err
		}
	}
	return cmp.Or(
		check.Count("notifications.routes", len(n.Routes), maxRoutes),
		positive("notifications.digest_after", n.DigestAfter),
		positive("notifications.retry_for", n.RetryFor),
		positive("notifications.keep_deliveries", n.KeepDeliveries),
	)
}

func (r Route) validate(field string) error {
	if len(r.Events) == 0 {
		return problem.Field(field+".events", "is required, such as [review.decided] or [\"incident.*\"]")
	}
	return cmp.Or(
		checkEntries(field+".channels", r.Channels, checkChannelName),
		checkEntries(field+".events", r.Events, checkEventPattern),
		checkEntries(field+".kinds", r.Kinds, entryAmong("approval", "budget", "outcome", "plan", "report")),
		checkEntries(field+".irreversibility", r.Irreversibility, entryAmong(risk.Irreversible, risk.Costly, risk.Reversible)),
		checkEntries(field+".severity", r.Severity, entryAmong("info", "warning", "critical")),
		check.OneOf(field+".send", r.Timing(), SendNow, SendDigest, SendNever),
	)
}

func checkEntries[T any](field string, entries []T, validate func(string, T) error) error {
	for i, entry := range entries {
		if err := validate(fmt.Sprintf("%s[%d]", field, i), entry); err != nil {
			return err
		}
	}
	return nil
}

func entryAmong[T ~string](allowed ...T) func(string, T) error {
	return func(field string, value T) error { return check.OneOf(field, value, allowed...) }
}

func checkChannelName(field, name string) error {
	if check.Name(field, name) != nil {
		return problem.Field(field, "must be a channel's name; its address is set under Settings, Notifications, and never in the policy")
	}
	return nil
}

var eventPattern = regexp.MustCompile(`^(\*|[a-z_*]{1,40}\.[a-z_*]{1,40})$`)

func checkEventPattern(field, pattern string) error {
	if !eventPattern.MatchString(pattern) {
		return problem.Field(field, "must be a type of event or a pattern, such as review.decided or review.*")
	}
	return nil
}
