// Package tcpfault makes TCP faults with Toxiproxy, and watches for their symptoms.
package tcpfault

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// Removing a toxic can hang while a connection is blocked.
const requestTimeout = 30 * time.Second

var errNotFound = errors.New("it has no such proxy or toxic")

// Toxiproxy is a Toxiproxy's API. It can remove only what it is given the name of:
// there is no reset here, since other people's faults may be on the same proxy.
type Toxiproxy struct {
	URL       string
	Transport http.RoundTripper
}

// Proxy is one of a Toxiproxy's proxies.
type Proxy struct {
	Name     string  `json:"name"`
	Listen   string  `json:"listen"`
	Upstream string  `json:"upstream"`
	Toxics   []Toxic `json:"toxics,omitempty"`
}

// Toxic is a fault on a proxy's replies.
type Toxic struct {
	Name       string         `json:"name"`
	Type       string         `json:"type"`
	Stream     string         `json:"stream"`
	Attributes map[string]any `json:"attributes"`
}

func (p Proxy) has(toxic string) bool {
	return slices.ContainsFunc(p.Toxics, func(t Toxic) bool { return t.Name == toxic })
}

// Proxy reads a proxy.
func (t Toxiproxy) Proxy(ctx context.Context, name string) (Proxy, error) {
	var proxy Proxy
	err := t.call(ctx, http.MethodGet, nil, &proxy, name)
	return proxy, err
}

// CreateProxy makes a proxy.
func (t Toxiproxy) CreateProxy(ctx context.Context, proxy Proxy) error {
	return t.call(ctx, http.MethodPost, proxy, nil)
}

// DeleteProxy removes a proxy if it is there.
func (t Toxiproxy) DeleteProxy(ctx context.Context, name string) error {
	return ignoreAbsence(t.call(ctx, http.MethodDelete, nil, nil, name))
}

// AddToxic puts a fault on a proxy, and reads it back.
func (t Toxiproxy) AddToxic(ctx context.Context, proxy, name string, fault plan.Fault) error {
	toxic := map[plan.Response]Toxic{
		plan.Latency:   {Type: "latency", Attributes: map[string]any{"latency": fault.Delay.Std().Milliseconds()}},
		plan.Reset:     {Type: "reset_peer", Attributes: map[string]any{"timeout": 0}},
		plan.Timeout:   {Type: "timeout", Attributes: map[string]any{"timeout": 0}},
		plan.Bandwidth: {Type: "bandwidth", Attributes: map[string]any{"rate": fault.RateKBPerS}},
	}[fault.Response]
	toxic.Name, toxic.Stream = name, "downstream"
	if err := t.call(ctx, http.MethodPost, toxic, nil, proxy, "toxics"); err != nil {
		return err
	}
	found, err := t.Proxy(ctx, proxy)
	if err != nil {
		return err
	}
	if !found.has(name) {
		return errors.New("toxiproxy accepted the toxic, but does not list it")
	}
	return nil
}

// RemoveToxic removes one toxic if it is there. What counts is that the proxy no longer lists it.
func (t Toxiproxy) RemoveToxic(ctx context.Context, proxy, name string) error {
	removal := t.call(ctx, http.MethodDelete, nil, nil, proxy, "toxics", name)
	found, err := t.Proxy(ctx, proxy)
	if err != nil {
		return ignoreAbsence(err)
	}
	if found.has(name) {
		return errors.Join(errors.New("toxiproxy still lists the toxic"), removal)
	}
	return nil
}

func ignoreAbsence(err error) error {
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}

func (t Toxiproxy) call(ctx context.Context, method string, in, out any, path ...string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	address := strings.TrimSuffix(t.URL, "/") + "/proxies"
	for _, part := range path {
		address += "/" + url.PathEscape(part)
	}
	var body []byte
	if in != nil {
		body, _ = json.Marshal(in) // a proxy or a toxic always encodes
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("toxiproxy: %w", err)
	}
	if err := t.send(request, out); err != nil {
		return fmt.Errorf("toxiproxy: %w", err)
	}
	return nil
}

func (t Toxiproxy) send(request *http.Request, out any) error {
	response, err := t.Transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotFound:
		return errNotFound
	case response.StatusCode/100 != 2:
		return fmt.Errorf("the answer was HTTP %d", response.StatusCode)
	case out == nil:
		return nil
	default:
		return json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(out)
	}
}
