package lab

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/sluice-console/sluice/lab/internal/httpfault"
	"github.com/sluice-console/sluice/lab/internal/journal"
	"github.com/sluice-console/sluice/lab/internal/packet"
	"github.com/sluice-console/sluice/lab/internal/probe"
	"github.com/sluice-console/sluice/lab/internal/tcpfault"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

const maxTracedCalls = 1000

// tcpProxy is a proxy in a Toxiproxy, with the lab's relay in front of it.
type tcpProxy struct {
	api   tcpfault.Toxiproxy
	name  string
	relay *tcpfault.Relay
	// outside is the API's address if it outlives the runner. Only then may a recovery call it.
	outside string
}

func (x *experiment) startProxies(ctx context.Context) error {
	for i, proxy := range x.plan.Lab.Proxies {
		if err := x.startProxy(ctx, proxy); err != nil {
			return fmt.Errorf("lab.proxies[%d]: %w", i, err)
		}
	}
	return nil
}

func (x *experiment) startProxy(ctx context.Context, spec plan.Proxy) error {
	isTCP := spec.IsTCP() // as the plan was validated, before its variables are filled in
	texts, err := x.caller("setup").ExpandAll([]string{spec.Upstream, spec.Toxiproxy, spec.Name})
	if err != nil {
		return err
	}
	spec.Upstream, spec.Toxiproxy, spec.Name = texts[0], texts[1], texts[2]
	if isTCP {
		return x.startTCPProxy(ctx, spec)
	}
	return x.startHTTPProxy(ctx, spec)
}

func (x *experiment) startHTTPProxy(ctx context.Context, spec plan.Proxy) error {
	upstream, err := x.hosts().ParseURL(spec.Upstream, "http", "https")
	if err != nil {
		return err
	}
	proxy, err := httpfault.Start(ctx, upstream, x.hosts().Transport(), meter{x, spec.Boundary})
	if err != nil {
		return err
	}
	x.http[spec.Boundary] = proxy
	x.closers = append(x.closers, proxy)
	x.variables.Set("proxy."+spec.Boundary, proxy.URL)
	return nil
}

func (x *experiment) startTCPProxy(ctx context.Context, spec plan.Proxy) error {
	p := &tcpProxy{outside: spec.Toxiproxy, name: cmp.Or(spec.Name, "sluice-"+x.id+"-"+spec.Boundary)}
	if p.outside == "" {
		embedded, err := tcpfault.Embed(ctx)
		if err != nil {
			return err
		}
		spec.Toxiproxy = embedded.URL
		x.closers = append(x.closers, embedded)
	}
	api, err := x.hosts().ParseURL(spec.Toxiproxy, "http", "https")
	if err != nil {
		return err
	}
	p.api = tcpfault.Toxiproxy{URL: spec.Toxiproxy, Transport: x.hosts().Transport()}
	address, err := x.findProxy(ctx, p, spec, api)
	if err != nil {
		return err
	}
	dial := func(ctx context.Context) (net.Conn, error) { return x.hosts().Dial(ctx, "tcp", address) }
	p.relay, err = tcpfault.StartRelay(ctx, dial, meter{x, spec.Boundary}.Admit)
	if err != nil {
		return err
	}
	x.tcp[spec.Boundary] = p
	x.closers = append(x.closers, p.relay)
	x.variables.Set("proxy."+spec.Boundary, p.relay.Address)
	return nil
}

// findProxy makes the proxy, unless the plan names one, and returns where it listens.
func (x *experiment) findProxy(ctx context.Context, p *tcpProxy, spec plan.Proxy, api *url.URL) (string, error) {
	if spec.Name == "" {
		if err := x.createProxy(ctx, p, spec, api); err != nil {
			return "", err
		}
	}
	found, err := p.api.Proxy(ctx, p.name)
	if err != nil {
		return "", err
	}
	if len(found.Toxics) > 0 {
		x.say("proxy %s already has %d toxics that are not this experiment's; they stay", p.name, len(found.Toxics))
		x.mark(time.Now(), report.Noted, "", "other_toxics_present")
	}
	upstream, _, _ := net.SplitHostPort(found.Upstream) // a bad address has no host, which Check refuses
	if err := x.hosts().Check(upstream); err != nil {
		return "", err
	}
	_, port, err := net.SplitHostPort(found.Listen)
	if err != nil {
		return "", err
	}
	return net.JoinHostPort(api.Hostname(), port), nil
}

func (x *experiment) createProxy(ctx context.Context, p *tcpProxy, spec plan.Proxy, api *url.URL) error {
	upstream, err := x.hosts().ParseURL(spec.Upstream, "tcp")
	if err != nil {
		return err
	}
	listen := ":0"
	if probe.IsLoopback(api.Hostname()) {
		listen = net.JoinHostPort(api.Hostname(), "0")
	}
	return x.mutate(ctx, mutation{
		Change: journal.Change{Name: "proxy/" + spec.Boundary, Kind: journal.Proxy, Toxiproxy: p.outside, Proxy: p.name},
		apply: func(ctx context.Context) error {
			return p.api.CreateProxy(ctx, tcpfault.Proxy{Name: p.name, Listen: listen, Upstream: upstream.Host})
		},
		undo: func(ctx context.Context) error { return p.api.DeleteProxy(ctx, p.name) },
	})
}

// meter counts one boundary's calls against the budget, and toward the run that is under way.
type meter struct {
	x        *experiment
	boundary string
}

func (m meter) Admit() (admitted bool) {
	x := m.x
	budget := x.plan.BlastRadius.CallBudget
	x.edit(func(*report.Report) {
		x.calls++
		if x.current != nil {
			x.current.run().Calls++
		}
		admitted = budget == 0 || x.calls <= budget
		if !admitted {
			x.halt(stopf("call_budget", "the call budget of %d is spent", budget))
		}
	})
	return admitted
}

func (m meter) Observe(method string, status int, began time.Time) {
	call := packet.Call{
		At:           began.UTC(),
		Boundary:     m.boundary,
		Method:       m.x.redact(method),
		Status:       status,
		Milliseconds: time.Since(began).Milliseconds(),
	}
	m.x.edit(func(*report.Report) {
		if t := m.x.current; t != nil && len(t.trace.Calls) < maxTracedCalls {
			t.trace.Calls = append(t.trace.Calls, call)
		}
	})
}
