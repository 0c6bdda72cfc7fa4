package queue_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func backUp(w *queuetest.World) string {
	w.T.Helper()
	file := filepath.Join(w.T.TempDir(), "a backup #1?.db")
	_, err := w.Store.Backup(w.T.Context(), file, true)
	w.OK(err)
	return file
}

func restore(w *queuetest.World, file string) queue.Restoration {
	w.T.Helper()
	done, err := queue.Restore{File: file, Target: w.Database.Options}.Run(w.T.Context())
	w.OK(err)
	return done
}

func payment(key string) gate.Request {
	return gate.Request{Key: key, Action: review.Action{Name: "invoice.pay", Args: []byte(`{"invoice":"` + key + `"}`)}}
}

func position(w *queuetest.World) store.Position {
	w.T.Helper()
	at, err := store.PositionOf(w.Read())
	w.OK(err)
	return at
}

func TestRestoreHaltsLapsesAndDoubtsInEitherDatabase(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		dana, agent := w.Person("dana", policy.Admin), w.Agent("payer")
		w.AddProject("other")
		action := payment("approved").Action
		approved := w.Decide(dana, w.Submit(agent, review.Request{Key: "approved", Action: &action}).ID, review.Approve)
		pending := w.Submit(agent, review.Request{Key: "pending", Summary: "Ünïcode ✓"})
		running, err := w.Gate.Begin(t.Context(), agent, payment("running"))
		w.OK(err)
		file := backUp(w)

		for _, db := range []storetest.Database{storetest.SQLite(t), storetest.Postgres(t)} {
			w := queuetest.New(t, db)
			done := restore(w, file)
			if p := done.Projects; len(p) != 2 || p[0].ApprovalsLapsed != 1 || p[0].UnknownOutcomes != 1 {
				t.Fatalf("the restore did %+v", p)
			}
			if got := w.Review(pending.ID); got.State != review.Pending || got.Content.Summary != "Ünïcode ✓" {
				t.Errorf("the pending review is %+v", got)
			}
			for _, project := range []string{"default", "other"} {
				_, err = w.Gate.Begin(t.Context(), policy.LocalActor(project), payment("new"))
				w.Refused(err, "halted")
			}

			halts, err := gate.HaltsOn(w.Read(), w.Project, gate.Target{})
			w.OK(err)
			_, err = w.Gate.Lift(t.Context(), dana, halts[0].ID)
			w.OK(err)
			_, err = w.Gate.Begin(t.Context(), agent, gate.Request{Key: "approved", Action: action, ReviewID: approved.ID})
			w.Refused(err, "approval_expired")
			again := payment("running")
			_, err = w.Gate.Begin(t.Context(), agent, again)
			w.Refused(err, "outcome_unknown")
			again.AttemptID = running.AttemptID
			_, err = w.Gate.Begin(t.Context(), agent, again)
			w.Refused(err, "attempt_closed")
		}
	})
}

func TestRestoreNamesWhatItForgetsAndKeepsWhatItReplaces(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent := w.Agent("payer")
		_, err := w.Gate.Begin(t.Context(), agent, payment("before"))
		w.OK(err)
		file := backUp(w)
		_, err = w.Gate.Begin(t.Context(), agent, payment("after"))
		w.OK(err)

		kept := filepath.Join(t.TempDir(), "replaced")
		done, err := queue.Restore{File: file, Target: w.Database.Options, KeepReplaced: kept}.Run(t.Context())
		w.OK(err)
		if forgotten := done.Projects[0].Forgotten; len(forgotten) != 1 || forgotten[0].Key != "after" {
			t.Errorf("it forgot %+v, want the one action after the backup", forgotten)
		}
		if _, found, _ := gate.FindByKey(w.Read(), w.Project, "after"); found {
			t.Error("the later action is still there")
		}
		restore(w, kept)
		if _, found, _ := gate.FindByKey(w.Read(), w.Project, "after"); !found {
			t.Error("restoring the replaced data did not bring the later action back")
		}
	})
}

