package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/sluice-console/sluice/internal/demo"
	"github.com/sluice-console/sluice/web"
)

func (c serveCommand) runDemo(ctx context.Context) error {
	listener, err := listenOnLoopback(ctx, c.Listen)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "sluice-demo-")
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer os.RemoveAll(dir)
	// Whatever the flags and the environment say, the demo touches no real database and makes no public link.
	throwaway := serveCommand{databaseFlags: databaseFlags{Data: dir}}
	samples := demo.New(dir, say)
	upstreams, stopVendors, err := samples.StartVendors(ctx)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer stopVendors()
	throwaway.builtIn = upstreams
	return throwaway.serve(ctx, listener, samples.Run, web.WithTour(samples.Tour()))
}

// listenOnLoopback refuses any other address. If the default port is taken, it takes a free one.
func listenOnLoopback(ctx context.Context, address string) (net.Listener, error) {
	host, _, _ := net.SplitHostPort(address)
	if host != "localhost" && !net.ParseIP(host).IsLoopback() {
		const refusal = "the demo listens only on loopback, such as %s, since its link signs anybody in"
		return nil, fmt.Errorf(refusal, defaultListen)
	}
	listener, err := listen(ctx, address)
	if err != nil && address == defaultListen {
		return listen(ctx, "127.0.0.1:0")
	}
	return listener, err
}
