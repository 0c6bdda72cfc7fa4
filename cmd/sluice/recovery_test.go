package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// refuses runs a command that must exit with 1, print no result, and name the cause.
func (i installation) refuses(t *testing.T, cause string, args ...string) {
	t.Helper()
	p := command(t, slices.Concat(args, i)...).start()
	if code := p.exitCode(); code != 1 || p.stdout.String() != "" || !strings.Contains(p.stderr.String(), cause) {
		t.Fatalf("sluice %s: exit status %d, want 1 and %q\n%s%s",
			args[0], code, cause, p.stdout.String(), p.stderr.String())
	}
}

func TestAPaymentThatARestoreForgetsIsNotMadeAgain(t *testing.T) {
	testenv.Slow(t, "it starts several servers")
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		here := installation(db.Flags())
		backup := filepath.Join(t.TempDir(), "sluice.backup")
		f := newClusterFixture(t, here, 1)
		server := f.serve(0, here)
		action := client.Action{Name: "invoice.pay", Args: 1042}
		question := client.ReviewRequest{Key: "k", Title: "Pay", Action: &action}
		review := must(server.agent.Submit(t.Context(), question))(t)
		must(server.admins[0].Decide(t.Context(), review.ID, client.Ballot{Choice: "approve", Revision: 1}))(t)
		payments := 0
		pay := func() string {
			request := client.ActionRequest{Key: "k/pay", Action: action, ReviewID: review.ID, NoWait: true}
			_, err := server.agent.Gate(t.Context(), request, func(context.Context) (client.Result, error) {
				payments++
				return client.Result{}, nil
			})
			return client.Code(err)
		}

		here.run(t, "backup", backup)
		pay()
		here.refuses(t, "a server is running", "restore", backup)
		server.signal(os.Kill)
		if report := here.run(t, "restore", backup, "--json"); !strings.Contains(report, `"key": "k/pay"`) {
			t.Errorf("the restore does not name the payment that it forgot:\n%s", report)
		}
		server = f.serve(0, here)
		whileHalted := pay()
		for halt, err := range server.admins[0].Halts(t.Context()) {
			noError(t, err)
			noError(t, server.admins[0].LiftHalt(t.Context(), halt.ID))
		}
		if afterwards := pay(); payments != 1 || whileHalted != "halted" || afterwards != "approval_expired" {
			t.Errorf("%d payments; the retries got %q and %q", payments, whileHalted, afterwards)
		}
		here.run(t, "verify")
	})
}

func TestABackupUnderLoadIsOneMoment(t *testing.T) {
	testenv.Slow(t, "it puts a server under load")
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		here := installation(db.Flags())
		backup := filepath.Join(t.TempDir(), "sluice.backup")
		f := newClusterFixture(t, here, 1)
		f.serve(0, here)
		stop := f.load(0)
		f.awaitAnswers(30)
		here.run(t, "backup", "--skip-verify", backup)
		stop()
		elsewhere := installation(storetest.SQLite(t).Flags())
		elsewhere.run(t, "restore", backup) // which verifies: tables from different moments would differ from the log
		if log := elsewhere.run(t, "audit", "export", "--type", "action.granted"); log == "" {
			t.Error("the backup lacks the load")
		}
	})
}

func TestVerifyNamesAnEditAndRebuildMendsARow(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		here := installation(db.Flags())
		st := db.Open(t)
		edit := func(statement string) {
			t.Helper()
			run := func(tx *store.Tx) error { return tx.Exec(statement) }
			noError(t, st.Do(t.Context(), store.Command{Stream: "default", Run: run}))
		}
		here.run(t, "user", "add", "vera", "--role", "viewer")

		edit(`UPDATE memberships SET roles = '["admin"]'`)
		here.refuses(t, `table memberships: row [default vera] has roles = ["admin"], and the log gives ["viewer"]`, "verify")
		here.run(t, "rebuild")
		here.run(t, "verify")

		edit(`UPDATE events SET data = replace(data, 'viewer', 'admin')`)
		for _, verb := range []string{"verify", "rebuild"} {
			here.refuses(t, "event 2 of stream _accounts (person.roles_set) does not match its hash", verb)
		}
		if members := here.run(t, "user", "list"); strings.Contains(members, "admin") {
			t.Errorf("the edited event reached the tables:\n%s", members)
		}
	})
}
