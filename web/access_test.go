package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/web/webtest"
)

// Who may use a route. A stranger has no credentials.
const (
	stranger     = "stranger"
	contributors = "approver operator budget-owner experiment-reviewer admin"
	people       = "viewer auditor " + contributors
	auditors     = "auditor admin"
	readers      = people + " agent"
	submitters   = contributors + " agent"
	anyToken     = people + " agent monitor lab"
	anyone       = anyToken + " " + stranger
)

// accessRule says who may use one route, and makes a request to it that they could succeed with.
type accessRule struct {
	route   string // as Server.Routes lists it
	allowed string
	// request is called anew for each caller. If nil, the route's own path is used with no body.
	request func(f *fixture) (path string, body any)
}

// fixture is a site with one caller of every kind.
type fixture struct {
	*webtest.Site
	agent policy.Actor // makes what a request needs; not one of the callers
	owner policy.Actor // an admin who does the same
	made  atomic.Int64

	nameEnding string // makes every name longer
}

func newFixture(s *webtest.Site) *fixture {
	return &fixture{Site: s, agent: s.Agent("maker"), owner: s.Person("owner", policy.Admin)}
}

// name returns a name that has not been used yet.
func (f *fixture) name() string { return fmt.Sprint("n", f.made.Add(1), f.nameEnding) }

func allAccessRules() []accessRule {
	return slices.Concat(teamMemberAccess,
		reviewAccess, routingAccess,
		allowanceAccess, consoleAccess, gateAccess, incidentAccess, experimentAccess, notificationAccess,
		connectAccess, operationsAccess, servingAccess, gatewayAccess)
}

func TestEveryRouteHasAnAccessRule(t *testing.T) {
	t.Parallel()
	ruled := map[string]bool{}
	for _, rule := range allAccessRules() {
		ruled[rule.route] = true
	}
	for _, route := range webtest.SQLite(t).Server.Routes() {
		if !ruled[route] {
			t.Errorf("%s has no access rule", route)
		}
		delete(ruled, route)
	}
	for route := range ruled {
		t.Errorf("%s has an access rule, and is not a route", route)
	}
}

func TestEveryRouteWithEveryRole(t *testing.T) {
	testenv.Slow(t, "it sends every route as every role")
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		tokens := map[string]string{stranger: ""}
		members := map[string]policy.Actor{}
		for _, role := range policy.PersonRoles {
			members[string(role)] = s.Person(string(role), role)
			tokens[string(role)] = s.PersonalToken(members[string(role)])
		}
		for _, role := range policy.MachineRoles {
			tokens[string(role)] = s.MachineToken(string(role), role)
		}
		for _, rule := range allAccessRules() {
			for who := range strings.FieldsSeq(anyone) {
				caller := s.WithToken(tokens[who]) // pages must ignore a machine's token
				if member, ok := members[who]; ok && !isForPrograms(rule.route) {
					caller = s.SignedIn(member)
				}
				tryRoute(t, f, rule, who, caller)
			}
		}
	})
}

func isForPrograms(route string) bool {
	_, path, _ := strings.Cut(route, " ")
	inPath := func(prefix string) bool { return strings.HasPrefix(path, prefix) }
	return slices.ContainsFunc([]string{"/api/", "/v1/", "/mcp", "/gateway/", "/metrics"}, inPath)
}

func tryRoute(t *testing.T, f *fixture, rule accessRule, who string, caller *webtest.Caller) {
	t.Helper()
	method, path, _ := strings.Cut(rule.route, " ")
	var body any
	if rule.request != nil {
		path, body = rule.request(f)
	}
	before := lastSeqs(f)
	answer := caller.Do(method, path, body)
	toSignIn := strings.HasPrefix(answer.Header.Get("Location"), "/login?")
	refused := toSignIn || answer.Status == http.StatusUnauthorized || answer.Status == http.StatusForbidden
	allowed := slices.Contains(strings.Fields(rule.allowed), who)
	if refused == allowed || answer.Status >= http.StatusInternalServerError {
		t.Errorf("%s as %s: status %d, and allowed is %t: %.300s", rule.route, who, answer.Status, allowed, answer.Body)
	}
	if refused || (method == http.MethodGet && rule.allowed != anyone) {
		wantNoChange(t, f, before, rule.route+" as "+who)
	}
}

func lastSeqs(f *fixture) map[string]int64 {
	seqs := map[string]int64{}
	for _, stream := range []string{f.Project, account.Stream} {
		seq, err := store.LastSeq(f.Read(), stream)
		f.OK(err)
		seqs[stream] = seq
	}
	return seqs
}

// wantNoChange allows only the record of a denial, and what Sluice makes of that.
func wantNoChange(t *testing.T, f *fixture, before map[string]int64, what string) {
	t.Helper()
	denied := policy.Denied{}.EventType()
	for stream, seq := range before {
		events, err := store.EventsAfter(f.Read(), stream, seq, 100)
		f.OK(err)
		for _, e := range events {
			isDenial := e.Type == denied
			followsDenial := e.Actor == store.SystemActor && events[0].Type == denied
			if !isDenial && !followsDenial {
				t.Errorf("%s wrote %s", what, e.Type)
			}
		}
	}
}
