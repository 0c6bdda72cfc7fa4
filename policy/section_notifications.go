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
	SteadyAfter    duration.Duration `json:"steady_after" doc:"How long a flapping incident must not change to be steady."`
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
	Teams           []string     `json:"teams,omitempty" doc:"Only work of these teams. A private team's goes by no other route."`
	Owners          []string     `json:"owners,omitempty" doc:"Only reviews from these people's agents, which skip other routes."`
	Categories      []string     `json:"categories,omitempty" doc:"Only reviews in these categories, and their actions."`
	Actions         []string     `json:"actions,omitempty" doc:"Only reviews and actions with these names, or patterns such as refund.*"`
	Severity        []string     `json:"severity,omitempty" doc:"Only incidents of these severities."`
	Send            Timing       `json:"send,omitempty" enum:"now,digest,never" doc:"now by default."`
}

// Occurrence is what a route can know of an event. Kind and Irreversibility are set only for an event of a review,
// and Severity only for one of an incident.
type Occurrence struct {
	Type            string
	Kind            string
	Irreversibility risk.Level
	Severity        string

	// These are set for an event of a review, an action or a budget, as far as it has them.
	Teams    []string
	Category string
	Action   string
	Private  bool // Only a route that names one of Teams may send it.
	// StandsFor is another type of event whose routes take this one too, since it means the same to a team.
	StandsFor string

	// Owner is the person whose agent asked for the review, if they could approve it.
	Owner     string
	OwnerOnly bool // Only a route that names Owner may send it.
}

// defaultRoutes apply to a channel that no route names.
//
// An unknown outcome is sent at once as the critical incident that it raises, and a budget's escalation as
// budget.exhausted. Their reviews wait for the digest, because otherwise one outage would be hundreds of messages.
var defaultRoutes = []Route{
	{Events: []string{"incident.raised"}, Severity: []string{"critical"}},
	{Events: []string{"budget.exhausted", "budget.low"}},
	{Events: []string{"checkpoint.signed"}},
	{Events: []string{"review.escalated"}},
	{Events: []string{"review.overdue"}, Kinds: []string{"approval", "budget", "plan", "report", "question"}},
	{
		Events:          []string{"review.opened", "review.reopened"},
		Kinds:           []string{"approval", "plan", "report", "question"},
		Irreversibility: []risk.Level{risk.Irreversible},
	},
	{
		Events: []string{"review.opened", "review.reopened", "review.overdue", "review.expired", "incident.raised"},
		Send:   SendDigest,
	},
}

func defaultNotifications() Notifications {
	return Notifications{
		Routes:         []Route{},
		DigestAfter:    duration.Duration(15 * time.Minute),
		SteadyAfter:    duration.Duration(15 * time.Minute),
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
	if route, found := RouteOf(routes, o); found {
		return route.Timing()
	}
	return SendNever
}

// RouteOf finds the first route that matches.
func RouteOf(routes []Route, o Occurrence) (Route, bool) {
	for _, route := range routes {
		if route.matches(o) {
			return route, true
		}
	}
	return Route{}, false
}

// Covers reports whether one of the policy's own routes lists a type of event.
func (n Notifications) Covers(eventType string) bool {
	return slices.ContainsFunc(n.Routes, func(r Route) bool { return r.covers(eventType) })
}

func (r Route) covers(eventType string) bool {
	return slices.ContainsFunc(r.Events, func(pattern string) bool { return MatchesEvent(pattern, eventType) })
}

// Timing returns Send, or its default.
func (r Route) Timing() Timing { return cmp.Or(r.Send, SendNow) }

// matches reports whether the route takes an event. A route with conditions on work takes only the work that
// meets them, and one with conditions on incidents likewise. A route with both takes both.
func (r Route) matches(o Occurrence) bool {
	switch {
	case !r.covers(o.Type) && (o.StandsFor == "" || !r.covers(o.StandsFor)):
		return false
	case o.Private && !r.NamesAny(o.Teams) && r.Timing() != SendNever:
		return false
	case o.OwnerOnly && !r.NamesOwner(o.Owner) && r.Timing() != SendNever:
		return false
	case o.isAboutWork() && r.filtersWork():
		return r.takesWork(o)
	case len(r.Severity) > 0:
		return slices.Contains(r.Severity, o.Severity)
	default:
		return !r.filtersWork()
	}
}

// MatchesEvent reports whether one entry of a route's events covers a type.
func MatchesEvent(pattern, eventType string) bool {
	matched, _ := path.Match(pattern, eventType) // Parse has already refused a malformed pattern.
	return matched
}

// passesFilter reports whether the filter lists the value. An empty filter passes everything.
func passesFilter[T comparable](filter []T, value T) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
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
		positive("notifications.steady_after", n.SteadyAfter),
		positive("notifications.retry_for", n.RetryFor),
		positive("notifications.keep_deliveries", n.KeepDeliveries),
	)
}

func (r Route) validate(field string) error {
	if len(r.Events) == 0 {
		return problem.Field(field+".events", "is required, such as [review.decided] or [\"incident.*\"]")
	}
	checkLevel := oneOf(risk.Irreversible, risk.Costly, risk.Reversible)
	return cmp.Or(
		checkEntries(field+".channels", r.Channels, checkChannelName),
		checkEntries(field+".events", r.Events, checkEventPattern),
		checkEntries(field+".owners", r.Owners, check.Name),
		checkEntries(field+".kinds", r.Kinds, oneOf("approval", "budget", "outcome", "plan", "report", "question")),
		checkEntries(field+".irreversibility", r.Irreversibility, checkLevel),
		checkEntries(field+".severity", r.Severity, oneOf("info", "warning", "critical")),
		check.OneOf(field+".send", r.Timing(), SendNow, SendDigest, SendNever),
	)
}

// checkEntries validates each entry of a list, and names the first bad one by its index.
func checkEntries[T any](field string, entries []T, validate func(string, T) error) error {
	for i, entry := range entries {
		if err := validate(fmt.Sprintf("%s[%d]", field, i), entry); err != nil {
			return err
		}
	}
	return nil
}

func oneOf[T ~string](allowed ...T) func(string, T) error {
	return func(field string, value T) error { return check.OneOf(field, value, allowed...) }
}

func checkChannelName(field, name string) error {
	if check.Name(field, name) != nil {
		return problem.Field(field, "must be a channel's name; "+
			"its address is set under Settings, Notifications, and never in the policy")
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
