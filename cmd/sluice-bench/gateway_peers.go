package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

const (
	vendorUsage  = `"usage":{"prompt_tokens":300,"completion_tokens":20,"total_tokens":320}`
	vendorAnswer = `{"id":"chatcmpl-1","object":"chat.completion","created":1,"model":"small","choices":[{"index":0,` +
		`"message":{"role":"assistant","content":"The parcel left on Monday."},"finish_reason":"stop"}],` + vendorUsage + `}`
	vendorChunk  = `data: {"id":"chatcmpl-1","choices":[{"index":0,"delta":{"content":"parcel "}}]}` + "\n\n"
	vendorEnding = `data: {"id":"chatcmpl-1","choices":[],` + vendorUsage + "}\n\ndata: [DONE]\n\n"

	chunkPause = 250 * time.Millisecond
	// longestStream ends a stream if the benchmark never does.
	longestStream = 2 * time.Minute
)

// serveVendor answers plain calls at once. Its streams go on until POST /finish, which may be sent once.
func serveVendor(ctx context.Context, address string) error {
	finished := make(chan struct{})
	routes := http.NewServeMux()
	routes.HandleFunc("POST /finish", func(http.ResponseWriter, *http.Request) { close(finished) })
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A caller that has gone reads no answer either.
		if bytes.Contains(body, []byte(`"stream":true`)) {
			streamUntil(finished, w)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, vendorAnswer)
	})
	return serveUntilDone(ctx, address, routes)
}

func serveUntilDone(ctx context.Context, address string, handler http.Handler) error {
	server := &http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func streamUntil(finished <-chan struct{}, w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	for range longestStream / chunkPause {
		fmt.Fprint(w, vendorChunk)
		if http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-finished:
			fmt.Fprint(w, vendorEnding)
			return
		case <-time.After(chunkPause):
		}
	}
}

func (b *bench) startVendor() (server, error) {
	self, err := os.Executable()
	if err != nil {
		return server{}, err
	}
	return b.start(self, "/", func(address string) []string { return []string{"--vendor", address} })
}

// nginxSetUp makes nginx as fast a proxy as it can be: every core, kept connections, and no log.
const nginxSetUp = `daemon off; worker_processes auto; pid nginx.pid;
events { worker_connections 4096; }
http {
  access_log off; keepalive_requests 100000000;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  upstream vendor { server %s; keepalive 128; keepalive_requests 100000000; }
  server {
    listen %s reuseport;
    location / { proxy_pass http://vendor; proxy_http_version 1.1; proxy_set_header Connection ""; }
  }
}
`

func (b *bench) startNginx(vendor server) (server, error) {
	var written error
	peer, err := b.start(b.Nginx, "/", func(address string) []string {
		config := filepath.Join(b.dir, "nginx.conf")
		written = os.WriteFile(config, fmt.Appendf(nil, nginxSetUp, vendor.address, address), 0o600)
		return []string{"-p", b.dir, "-c", config, "-e", "stderr"}
	})
	return peer, errors.Join(written, err)
}

func (b *bench) startPortkey() (server, error) {
	if b.Portkey == "" {
		return server{}, errors.New("give --portkey")
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return server{}, err
	}
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 && each.Flags&net.FlagLoopback == 0 {
			return server{}, errors.New("it listens on every address; run under unshare -n, with only loopback up")
		}
	}
	return b.start("node", "/", func(address string) []string {
		_, port, _ := net.SplitHostPort(address) // The address is a listener's own.
		return []string{b.Portkey, "--port=" + port, "--headless"}
	})
}