func TestRestoreGivesBackNoAccess(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		ctx := t.Context()
		local := w.Local()
		dana := account.NewMember{Name: "dana", Roles: []policy.Role{policy.Admin}, Password: "the first password"}
		_, err := w.Accounts.AddMember(ctx, local, dana)
		w.OK(err)
		for _, name := range []string{"left", "disabled", "demoted"} {
			w.Person(name, policy.Admin)
		}
		w.Person("promoted", policy.Approver)
		leaked := w.Token(account.NewToken{Name: "leaked", Role: policy.Agent})
		kept := w.Token(account.NewToken{Name: "kept", Role: policy.Agent})
		session, err := w.Accounts.SignIn(ctx, "dana", "the first password", "")
		w.OK(err)
		file := backUp(w)

		w.OK(w.Accounts.RevokeToken(ctx, local, "leaked"))
		w.OK(w.Accounts.RemoveMember(ctx, local, "left"))
		w.OK(w.Accounts.SetDisabled(ctx, local, "disabled", true))
		w.OK(w.Accounts.SetRoles(ctx, local, "demoted", []policy.Role{policy.Operator}))
		w.OK(w.Accounts.SetRoles(ctx, local, "promoted", []policy.Role{policy.Admin}))
		_, err = w.Accounts.ChangePassword(ctx, policy.Actor{Name: "dana"}, "the first password", "the second password", "")
		w.OK(err)

		for range 2 { // the second time, over data that was itself restored
			restore(w, file)
			members, err := account.MembersOf(w.Read(), w.Project)
			w.OK(err)
			var got []string
			for _, m := range members {
				got = append(got, m.Name+" "+policy.JoinRoles(m.Roles)+" "+m.Status())
			}
			const want = "dana admin active; demoted operator invited; disabled admin disabled; promoted approver invited"
			if strings.Join(got, "; ") != want {
				t.Errorf("the members are %q, want %q", got, want)
			}
			_, err = w.Accounts.Authenticate(ctx, leaked)
			w.Refused(err, "unauthenticated")
			_, err = w.Accounts.Authenticate(ctx, kept)
			w.OK(err)
		}
		_, err = w.Accounts.SignIn(ctx, "dana", "the second password", "")
		w.OK(err)

		elsewhere := queuetest.New(t, storetest.SQLite(t))
		restore(elsewhere, file)
		_, err = elsewhere.Accounts.Session(ctx, session)
		w.Refused(err, "unauthenticated")
	})
}

func TestRestoreTrustsNoRevokedKeyAgain(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		ctx := t.Context()
		other := w.AddProject("other")
		keys := map[string]dsse.PrivateKey{
			"kept":   dsse.GenerateKey(),
			"leaked": dsse.GenerateKey(),
			"later":  dsse.GenerateKey(),
		}
		register := func(w *queuetest.World, name string) error {
			key := experiment.NewKey{Name: name, PublicKey: keys[name].Public().String()}
			_, _, err := w.Experiments.RegisterKey(ctx, w.Local(), key)
			return err
		}
		w.OK(errors.Join(register(w, "kept"), register(w, "leaked"), register(other, "leaked")))
		file := backUp(w)
		w.OK(register(w, "later"))
		must(w.Experiments.RevokeKey(ctx, w.Local(), "leaked", "it was in a log"))
		must(w.Experiments.RevokeKey(ctx, w.Local(), "later", ""))

		for range 2 { // the second time, over data that was itself restored
			const want = "revoked the signing key later of project default; revoked the signing key leaked of project default"
			if got := strings.Join(restore(w, file).Repeated, "; "); got != want {
				t.Errorf("the restore repeated %q, want %q", got, want)
			}
			w.Refused(register(w, "leaked"), "key_revoked")
			w.Refused(register(w, "later"), "key_revoked")
			here, there := must(w.Experiments.Keys(ctx, w.Local())), must(w.Experiments.Keys(ctx, other.Local()))
			if !here[0].Active() || here[0].Name != "kept" || here[2].Revoked.Note != "it was in a log" || !there[0].Active() {
				t.Errorf("the keys are %+v, and in the other project %+v", here, there)
			}
		}
		if done := restore(w, backUp(w)); len(done.Repeated) > 0 {
			t.Errorf("with nothing revoked since the backup, the restore repeated %q", done.Repeated)
		}
	})
}

