package lab

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"

	"github.com/sluice-console/sluice/lab/internal/probe"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// starterRoute says how a first plan's worker reaches its dependency through the proxy.
type starterRoute struct {
	Dependency     string // its host and port
	Port           string
	Upstream       string
	Proxied        string // the dependency's URL, with the proxy in place of its host
	Environment    string
	Host           string // empty on loopback
	EnvironmentURL string

	origin, proxiedOrigin string // the two URLs without their paths
}

// routeTo leaves the URL out of its errors, since it may hold a password.
func routeTo(address, boundary string, fault plan.Response) (starterRoute, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme == "" || u.Hostname() == "" {
		return starterRoute{}, errors.New("the dependency must be a URL, such as http://127.0.0.1:8000/v1")
	}
	if err := checkRoute(u, fault); err != nil {
		return starterRoute{}, err
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	if port == "" {
		return starterRoute{}, errors.New("the dependency's URL needs a port")
	}
	user := ""
	if u.User != nil {
		user = u.User.String() + "@"
	}
	route := starterRoute{
		Dependency:    net.JoinHostPort(u.Hostname(), port),
		Port:          port,
		Upstream:      u.Scheme + "://" + u.Host,
		Environment:   "local",
		origin:        u.Scheme + "://" + user + u.Host,
		proxiedOrigin: "${proxy." + boundary + "}",
	}
	if fault.IsTCP() { // The variable is then only a host and a port.
		route.Upstream = "tcp://" + route.Dependency
		route.proxiedOrigin = u.Scheme + "://" + user + route.proxiedOrigin
	}
	route.Proxied = route.proxiedOrigin + (&url.URL{Path: u.Path, RawPath: u.RawPath, RawQuery: u.RawQuery}).String()
	if !probe.IsLoopback(u.Hostname()) {
		route.Host = u.Hostname()
		route.Environment = "staging"
		route.EnvironmentURL = "https://" + u.Host + "/environment"
		if u.Scheme == "http" {
			route.EnvironmentURL = "http://" + u.Host + "/environment"
		}
	}
	return route, nil
}

func checkRoute(u *url.URL, fault plan.Response) error {
	_, hasPassword := u.User.Password()
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	switch {
	case hasPassword || (u.User != nil && !fault.IsTCP()):
		return errors.New("the dependency's URL holds credentials, which a plan's readers would see; " +
			"leave them out, and pass them on in the plan as ${env.NAME}")
	case !isHTTP && !fault.IsTCP():
		return fmt.Errorf("%s needs an http or https dependency; for any other, use latency, bandwidth, reset or timeout",
			fault)
	case u.Scheme == "https" && fault.IsTCP():
		return fmt.Errorf("%s passes TLS through, and the certificate would not match the proxy; "+
			"use slow, unavailable or drop_reply", fault)
	default:
		return nil
	}
}

// throughProxy points the dependency's address in an argument at the proxy. It leaves :80801 alone for :8080.
func (r starterRoute) throughProxy(word string) string {
	address := regexp.MustCompile(regexp.QuoteMeta(r.origin) + `([^\w.:-]|$)`)
	return address.ReplaceAllStringFunc(word, func(match string) string { return r.proxiedOrigin + match[len(r.origin):] })
}
