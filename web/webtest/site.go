// Package webtest gives tests the real server on loopback, with callers for the API,
// for forms without scripts, and in Chromium.
package webtest

import (
	"net/http/httptest"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web"
)

// Site is a World that is being served.
type Site struct {
	*queuetest.World
	Server *web.Server
	URL    string
}

// Each runs test in parallel on SQLite and on PostgreSQL.
func Each(t *testing.T, test func(t *testing.T, s *Site)) {
	t.Helper()
	storetest.EachMigrated(t, func(t *testing.T, db storetest.Database) { test(t, New(t, db)) })
}

// SQLite is a site for tests of pages, where the database makes no difference.
func SQLite(t *testing.T) *Site {
	t.Helper()
	return New(t, storetest.MigratedSQLite(t))
}

// New serves a database until the test ends.
func New(t testing.TB, db storetest.Database) *Site {
	t.Helper()
	listener := httptest.NewUnstartedServer(nil)
	s := &Site{URL: "http://" + listener.Listener.Addr().String()}
	s.World = queuetest.NewAt(t, db, s.URL)
	s.Server = web.New(s.Queue)
	listener.Config.Handler = s.Server
	listener.Start()
	t.Cleanup(func() {
		s.Store.ReleaseWaiters()
		s.Server.Close()
		s.Server.Gateway().Close()
		listener.Close()
	})
	return s
}

// MachineToken creates a token for an agent, a monitor or the lab.
func (s *Site) MachineToken(name string, role policy.Role, allow ...string) string {
	s.T.Helper()
	return s.Token(account.NewToken{Name: name, Role: role, Allow: allow})
}

// PersonalToken creates a token for a member, named after them.
func (s *Site) PersonalToken(person policy.Actor) string {
	s.T.Helper()
	return s.Token(account.NewToken{Name: person.Name, Person: person.Name})
}

// Client is the Go client with a token.
func (s *Site) Client(token string) *client.Client { return client.New(s.URL, token) }

// SignInLink is an address that signs a member in.
func (s *Site) SignInLink(person policy.Actor) string {
	s.T.Helper()
	secret, err := s.Accounts.IssueSignInLink(s.T.Context(), person.Project, person.Name, time.Hour)
	s.OK(err)
	return s.URL + web.SignInLinkPath + secret
}

// Unplugged serves the same installation from a process that has lost its database, and returns its URL.
func Unplugged(t testing.TB, s *Site) string {
	t.Helper()
	st, err := store.Open(t.Context(), s.Database.Options)
	s.OK(err)
	server := httptest.NewServer(web.New(queue.New(st, "")))
	t.Cleanup(server.Close)
	s.OK(st.Close())
	return server.URL
}
