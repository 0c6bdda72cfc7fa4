package notify

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
)

// Status is a channel as an admin or an auditor sees it.
type Status struct {
	Channel
	Destination outbound.Destination // without its secrets
	Routes      []policy.Route
	OwnRoutes   bool     // whether some route names it
	Last        Delivery // the delivery that it tried last, unless that has been skipped or has left the log
}

// Overview is a project's channels, and what in its routes can have no effect.
type Overview struct {
	Channels []Status
	Warnings []string
}

// Overview reads every channel.
func (s *Service) Overview(ctx context.Context, actor policy.Actor) (overview Overview, err error) {
	err = s.guard.Read(ctx, actor, policy.Audit, func(r store.Reader) error {
		rules, err := s.policies.Current(r, actor.Project)
		if err != nil {
			return err
		}
		channels, err := allChannels(r, actor.Project)
		if err != nil {
			return err
		}
		overview.Warnings = routeWarnings(rules.Notifications.Routes, channels, s.store.Schema().Kinds())
		if len(channels) > 0 {
			overview.Warnings = append(overview.Warnings, teamWarnings(rules.Policy)...)
			unrouted, err := unroutedOwnerWarnings(r, actor.Project, rules.Notifications.Routes, s.store.Now())
			if err != nil {
				return err
			}
			overview.Warnings = append(overview.Warnings, unrouted...)
		}
		absent, err := ownerWarnings(r, actor.Project, rules.Notifications.Routes)
		if err != nil {
			return err
		}
		overview.Warnings = append(overview.Warnings, absent...)
		overview.Channels = make([]Status, len(channels))
		for i, c := range channels {
			overview.Channels[i], err = c.status(r, rules.Notifications)
			if err != nil {
				return err
			}
		}
		return nil
	})
	return overview, err
}

// Get reads one channel.
func (s *Service) Get(ctx context.Context, actor policy.Actor, name string) (status Status, err error) {
	err = s.guard.Read(ctx, actor, policy.Audit, func(r store.Reader) error {
		rules, err := s.policies.Current(r, actor.Project)
		if err != nil {
			return err
		}
		c, err := findChannel(r, actor.Project, name)
		if err != nil {
			return err
		}
		status, err = c.status(r, rules.Notifications)
		return err
	})
	return status, err
}

func (c Channel) status(r store.Reader, rules policy.Notifications) (Status, error) {
	to, err := c.destination(r)
	if err != nil {
		return Status{}, err
	}
	status := Status{Channel: c, Destination: to.Public()}
	status.Routes, status.OwnRoutes = rules.RoutesFor(c.Name)
	const query = "SELECT " + deliveryColumns + ` FROM deliveries WHERE project = ? AND state <> 'skipped'
		AND id = (SELECT last_tried FROM destinations WHERE project = ? AND channel = ?)`
	status.Last, _, err = store.One(r, scanDelivery, query, c.Project, c.Project, c.Name)
	return status, err
}

// noteTried makes a delivery the one that says whether the channel works.
func (c Channel) noteTried(w store.Writer, id string) error {
	return w.Exec("UPDATE destinations SET last_tried = ? WHERE project = ? AND channel = ?", id, c.Project, c.Name)
}

// routeWarnings warns of routes that name a channel or an event that does not exist. These are only warnings,
// because a policy may be saved before its channels are added.
func routeWarnings(routes []policy.Route, channels []Channel, known []store.EventKind) (warnings []string) {
	for i, route := range routes {
		for _, name := range route.Channels {
			if !slices.ContainsFunc(channels, func(c Channel) bool { return c.Name == name }) {
				warnings = append(warnings, fmt.Sprintf("Route %d sends to %s, and there is no such channel.", i+1, name))
			}
		}
		for _, pattern := range route.Events {
			if !slices.ContainsFunc(known, func(kind store.EventKind) bool { return policy.MatchesEvent(pattern, kind.Type) }) {
				warnings = append(warnings, fmt.Sprintf("Route %d waits for %s, and there is no such event.", i+1, pattern))
			}
		}
	}
	return warnings
}
