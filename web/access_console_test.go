package web_test

import (
	"net/url"
	"strings"

	"github.com/sluice-console/sluice/static"
)

var consoleAccess = []accessRule{
	{"GET /healthz", anyone, nil},
	{"GET /readyz", anyone, nil},
	{"GET /static/:version/*", anyone, at(static.URL(static.StyleSheet), nil)},
	{"GET /login", anyone, nil},
	{"POST /login", "", func(f *fixture) (string, any) { // no role stands in for the password
		return "/login", url.Values{"username": {f.name()}, "password": {"a guess"}}
	}},
	{"POST /logout", people, nil},
	{"GET /setup/:secret", anyone, nil},
	{"POST /setup/:secret", anyone, nil},
	{"GET /invitations/:secret", anyone, nil},
	{"POST /invitations/:secret", anyone, nil},
	{"GET /enter/:secret", anyone, func(f *fixture) (string, any) { return strings.TrimPrefix(f.SignInLink(f.owner), f.URL), nil }},
}
