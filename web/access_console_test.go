package web_test

import (
	"net/url"
	"strings"

	"github.com/sluice-console/sluice/policy"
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
	{"GET /enter/:secret", anyone, func(f *fixture) (string, any) {
		return strings.TrimPrefix(f.SignInLink(f.owner), f.URL), nil
	}},

	{"GET /load", people, nil},
	{"POST /load/pause", "operator admin", nil},
	{"POST /load/resume", "operator admin", nil},
	{"GET /audit", people, nil},
	{"GET /search", people, at("/search?q=pay", nil)},
	{"GET /runs", people, nil},

	{"GET /settings", people, nil},
	{"POST /settings/people", "admin", func(f *fixture) (string, any) {
		return "/settings/people", url.Values{"name": {f.name()}, "roles": {"admin"}}
	}},
	{"GET /settings/people/:name", auditors, onPerson("", nil)},
	{"POST /settings/people/:name/roles", "admin", onPerson("/roles", url.Values{"roles": {"admin"}})},
	{"POST /settings/people/:name/invitation", "admin", onPerson("/invitation", nil)},
	{"POST /settings/people/:name/disable", "admin", onPerson("/disable", nil)},
	{"POST /settings/people/:name/enable", "admin", onPerson("/enable", nil)},
	{"POST /settings/people/:name/remove", "admin", onPerson("/remove", nil)},
	{"GET /settings/tokens", people, nil},
	{"POST /settings/tokens", "admin", func(f *fixture) (string, any) {
		return "/settings/tokens", url.Values{"name": {f.name()}, "role": {"agent"}}
	}},
	{"POST /settings/tokens/:name/revoke", "admin", func(f *fixture) (string, any) {
		return "/settings/tokens/" + f.Agent(f.name()).Name + "/revoke", nil
	}},
	{"GET /settings/policy", people, nil},
	{"POST /settings/policy/check", "admin", nil},
	{"POST /settings/policy", "admin", nil},
	{"GET /settings/projects", people, nil},
	{"POST /settings/projects", "admin", func(f *fixture) (string, any) {
		return "/settings/projects", url.Values{"name": {f.name()}}
	}},
	{"GET /settings/account", people, nil},
	{"POST /settings/account", people, nil},
}

// onPerson is a request about a new member.
func onPerson(verb string, body any) func(*fixture) (string, any) {
	return func(f *fixture) (string, any) {
		return "/settings/people/" + f.Person(f.name(), policy.Viewer).Name + verb, body
	}
}
