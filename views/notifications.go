package views

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/notify"
	"github.com/sluice-console/sluice/queue/notify/outbound"
)

// NotificationsPath is the address of the channels and the delivery log.
const NotificationsPath = "/settings/notifications"

// ChannelPath is the address of a channel's page.
func ChannelPath(name string) string { return NotificationsPath + "/channels/" + url.PathEscape(name) }

const pagerDutyEvents = "https://events.pagerduty.com/v2/enqueue"

var channelKinds = map[outbound.Kind]string{
	outbound.Slack:     "Slack",
	outbound.PagerDuty: "PagerDuty",
	outbound.Email:     "E-mail",
	outbound.Webhook:   "Webhook",
}

func channelKindTabs(current outbound.Kind) (all []tab) {
	for _, kind := range outbound.Kinds {
		all = append(all, tab{
			label:   channelKinds[kind],
			href:    Link(NotificationsPath+"/new", "kind", string(kind)),
			current: kind == current,
		})
	}
	return all
}

func channelBadge(c notify.Status) Badge {
	switch {
	case c.Disabled:
		return Badge{"Off", pick(c.Reason == "", Neutral, Red)}
	case c.Last.ID == "":
		return Badge{"On", Neutral}
	case c.Last.IsPartial():
		return Badge{"Partly working", Amber}
	case c.Last.State == notify.Delivered:
		return Badge{"Working", Green}
	default:
		return Badge{"Failing", Red}
	}
}

func deliveryBadge(d notify.Delivery) Badge {
	switch {
	case d.IsPartial() && d.State != notify.Pending:
		return Badge{"Partly delivered", Amber}
	case d.State == notify.Delivered:
		return Badge{"Delivered", Green}
	case d.State == notify.Failed, d.State == notify.Expired:
		return Badge{words.Capitalized(d.State), Red}
	case isRetrying(d):
		return Badge{"Retrying", Amber}
	default:
		return Badge{words.Capitalized(d.State), Neutral}
	}
}

func isRetrying(d notify.Delivery) bool {
	return d.State == notify.Pending && d.Result != "" && d.Attempts > 0
}

func deliveryLogLink(f notify.Filter) string {
	return Link(NotificationsPath, "channel", f.Channel, "state", string(f.State), "cursor", f.Cursor)
}

func deliveryTabs(f notify.Filter) (all []tab) {
	for _, state := range slices.Concat([]notify.State{""}, notify.States) {
		label := pick(state == "", "All", words.Capitalized(state))
		all = append(all, tab{
			label:   label,
			href:    deliveryLogLink(notify.Filter{Channel: f.Channel, State: state}),
			current: state == f.State,
		})
	}
	return all
}

// deliveryPage is the address of the page at cursor, or none if it is not wanted.
func deliveryPage(f notify.Filter, cursor string, wanted bool) string {
	f.Cursor = cursor
	return pick(wanted, deliveryLogLink(f), "")
}

func channelRouteExample(c notify.Status) string {
	events := pick(c.Kind == outbound.Webhook, "[review.decided, review.expired]",
		"[incident.raised]\n      severity: [critical]")
	return "notifications:\n  routes:\n    - channels: [" + strconv.Quote(c.Name) + "]\n      events: " + events
}

// commonEvents has words for the events that most routes use. Any other event is read from its name.
var commonEvents = map[string]string{
	"*":                "everything",
	"budget.exhausted": "budget ran out",
	"budget.low":       "budget runs low",
	"incident.raised":  "incident opened or got worse",
	"review.stale":     "review out of date",
}

// routeEventWords lists a route's events for somebody who does not know their names.
func routeEventWords(events []string) string {
	fromName := strings.NewReplacer(".*", " events", ".", " ", "_", " ")
	phrases := make([]string, len(events))
	for i, event := range events {
		phrases[i] = cmp.Or(commonEvents[event], fromName.Replace(event))
	}
	return words.Capitalized(strings.Join(phrases, ", "))
}

