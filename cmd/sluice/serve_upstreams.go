package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/sluice-console/sluice/web"
	"github.com/sluice-console/sluice/web/gateway"
	"github.com/sluice-console/sluice/web/gateway/upstream"
	"github.com/sluice-console/sluice/web/transport"
)

type gatewayFlags struct {
	Upstreams string `placeholder:"FILE" group:"Gateway" help:"The vendors that agents call through Sluice, with their credentials. SIGHUP reads it again."`

	// builtIn are the upstreams of a server that has no file. Only the demo has any.
	builtIn []*upstream.Upstream
}

func (f gatewayFlags) loadUpstreams() ([]*upstream.Upstream, error) {
	if f.Upstreams == "" {
		return f.builtIn, nil
	}
	upstreams, err := upstream.Load(f.Upstreams)
	if err != nil {
		return nil, fmt.Errorf("--upstreams: %w", err)
	}
	return upstreams, nil
}

// upstreamKeeper keeps the gateway, and the upstreams' own addresses, in step with the upstreams file.
type upstreamKeeper struct {
	gatewayFlags
	handler *web.Server
	secure  *tls.Config // It is nil for plain HTTP.
	log     *slog.Logger

	ports    map[string]*upstreamPort // The key is the address as the file spells it.
	stopping chan struct{}
	closing  sync.WaitGroup
}

// upstreamPort serves one upstream at an address of its own. A new file may give the address to another upstream.
type upstreamPort struct {
	server *http.Server
	name   atomic.Pointer[string]
}

// start puts the first upstreams in force, and from then on reads the file again at each SIGHUP.
// To stop, call stopAccepting, then stop the main server, and then call finish.
func (k *upstreamKeeper) start(ctx context.Context, first []*upstream.Upstream) error {
	if err := k.use(ctx, first); err != nil {
		return fmt.Errorf("--upstreams: %w", err)
	}
	k.stopping = make(chan struct{})
	hangUps := make(chan os.Signal, 1)
	if k.Upstreams != "" {
		signal.Notify(hangUps, syscall.SIGHUP)
	}
	k.closing.Go(func() {
		for {
			select {
			case <-hangUps:
				k.reload(ctx)
			case <-k.stopping:
				k.closePorts(k.ports)
				return
			}
		}
	})
	return nil
}

func (k *upstreamKeeper) stopAccepting() { close(k.stopping) }

// finish returns once every call that went to a vendor has its outcome recorded.
func (k *upstreamKeeper) finish() {
	k.closing.Wait()
	k.handler.Gateway().Close()
}

func (k *upstreamKeeper) reload(ctx context.Context) {
	upstreams, err := k.loadUpstreams()
	if err == nil {
		err = k.use(ctx, upstreams)
	}
	if err != nil {
		k.log.Error("the upstreams file was refused, and the old one stays in force", "error", err)
		return
	}
	k.log.Info("the upstreams file was read again", "upstreams", len(upstreams))
}

// use puts upstreams in force. If one of their addresses cannot be had, it changes nothing.
func (k *upstreamKeeper) use(ctx context.Context, upstreams []*upstream.Upstream) error {
	listeners, err := k.listenForNew(ctx, upstreams)
	if err != nil {
		return err
	}
	k.handler.Gateway().Use(upstreams)
	unused := k.ports
	k.ports = map[string]*upstreamPort{}
	for _, u := range upstreams {
		if u.Listen == "" {
			continue
		}
		port := unused[u.Listen]
		delete(unused, u.Listen)
		if port == nil {
			port = k.openPort(listeners[u.Listen], u.Name)
		}
		port.name.Store(&u.Name)
		k.ports[u.Listen] = port
	}
	k.closePorts(unused)
	return nil
}

// listenForNew takes all the addresses that are not yet served, or none.
func (k *upstreamKeeper) listenForNew(
	ctx context.Context, upstreams []*upstream.Upstream,
) (map[string]net.Listener, error) {
	listeners := map[string]net.Listener{}
	for _, u := range upstreams {
		if u.Listen == "" || k.ports[u.Listen] != nil {
			continue
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", u.Listen)
		if err != nil {
			for _, opened := range listeners {
				_ = opened.Close() // It has served nothing.
			}
			return nil, fmt.Errorf("the upstream %s: %w; choose another address for its listen", u.Name, err)
		}
		listeners[u.Listen] = listener
	}
	return listeners, nil
}

func (k *upstreamKeeper) openPort(listener net.Listener, name string) *upstreamPort {
	if address, ok := listener.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() && k.secure == nil {
		k.log.Warn("tokens will cross the network unencrypted at an upstream's own address", "upstream", name)
	}
	listener = transport.Listener(listener, transport.Defaults)
	if k.secure != nil {
		listener = tls.NewListener(listener, k.secure)
	}
	port := &upstreamPort{}
	port.name.Store(&name)
	serve := func(w http.ResponseWriter, r *http.Request) {
		gateway.OneUpstream(*port.name.Load(), k.handler).ServeHTTP(w, r)
	}
	port.server = transport.NewServer(http.HandlerFunc(serve), transport.Defaults, k.log)
	k.closing.Go(func() {
		if err := port.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			k.log.Error("an upstream's own address is no longer served", "upstream", *port.name.Load(), "error", err)
		}
	})
	return port
}

// closePorts stops accepting at once, and gives the requests in progress time to finish.
func (k *upstreamKeeper) closePorts(ports map[string]*upstreamPort) {
	for _, port := range ports {
		k.closing.Go(func() {
			grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
			defer cancel()
			if err := port.server.Shutdown(grace); err != nil {
				k.log.Warn("some requests did not finish in time", "error", errors.Join(err, port.server.Close()))
			}
		})
	}
}
