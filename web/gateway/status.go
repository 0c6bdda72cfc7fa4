package gateway

import (
	"context"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/web/gateway/upstream"
)

// Status is what a member of a project may know of one of its upstreams. It has no credential, no path of a URL
// and no argument of a command, any of which may be secret.
type Status struct {
	Name string
	Kind upstream.Kind
	// Host is empty for an upstream that is a command.
	Host   string
	Listen string
	Budget string
	Routes []upstream.Route

	Contact     Contact
	Halted      bool
	BreakerOpen bool
	// Stopped says why an upstream that is a command is not running. It is empty otherwise.
	Stopped string
}

// Statuses lists the upstreams of the actor's project, by name.
func (g *Gateway) Statuses(ctx context.Context, actor policy.Actor) ([]Status, error) {
	if err := actor.Need(policy.View); err != nil {
		return nil, err
	}
	links := g.linksOf(actor.Project)
	targets := []gate.Target{{}} // The zero target is the whole project.
	for _, l := range links {
		targets = append(targets, gate.Target{Vendor: l.Name})
	}
	halts, err := g.q.Gate.HaltsOn(ctx, actor, targets...)
	if err != nil {
		return nil, err
	}
	breakers, err := g.q.Gate.Breakers(ctx, actor)
	if err != nil {
		return nil, err
	}
	statuses := make([]Status, len(links))
	for i, l := range links {
		statuses[i] = Status{
			Name:        l.Name,
			Kind:        l.Kind,
			Host:        l.secrets.hideInText(l.Host()),
			Listen:      l.Listen,
			Budget:      l.Budget,
			Routes:      l.Routes,
			Contact:     l.health.contact(),
			Stopped:     l.health.whyStopped(),
			Halted:      slices.ContainsFunc(halts, func(h gate.Halt) bool { return h.Vendor == "" || h.Vendor == l.Name }),
			BreakerOpen: slices.ContainsFunc(breakers, func(b gate.Breaker) bool { return b.Vendor == l.Name }),
		}
	}
	return statuses, nil
}
