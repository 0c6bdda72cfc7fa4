package tcpfault

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
)

// Embedded is a Toxiproxy inside this process, on loopback.
type Embedded struct {
	// URL is its API's address.
	URL     string
	api     *toxiproxy.ApiServer
	server  *http.Server
	serving sync.WaitGroup
}

// Embed starts a Toxiproxy with no proxies.
func Embed(ctx context.Context) (*Embedded, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	e := &Embedded{
		URL: "http://" + listener.Addr().String(),
		api: toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()),
	}
	e.server = &http.Server{Handler: e.api.Routes(), ReadHeaderTimeout: time.Minute}
	e.serving.Go(func() { _ = e.server.Serve(listener) }) // it returns when closed
	return e, nil
}

// Close ends the Toxiproxy and its proxies.
func (e *Embedded) Close() error {
	defer e.serving.Wait()
	return errors.Join(e.server.Close(), e.api.Collection.Clear())
}