func TestRestoreRepeatsTheRevocationsOfKeysThatSharedAName(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		keys := []dsse.PublicKey{dsse.GenerateKey().Public(), dsse.GenerateKey().Public(), dsse.GenerateKey().Public()}
		// In this order, a key's successor is listed before it.
		slices.SortFunc(keys, func(a, b dsse.PublicKey) int { return strings.Compare(b.ID(), a.ID()) })
		register := func(key dsse.PublicKey) error {
			request := experiment.NewKey{Name: "ci", PublicKey: key.String()}
			_, _, err := w.Experiments.RegisterKey(t.Context(), w.Local(), request)
			return err
		}
		revoke := func() { must(w.Experiments.RevokeKey(t.Context(), w.Local(), "ci", "")) }
		w.OK(register(keys[0]))
		first := backUp(w)
		revoke()
		w.OK(register(keys[1]))
		revoke()
		if done := restore(w, first); len(done.Repeated) != 2 {
			t.Errorf("after a rotation, the restore repeated %q", done.Repeated)
		}
		w.Refused(register(keys[0]), "key_revoked")
		w.Refused(register(keys[1]), "key_revoked")

		elsewhere := queuetest.New(t, storetest.SQLite(t))
		third := experiment.NewKey{Name: "ci", PublicKey: keys[2].String()}
		_, _, err := elsewhere.Experiments.RegisterKey(t.Context(), elsewhere.Local(), third)
		w.OK(err)
		restore(w, backUp(elsewhere))
		w.Refused(register(keys[0]), "key_revoked")
		now := must(w.Experiments.Keys(t.Context(), w.Local()))
		if len(now) != 3 || now[0].ID != keys[2].ID() || !now[0].Active() {
			t.Errorf("from another history, the keys are %+v", now)
		}
	})
}

func TestRestoreOfABadFileChangesNothing(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Submit(w.Agent("payer"), review.Request{Key: "k", Title: "Pay the printer", Summary: "A summary to find"})
		good, err := os.ReadFile(backUp(w))
		w.OK(err)
		before := position(w)
		for name, content := range map[string][]byte{
			"empty":           {},
			"text":            []byte("PGDMP, or anything else"),
			"cut short":       good[:len(good)/2],
			"an edited event": bytes.ReplaceAll(good, []byte("Pay the printer"), []byte("Pay the painter")),
			"an edited body":  bytes.ReplaceAll(good, []byte("to find"), []byte("to lose")),
			"an edited token": bytes.ReplaceAll(good, []byte("sha256:"), []byte("sha257:")),
		} {
			file := filepath.Join(t.TempDir(), "backup")
			w.OK(os.WriteFile(file, content, 0o600))
			_, err := (queue.Restore{File: file, Target: w.Database.Options}).Run(t.Context())
			if err == nil || !strings.Contains(err.Error(), file) {
				t.Errorf("%s: got %v, want an error that names the file", name, err)
			}
		}
		w.OK(store.RequireAt(w.Read(), before))
	})
}

func TestRestoreRefusesBesideAServer(t *testing.T) {
	testenv.Slow(t, "it waits for a lock")
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Agent("payer")
		file := backUp(w)
		running, stop := context.WithCancel(t.Context())
		var servers sync.WaitGroup
		servers.Go(func() { w.Run(running) })
		testenv.Eventually(t, "the server's mark", func() bool {
			return problem.Code(w.Store.RequireNoServer(t.Context())) == "server_running"
		})
		_, err := queue.Restore{File: file, Target: w.Database.Options}.Run(t.Context())
		stop()
		servers.Wait()
		w.Refused(err, "server_running")
		restore(w, file)
	})
}