func channelRouteConditions(r policy.Route) string {
	levels := make([]string, len(r.Irreversibility))
	for i, level := range r.Irreversibility {
		levels[i] = string(level)
	}
	labelled := func(label string, values []string) string {
		return pick(len(values) == 0, "", label+" "+Visible(strings.Join(values, ", ")))
	}
	return dotted(
		labelled("from the agents of", r.Owners),
		labelled("for the team", r.Teams), labelled("in the category", r.Categories), labelled("the action", r.Actions),
		strings.Join(levels, ", "), strings.Join(r.Kinds, ", "), strings.Join(r.Severity, ", "),
	)
}

// channelTeams lists the teams whose messages the channel's routes ask for by name.
func channelTeams(c notify.Status) string {
	var teams []string
	for _, route := range c.Routes {
		if route.Timing() != policy.SendNever {
			teams = append(teams, route.Teams...)
		}
	}
	slices.Sort(teams)
	return strings.Join(slices.Compact(teams), ", ")
}

func channelRouteTiming(r policy.Route, kind outbound.Kind) string {
	switch {
	case r.Timing() == policy.SendNow:
		return "At once"
	case r.Timing() == policy.SendDigest && kind != outbound.PagerDuty:
		return "In the digest"
	default:
		return "Not sent"
	}
}

// destinationInputs are the fields of one kind of destination. Once it is saved, a secret left empty is kept.
func destinationInputs(to outbound.Destination, saved bool) []input {
	const kept = "Leave it empty to keep the saved one."
	address := func(label, value, hint string) input {
		return input{
			name:       "url",
			label:      label,
			kind:       "url",
			value:      pick(saved, "", value),
			hint:       pick(saved, "Now it sends to "+to.URL+". "+kept, hint),
			attributes: templ.Attributes{"required": !saved, "autocomplete": "off"}, // It may be a secret.
		}
	}
	secret := func(label, hint string) input {
		return input{
			name:       "secret",
			label:      label,
			kind:       "password",
			hint:       pick(saved, kept, hint),
			attributes: templ.Attributes{"autocomplete": "new-password"},
		}
	}
	switch to.Kind {
	case outbound.Slack:
		const hint = "From your Slack app, under Incoming Webhooks. It is a secret, and is not shown again."
		return []input{address("Incoming webhook URL", "", hint)}
	case outbound.PagerDuty:
		return []input{
			secret("Routing key", "The key of a service's Events API v2 integration."),
			address("Events API URL", pagerDutyEvents, "In the EU service region, the host is events.eu.pagerduty.com."),
		}
	case outbound.Email:
		return append(mailInputs(to), secret("Password", "Only with a username."))
	default:
		return []input{
			address("URL", "", "Sluice posts signed JSON here, and follows no redirect."),
			secret("Signing secret", "Leave it empty, and Sluice makes one and shows it once."),
		}
	}
}

func mailInputs(to outbound.Destination) []input {
	required := templ.Attributes{"required": true}
	return []input{
		{name: "to", label: "To", value: to.To, hint: "Addresses, separated by commas.", attributes: required},
		{name: "from", label: "From", value: to.From, hint: "Such as Sluice <sluice@example.org>.", attributes: required},
		{
			name:       "server",
			label:      "SMTP server",
			value:      to.Server,
			hint:       "A host and a port, such as smtp.example.org:587.",
			attributes: required,
		},
		{name: "security", label: "Encryption", value: to.Security, options: []option{
			{outbound.StartTLS, "STARTTLS, usually on port 587"},
			{outbound.ImplicitTLS, "TLS, usually on port 465"},
			{outbound.NoTLS, "None, for a server on your own network"},
		}},
		{
			name:  "username",
			label: "Username",
			value: to.Username,
			hint:  "If the server asks for one.",
		},
	}
}
