// Package queuetest gives tests the whole queue on a real database, with people, tokens and
// a clock to move. Every test that uses it ends by checking that a replay equals the tables.
package queuetest

import (
	"cmp"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// World is one project of a fresh installation. Its helpers fail the test on any error.
type World struct {
	*queue.Queue
	T        testing.TB
	Database storetest.Database
	Clock    *clock.Fake
	Project  string
}

// Each runs test in parallel on SQLite and on PostgreSQL.
func Each(t *testing.T, test func(t *testing.T, w *World)) {
	t.Helper()
	storetest.EachMigrated(t, func(t *testing.T, db storetest.Database) { test(t, New(t, db)) })
}

// New assembles the queue on a database. Nothing runs in the background: see Advance.
func New(t testing.TB, db storetest.Database) *World {
	t.Helper()
	return NewAt(t, db, "https://sluice.example.org")
}

// NewAt is New with the address that links should have.
func NewAt(t testing.TB, db storetest.Database, publicURL string) *World {
	t.Helper()
	return &World{
		Queue:    queue.New(db.OpenVerified(t), publicURL),
		T:        t,
		Database: db,
		Clock:    db.Clock,
		Project:  account.DefaultProject,
	}
}

// AddProject adds a project and returns the same installation as seen from it.
func (w *World) AddProject(name string) *World {
	w.T.Helper()
	w.OK(w.Accounts.AddProject(w.T.Context(), w.Local(), name))
	other := *w
	other.Project = name
	return &other
}

// OK fails the test at once on an error.
func (w *World) OK(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}

// Refused fails the test unless err is a problem with the code.
func (w *World) Refused(err error, code string) {
	w.T.Helper()
	if problem.Code(err) != code {
		w.T.Fatalf("got %v (%s), want a refusal with the code %s", err, problem.Code(err), code)
	}
}

// Local is the command line's actor.
func (w *World) Local() policy.Actor { return policy.LocalActor(w.Project) }

// Person adds a member.
func (w *World) Person(name string, roles ...policy.Role) policy.Actor {
	w.T.Helper()
	_, err := w.Accounts.AddMember(w.T.Context(), w.Local(), account.NewMember{Name: name, Roles: roles})
	w.OK(err)
	return account.Member{Project: w.Project, Name: name, Roles: roles}.Actor()
}

// Token creates a token and returns its secret.
func (w *World) Token(request account.NewToken) string {
	w.T.Helper()
	token, err := w.Accounts.CreateToken(w.T.Context(), w.Local(), request)
	w.OK(err)
	return token
}

// Machine creates a token and returns the actor that presents it.
func (w *World) Machine(name string, role policy.Role, allow ...string) policy.Actor {
	w.T.Helper()
	token := w.Token(account.NewToken{Name: name, Role: role, Allow: allow})
	actor, err := w.Accounts.Authenticate(w.T.Context(), token)
	w.OK(err)
	return actor
}

// Agent is Machine with the agent role.
func (w *World) Agent(name string, allow ...string) policy.Actor {
	w.T.Helper()
	return w.Machine(name, policy.Agent, allow...)
}

// Policy applies a policy.
func (w *World) Policy(source string) {
	w.T.Helper()
	_, err := w.Policies.Apply(w.T.Context(), w.Local(), []byte(source), policy.AnyVersion)
	w.OK(err)
}

// Advance moves the clock and then sweeps, as the server would have.
func (w *World) Advance(d time.Duration) {
	w.T.Helper()
	w.Clock.Advance(d)
	w.OK(w.Sweep(w.T.Context()))
}

// Read reads the database directly.
func (w *World) Read() store.Reader { return w.Store.Read(w.T.Context()) }

// Events returns the project's events whose type starts with prefix, oldest first.
func (w *World) Events(prefix string) []store.Event {
	w.T.Helper()
	var events []store.Event
	for e, err := range store.ScanLog(w.Read(), w.Project, store.Search{TypePrefix: prefix}) {
		w.OK(err)
		events = append(events, e)
	}
	return events
}

// Submit asks for a review. The key stands in for a missing title.
func (w *World) Submit(actor policy.Actor, request review.Request) review.Detail {
	w.T.Helper()
	request.Title = cmp.Or(request.Title, request.Key)
	detail, _, err := w.Reviews.Submit(w.T.Context(), actor, request)
	w.OK(err)
	return detail
}

// Review reads a review as it is now.
func (w *World) Review(id string) review.Detail {
	w.T.Helper()
	detail, err := review.ReadDetail(w.Read(), w.Project, id)
	w.OK(err)
	return detail
}

// Decide votes on a review's current revision, with a note.
func (w *World) Decide(person policy.Actor, id, choice string) review.Detail {
	w.T.Helper()
	ballot := review.Ballot{Choice: choice, Revision: w.Review(id).Revision, Note: "checked"}
	detail, err := w.Reviews.Decide(w.T.Context(), person, id, ballot)
	w.OK(err)
	return detail
}
