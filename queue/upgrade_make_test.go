package queue_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store/storetest"
)

var makeFormat = flag.Int("make-format", 0, "write testdata/format-N.db.gz; never give the number of a released one")

// story drives real commands until every type of event has happened.
type story struct {
	*queuetest.World
	ctx               context.Context
	dana, omar, agent policy.Actor
}

// do fails the test if the last result of a command is an error.
func (s story) do(results ...any) {
	s.T.Helper()
	err, _ := results[len(results)-1].(error)
	s.OK(err)
}

// TestMakeStoredDatabase writes nothing without its flag, and still shows that the story is whole.
func TestMakeStoredDatabase(t *testing.T) {
	t.Parallel()
	w := queuetest.New(t, storetest.SQLite(t))
	s := story{World: w, ctx: t.Context(), dana: w.Person("dana", policy.Admin), omar: w.Person("omar", policy.Admin), agent: w.Agent("worker")}
	for _, chapter := range []func(){s.accounts, s.reviews, s.closings, s.pressure, s.budgets, s.actions, s.breakers, s.incidents, s.experiments, s.channels, s.clockSkew, s.terms, s.recovery} {
		chapter()
	}
	if missing := withoutKindsIn(w, w.Store.Schema().Kinds()); len(missing) > 0 {
		t.Fatalf("the story has no %v", missing)
	}
	if *makeFormat == 0 {
		return
	}
	var packed bytes.Buffer
	packer := must(gzip.NewWriterLevel(&packed, gzip.BestCompression))
	s.do(packer.Write(must(os.ReadFile(backUp(w)))))
	s.do(packer.Close())
	s.do(os.MkdirAll("testdata", 0o750))
	s.do(os.WriteFile(fmt.Sprintf("testdata/format-%d.db.gz", *makeFormat), packed.Bytes(), 0o600))
}

func (s story) accounts() {
	s.AddProject("studio")
	session := must(s.Accounts.AcceptInvitation(s.ctx, must(s.Accounts.Invite(s.ctx, s.Local(), "dana")), "correct horse"))
	s.do(s.Accounts.SignOut(s.ctx, s.dana, session))
	s.Agent("retired")
	s.do(s.Accounts.RevokeToken(s.ctx, s.dana, "retired"))
	s.do(s.Accounts.SignInByProvider(s.ctx, account.Identity{
		Issuer: "https://id.example.org", Subject: "1", Name: "vera", Roles: map[string][]policy.Role{s.Project: {policy.Viewer}},
	}))
	s.do(s.Accounts.Unlink(s.ctx, "vera"))
	s.do(s.Accounts.SetDisabled(s.ctx, s.dana, "vera", true))
	s.do(s.Accounts.SetDisabled(s.ctx, s.dana, "vera", false))
	s.Refused(s.Accounts.AddProject(s.ctx, s.agent, "x"), "forbidden")
	_, err := s.Policies.Apply(s.ctx, s.agent, []byte("{}"), policy.AnyVersion)
	s.Refused(err, "forbidden")
}

func (s story) channels() {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }))
	defer receiver.Close()
	s.do(s.Notifications.Add(s.ctx, s.dana, "hook", outbound.Destination{Kind: outbound.Webhook, URL: receiver.URL + "/first"}))
	s.do(s.Notifications.Change(s.ctx, s.dana, "hook", outbound.Destination{Kind: outbound.Webhook, URL: receiver.URL + "/second"}))
	s.do(s.Notifications.SetEnabled(s.ctx, s.dana, "hook", false))
	s.do(s.Notifications.SetEnabled(s.ctx, s.dana, "hook", true))
	s.do(s.Notifications.SendTest(s.ctx, s.dana, "hook"))
	s.do(s.Notifications.Remove(s.ctx, s.dana, "hook"))
}

func (s story) clockSkew() {
	s.Clock.Advance(time.Hour)
	s.ask("asked under a fast clock")
	grant := s.begin(payment("granted under a fast clock"))
	s.Agent("made-under-a-fast-clock")
	s.Advance(-time.Hour)
	s.end(grant, gate.Succeeded)
	s.Advance(time.Hour)
}

func (s story) recovery() {
	s.Decide(s.dana, s.ask("unused").ID, "approve")
	s.begin(payment("under way"))
	restore(s.World, backUp(s.World))
	s.Advance(time.Second)
}
