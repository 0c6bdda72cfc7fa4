package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/web"
)

const (
	defaultListen = "127.0.0.1:8080"
	// shutdownGrace is how long requests in progress get to finish.
	shutdownGrace = 10 * time.Second
)

type serveCommand struct {
	databaseFlags
	Listen    string `default:"127.0.0.1:8080" help:"The address to listen on."`
	PublicURL string `placeholder:"URL" help:"Where people reach the console, for links. By default, the listening address."`
	Demo      bool   `help:"Run sample workflows against a throwaway database, and print a link that signs you in."`
}

func (c serveCommand) Run(ctx context.Context) error {
	if c.Demo {
		return c.runDemo(ctx)
	}
	listener, err := listen(ctx, c.Listen)
	if err != nil {
		return err
	}
	return c.serve(ctx, listener, announceSetUp)
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

func announceSetUp(ctx context.Context, q *queue.Queue) error {
	secret, err := q.Accounts.IssueSetUpLink(ctx)
	if secret != "" {
		say("Nobody has an account yet. Create the first admin with this link, which works once:\n\n  %s\n", q.PublicURL+web.SetUpPath+secret)
	}
	return err
}

// serve runs the server until ctx ends. beside runs once it is up, and its context ends before the server stops.
func (c serveCommand) serve(ctx context.Context, listener net.Listener, beside func(context.Context, *queue.Queue) error) error {
	defer listener.Close()
	publicURL, err := c.publicURL(listener.Addr())
	if err != nil {
		return err
	}
	return c.withQueue(ctx, publicURL, func(q *queue.Queue) error {
		handler := web.New(q)
		server := &http.Server{
			Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
			ErrorLog: slog.NewLogLogger(q.Store.Logger().Handler(), slog.LevelWarn),
		}
		running, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		var serving, working sync.WaitGroup
		serving.Go(func() { fail(server.Serve(listener)) })
		say("Sluice is at %s", publicURL)
		working.Go(func() { q.Run(running) })
		working.Go(func() {
			if err := beside(running, q); err != nil {
				fail(err)
			}
		})
		working.Wait()
		shutDown(running, q, handler, server)
		serving.Wait()
		if ctx.Err() != nil {
			return nil
		}
		return context.Cause(running)
	})
}

// shutDown answers waiting agents first, so that they ask again instead of holding the server up.
func shutDown(ctx context.Context, q *queue.Queue, handler *web.Server, server *http.Server) {
	q.Store.ReleaseWaiters()
	handler.Close()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := server.Shutdown(grace); err != nil {
		q.Store.Logger().Warn("some requests did not finish in time", "error", errors.Join(err, server.Close()))
	}
}

func (c serveCommand) publicURL(bound net.Addr) (string, error) {
	if c.PublicURL != "" {
		return cleanPublicURL(c.PublicURL)
	}
	if address, ok := bound.(*net.TCPAddr); ok && address.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d", address.Port), nil
	}
	return "http://" + bound.String(), nil
}

func cleanPublicURL(address string) (string, error) {
	address = strings.TrimRight(address, "/")
	if err := check.WebURL("--public-url", address); err != nil {
		return "", err
	}
	if parsed, _ := url.Parse(address); parsed.Path != "" || parsed.RawQuery != "" {
		return "", errors.New("--public-url must have no path: Sluice is served at the root of its host")
	}
	return address, nil
}
