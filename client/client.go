// Package client is the Go client of Sluice: ask a person and wait, pass the gate before a
// side effect, fan out at the pace of the reviewers, and raise alerts.
//
// It is the one owner of retries, so do not wrap it in your own. Every call is safe to repeat;
// the client repeats it while the server is away or overloaded, and honours Retry-After.
package client

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"time"
)

// Client calls one project of one Sluice. It is safe for concurrent use.
type Client struct {
	url      string
	token    string
	http     *http.Client
	patience time.Duration
}

// Option adjusts a Client.
type Option func(*Client)

// WithHTTPClient sends requests through h. It should have no Timeout, since waits are long polls.
func WithHTTPClient(h *http.Client) Option { return func(c *Client) { c.http = h } }

// WithPatience sets how long one call goes on retrying a server that is away or overloaded.
// The default is five minutes; zero means that nothing is retried.
func WithPatience(d time.Duration) Option { return func(c *Client) { c.patience = d } }

// New returns a client for the Sluice at url, such as "http://127.0.0.1:8080".
func New(url, token string, options ...Option) *Client {
	c := &Client{
		url:      strings.TrimRight(url, "/"),
		token:    strings.TrimSpace(token),
		http:     defaultHTTPClient(),
		patience: 5 * time.Minute,
	}
	for _, option := range options {
		option(c)
	}
	return c
}

// FromEnv is New with SLUICE_URL and SLUICE_TOKEN.
func FromEnv(options ...Option) (*Client, error) {
	url, token := os.Getenv("SLUICE_URL"), os.Getenv("SLUICE_TOKEN")
	if url == "" || token == "" {
		return nil, errors.New("sluice: set SLUICE_URL and SLUICE_TOKEN")
	}
	return New(url, token, options...), nil
}

func defaultHTTPClient() *http.Client {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
	}
	return &http.Client{
		Transport: transport,
		// A redirect would turn a POST into a GET, whose 200 could pass for a yes.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}
