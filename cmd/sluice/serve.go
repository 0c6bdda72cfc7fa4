package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/sluice-console/sluice/internal/build"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/web"
	"github.com/sluice-console/sluice/web/transport"
)

const (
	defaultListen = "127.0.0.1:8080"
	// shutdownGrace is how long requests in progress get to finish.
	shutdownGrace = 10 * time.Second
)

// serveCommand's zero value turns every option off, which is how the demo leaves them out.
type serveCommand struct {
	databaseFlags
	connectionFlags
	Listen    string        `default:"127.0.0.1:8080" help:"The address to listen on."`
	PublicURL string        `placeholder:"URL" help:"Where people reach the console, for links. With https, cookies are secure. By default, the listening address."`
	Demo      bool          `help:"Run sample workflows against a throwaway database, and print a link that signs you in."`
	Drain     time.Duration `placeholder:"0s" help:"How long to go on serving after a signal to stop, with /readyz failing."`
	logFlags
	networkFlags
	limitFlags
	providerFlags
	signingFlags
	gatewayFlags
}

// besideServer is work that runs once the server is up. Its context ends before the server stops.
type besideServer func(context.Context, *queue.Queue) error

func (c serveCommand) Run(ctx context.Context) error {
	if c.Demo {
		return c.runDemo(ctx)
	}
	c.startLogging()
	listener, err := listen(ctx, c.Listen)
	if err != nil {
		return err
	}
	return c.serve(ctx, listener, c.announceSetUp)
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

// serve runs the server until ctx ends.
func (c serveCommand) serve(ctx context.Context, listener net.Listener, beside besideServer, more ...web.Option) error {
	defer listener.Close()
	// These only check settings, so that one start names every mistake.
	publicURL, urlErr := c.publicURL(c.PublicURL, listener.Addr())
	secure, tlsErr := c.tlsConfig()
	options, optionsErr := c.webOptions()
	signingKey, keyErr := c.checkpointKey()
	upstreams, upstreamsErr := c.loadUpstreams()
	if err := errors.Join(urlErr, tlsErr, optionsErr, keyErr, upstreamsErr, c.checkConnections()); err != nil {
		return err
	}
	listener = transport.Listener(listener, transport.Defaults)
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	c.connections = c.DatabaseConnections
	return c.withQueue(ctx, publicURL, func(q *queue.Queue) error {
		if err := q.Store.CheckEnds(ctx); err != nil {
			return fmt.Errorf("refusing to serve: %w", err)
		}
		if err := c.checkProjects(q.Store.Read(ctx)); err != nil {
			return err
		}
		if signingKey != nil {
			q.ScheduleCheckpoints(*signingKey, c.CheckpointEvery)
		}
		warnIfExposed(publicURL, listener.Addr())
		handler := web.New(q, append(options, more...)...)
		keeper := &upstreamKeeper{gatewayFlags: c.gatewayFlags, handler: handler, secure: secure, log: q.Store.Logger()}
		if err := keeper.start(ctx, upstreams); err != nil {
			return err
		}
		return c.serveQueue(ctx, q, handler, keeper, listener, beside)
	})
}

// serveQueue runs the HTTP server, the queue's background work and beside, until ctx ends or one of them fails.
// They stop in this order: beside, then the HTTP server once its requests have finished, then the background work.
func (c serveCommand) serveQueue(
	ctx context.Context, q *queue.Queue, handler *web.Server, upstreams *upstreamKeeper,
	listener net.Listener, beside besideServer,
) error {
	server := transport.NewServer(handler, transport.Defaults, q.Store.Logger())
	running, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	// The background work outlasts the last request, since it holds the mark that stops a restore beside a server.
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	var serving, working sync.WaitGroup
	serving.Go(func() { stop(server.Serve(listener)) })
	c.announce(q.PublicURL, listener.Addr(), build.Read())
	serving.Go(func() { q.Run(background) })
	working.Go(func() {
		if err := beside(running, q); err != nil {
			stop(err)
		}
	})
	select {
	case <-ctx.Done():
		c.drain(running, handler, server)
	case <-running.Done():
	}
	failure := context.Cause(running)
	stop(nil)
	working.Wait()
	upstreams.stopAccepting()
	shutDown(running, q, handler, server)
	upstreams.finish()
	stopBackground()
	serving.Wait()
	return failure
}

// drain gives a load balancer time to see that readiness fails. Deadlines and notifications go on meanwhile.
func (c serveCommand) drain(running context.Context, handler *web.Server, server *http.Server) {
	handler.Drain()
	if c.Drain == 0 {
		return
	}
	server.SetKeepAlivesEnabled(false)
	slog.Info("stopping after the drain", "drain", c.Drain.String())
	select {
	case <-time.After(c.Drain):
	case <-running.Done():
	}
}

// shutDown answers waiting agents once nothing new is accepted, so that they ask
// another replica, or this one later, instead of holding the server up.
func shutDown(ctx context.Context, q *queue.Queue, handler *web.Server, server *http.Server) {
	server.RegisterOnShutdown(q.Store.ReleaseWaiters)
	handler.Close()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := server.Shutdown(grace); err != nil {
		q.Store.Logger().Warn("some requests did not finish in time", "error", errors.Join(err, server.Close()))
	}
}