func TestRestoreSetsABrokenFileAside(t *testing.T) {
	t.Parallel()
	w := queuetest.New(t, storetest.SQLite(t))
	asked := w.Submit(w.Agent("payer"), review.Request{Key: "k"})
	target := storetest.SQLite(t)
	wreck := bytes.Repeat([]byte("not a database "), 1000)
	w.OK(os.WriteFile(filepath.Join(target.Options.Dir, "sluice.db"), wreck, 0o600))

	done, err := queue.Restore{File: backUp(w), Target: target.Options}.Run(t.Context())
	w.OK(err)
	queuetest.New(t, target).Review(asked.ID)
	if kept, err := os.ReadFile(filepath.Join(done.Replaced, "sluice.db")); !bytes.Equal(kept, wreck) {
		t.Errorf("the broken file was not kept: %v", err)
	}
}

func TestBackupReplacesOnlyABackupAndOnlyWithAGoodOne(t *testing.T) {
	t.Parallel()
	db := storetest.SQLite(t)
	w := &queuetest.World{Queue: queue.New(db.Open(t), ""), T: t, Project: account.DefaultProject}
	w.Submit(w.Agent("payer"), review.Request{Key: "k"})
	file := backUp(w)
	_, err := w.Store.Backup(t.Context(), file, true)
	w.OK(err)
	good, err := os.ReadFile(file)
	w.OK(err)

	_, err = w.Store.Backup(t.Context(), filepath.Join(db.Options.Dir, "sluice.db"), true)
	w.Refused(err, "name_taken")
	w.OK(w.Store.Do(t.Context(), store.Command{Stream: w.Project, Run: func(tx *store.Tx) error {
		return tx.Exec("UPDATE reviews SET state = 'approved'")
	}}))
	_, err = w.Store.Backup(t.Context(), file, true)
	if err == nil {
		t.Error("a backup of damaged data passed")
	}
	left, _ := os.ReadDir(filepath.Dir(file))
	if now, _ := os.ReadFile(file); !bytes.Equal(now, good) || len(left) != 1 {
		t.Errorf("the failed backup changed the earlier one, or left files: %v", left)
	}
}

func TestCopyIntoPostgresChangesNothingForAgents(t *testing.T) {
	t.Parallel()
	w, db := queuetest.New(t, storetest.SQLite(t)), storetest.Postgres(t)
	token := w.Token(account.NewToken{Name: "payer", Role: policy.Agent})
	agent, err := w.Accounts.Authenticate(t.Context(), token)
	w.OK(err)
	_, _, err = w.Reviews.StoreFile(t.Context(), agent, "zeros", make([]byte, 2<<20))
	w.OK(err)
	for i := range 300 { // more than one INSERT takes
		w.Submit(agent, review.Request{Key: strings.Repeat("k", i%100+1) + string(rune('a'+i/100))})
	}
	_, err = w.CopyTo(t.Context(), db.Options)
	w.OK(err)
	_, err = w.CopyTo(t.Context(), db.Options)
	w.Refused(err, "not_empty")

	copied := queuetest.New(t, db)
	w.OK(store.RequireAt(copied.Read(), position(w)))
	agent, err = copied.Accounts.Authenticate(t.Context(), token)
	w.OK(err)
	_, err = copied.Gate.Begin(t.Context(), agent, payment("next"))
	w.OK(err)
}

func TestRestoreLinksNoIdentityAgain(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		for _, name := range []string{"stays", "unlinked"} {
			_, err := w.Accounts.SignInByProvider(t.Context(), account.Identity{
				Issuer: "https://id.example.org", Subject: name, Name: name,
				Roles: map[string][]policy.Role{w.Project: {policy.Viewer}},
			})
			w.OK(err)
		}
		file := backUp(w)
		w.OK(w.Accounts.Unlink(t.Context(), "unlinked"))
		restore(w, file)
		if !must(account.HasIdentity(w.Read(), "stays")) || must(account.HasIdentity(w.Read(), "unlinked")) {
			t.Error("the links are not as they were before the restore")
		}
	})
}
