package queue_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/quotedprintable"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/checkpoint"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// checkpointFixture is a project with a key, in which dana has approved three reviews.
type checkpointFixture struct {
	*queuetest.World
	dana, agent policy.Actor
	key         checkpoint.Key
	public      checkpoint.PublicKeys
}

func newCheckpointFixture(w *queuetest.World) checkpointFixture {
	private, public, err := checkpoint.GenerateKey()
	w.OK(err)
	f := checkpointFixture{
		World:  w,
		dana:   w.Person("dana", policy.Admin),
		agent:  w.Agent("payer"),
		key:    must(checkpoint.ParseKey([]byte(private))),
		public: must(checkpoint.ParsePublicKeys([]byte(public))),
	}
	for i := range 3 {
		f.approve(fmt.Sprint("<b>Refund</b> ✓ ", i))
	}
	return f
}

func (f checkpointFixture) approve(title string) {
	key := fmt.Sprint(len(f.Events("")))
	f.Decide(f.dana, f.Submit(f.agent, review.Request{Key: key, Title: title}).ID, review.Approve)
}

func (f checkpointFixture) sign() []checkpoint.Checkpoint {
	return must(checkpoint.Open(must(f.Checkpoint(f.T.Context(), f.Local(), f.key)), f.public))
}

// export returns the lines of an export, each with its line break.
func (f checkpointFixture) export(export queue.Export) []string {
	export.Format = queue.JSONLines
	var out bytes.Buffer
	f.OK(must(f.ExportLog(f.T.Context(), f.Local(), export))(&out))
	return slices.Collect(strings.Lines(out.String()))
}

func checkExport(lines []string, checkpoints []checkpoint.Checkpoint) (queue.CheckedExport, error) {
	return queue.ExportCheck{Checkpoints: checkpoints}.Run(strings.NewReader(strings.Join(lines, "")))
}

// rewrite does what somebody who can write to the database could: it replaces the log, gives every event a hash that
// fits, and rebuilds the tables. It follows the manual, and shares no code with the store.
func (f checkpointFixture) rewrite(events []store.Event) {
	replace := func(tx *store.Tx) error {
		if err := tx.Exec("DELETE FROM events WHERE stream = ?", f.Project); err != nil {
			return err
		}
		var previous []byte
		for _, e := range events {
			message := must(binary.Append(nil, binary.BigEndian, []int64{e.Seq, e.Time.UnixMicro(), int64(e.Version)}))
			for _, field := range []string{string(previous), e.Stream, e.Type, e.Actor, e.Subject, string(e.Data)} {
				message = append(binary.BigEndian.AppendUint64(message, uint64(len(field))), field...)
			}
			sum := sha256.Sum256(message)
			previous = sum[:]
			err := tx.Exec("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
				e.Stream, e.Seq, e.Time, e.Type, e.Version, e.Actor, e.Subject, string(e.Data), previous)
			if err != nil {
				return err
			}
		}
		return nil
	}
	f.OK(f.Store.Do(f.T.Context(), store.Command{Stream: f.Project, Run: replace}))
	f.OK(f.Store.AcceptLostEvents(f.T.Context()))
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestALogThatOnlyGrewMatchesItsEarlierCheckpoints(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		f := newCheckpointFixture(w)
		earlier := f.sign()
		f.approve("later")
		erase(w, f.Events("review.opened")[0].Subject)
		f.OK(f.MatchCheckpoints(t.Context(), earlier))
		checked := must(checkExport(f.export(queue.Export{}), earlier))
		if checked.Project != f.Project || checked.Signed.Length != 6 || checked.Events != int64(len(f.Events(""))) {
			t.Errorf("got %+v", checked)
		}
		accounts := must(checkExport(f.export(queue.Export{Accounts: true}), earlier))
		if accounts.Signed.Length != accounts.Events {
			t.Errorf("the accounts log gives %+v", accounts)
		}
		_, err := checkExport(f.export(queue.Export{}), earlier[1:])
		wantError(t, err, "no checkpoint is of that log")
		_, err = f.Checkpoint(t.Context(), f.agent, f.key)
		f.Refused(err, "forbidden")
	})
}

func TestAnExportWithOneChangedDroppedOrReorderedLineFails(t *testing.T) {
	t.Parallel()
	f := newCheckpointFixture(queuetest.New(t, storetest.SQLite(t)))
	earlier := f.sign()
	lines := f.export(queue.Export{})
	mustFail := func(what string, altered []string) {
		t.Helper()
		if _, err := checkExport(altered, earlier); err == nil {
			t.Errorf("the export passes with %s", what)
		}
	}
	for i, line := range lines {
		mustFail(fmt.Sprint("no line ", i+1), slices.Delete(slices.Clone(lines), i, i+1))
		mustFail(fmt.Sprint("two of line ", i+1), slices.Insert(slices.Clone(lines), i, line))
		swapped := slices.Clone(lines)
		next := (i + 1) % len(lines)
		swapped[i], swapped[next] = swapped[next], swapped[i]
		mustFail(fmt.Sprint("another place for line ", i+1), swapped)
	}
	withLine := func(i int, line string) []string { return slices.Replace(slices.Clone(lines), i, i+1, line) }
	for _, i := range []int{0, len(lines) - 1} {
		for at := range len(lines[i]) {
			changed := []byte(lines[i])
			changed[at] ^= 1
			mustFail(string(changed), withLine(i, string(changed)))
		}
	}
	// No hash covers what these add, and a JSON reader would pass over it.
	for old, added := range map[string]string{
		`"actor":`:   `"actor":"person:omar","actor":`,
		`"version":`: `"approved_by":"omar","version":`,
		`:00Z"`:      `:00.0000001Z"`,
	} {
		mustFail(added, withLine(1, strings.Replace(lines[1], old, added, 1)))
	}
	mustFail("no lines", nil)
	mustFail("a filter", f.export(queue.Export{Search: store.Search{TypePrefix: "review.decided"}}))

	reworded := strings.Join(withLine(1, strings.Replace(lines[1], `"description":"`, `"description":"has `, 1)), "")
	check := queue.ExportCheck{Checkpoints: earlier}
	if _, err := check.Run(strings.NewReader(reworded)); !errors.Is(err, queue.ErrDescription) {
		t.Errorf("another description gives %v", err)
	}
	check.IgnoreDescriptions = true
	must(check.Run(strings.NewReader(strings.ReplaceAll(reworded, "\n", "\r\n"))))
}

func TestALogRewrittenAndRehashedFailsOnlyAgainstAnEarlierCheckpoint(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		f := newCheckpointFixture(w)
		earlier := f.sign()
		f.approve("later")
		events := f.Events("")
		forged := slices.Clone(events)
		forged[3].Actor = "person:omar"
		for want, log := range map[string][]store.Event{
			"was rewritten at or before event 6": forged,
			"ends at event 4, and had 6 events":  events[:4],
		} {
			f.rewrite(log)
			must(f.Store.Verify(t.Context(), nil))
			lines := f.export(queue.Export{})
			must(checkExport(lines, nil))

			wantError(t, f.MatchCheckpoints(t.Context(), earlier), want)
			wantError(t, f.MatchCheckpoints(t.Context(), append(f.sign(), earlier...)), want)
			_, err := checkExport(lines, earlier)
			wantError(t, err, want)
		}
	})
}

func TestAnExportOfEveryStoredDatabaseVerifies(t *testing.T) {
	t.Parallel()
	for _, stored := range storedDatabases() {
		f := checkpointFixture{World: openStored(t, stored)}
		for _, accounts := range []bool{false, true} {
			if _, err := checkExport(f.export(queue.Export{Accounts: accounts}), nil); err != nil {
				t.Errorf("%s: %v", stored, err)
			}
		}
	}
}

func TestCheckpointsAreSignedOnScheduleOnceByAnyNumberOfServers(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		f := newCheckpointFixture(w)
		wantSigned := func(want int) {
			t.Helper()
			if got := len(f.Events("checkpoint.signed")); got != want {
				t.Fatalf("%d checkpoints were signed, want %d", got, want)
			}
		}
		f.Advance(48 * time.Hour)
		wantSigned(0)
		replica := queuetest.New(t, w.Database)
		f.ScheduleCheckpoints(f.key, time.Hour)
		replica.ScheduleCheckpoints(f.key, time.Hour)
		sweep := func() {
			if err := f.Sweep(t.Context()); err != nil {
				t.Error(err)
			}
		}
		var sweeping sync.WaitGroup
		sweeping.Go(sweep)
		replica.Advance(0)
		sweeping.Wait()
		wantSigned(1)

		// An agent chooses the subject of this event, which must not put the next checkpoint off.
		f.Advance(59 * time.Minute)
		must(f.Reviews.SetInput(t.Context(), f.agent, review.Input{Name: checkpoint.Subject, Version: "1"}))
		wantSigned(1)
		f.Advance(time.Minute)
		wantSigned(2)

		f.Advance(1000 * time.Hour)
		wantSigned(3)
		f.Advance(-999 * time.Hour)
		f.Advance(time.Second)
		wantSigned(4)
	})
}

func TestACheckpointReachesEachChannelWhole(t *testing.T) {
	t.Parallel()
	f := newCheckpointFixture(queuetest.New(t, storetest.SQLite(t)))
	f.Policy(`notifications:
  routes:
    - {channels: [slack], events: ["*"], send: digest}
    - {channels: [quiet], events: [review.opened]}`)
	add := func(name string, kind outbound.Kind) *notifytest.Receiver {
		receiver := notifytest.NewReceiver(t)
		must(f.Notifications.Add(t.Context(), f.dana, name, receiver.As(kind)))
		return receiver
	}
	hook, slack := add("hook", outbound.Webhook), add("slack", outbound.Slack)
	pager, quiet := add("pager", outbound.PagerDuty), add("quiet", outbound.Webhook)
	mail := notifytest.NewMailServer(t, outbound.NoTLS)
	must(f.Notifications.Add(t.Context(), f.dana, "mail", mail.Destination))
	f.ScheduleCheckpoints(f.key, time.Hour)
	f.Advance(time.Second)
	f.OK(f.Notifications.Deliver(t.Context()))

	var signed checkpoint.Signed
	f.OK(json.Unmarshal(hook.Want(1)[0].Data, &signed))
	received := must(checkpoint.Open(signed.Text, f.public))
	f.OK(f.MatchCheckpoints(t.Context(), received))
	if len(received) != 2 || received[0].Length != int64(len(f.Events(""))-1) {
		t.Errorf("the webhook got %+v", received)
	}
	if body := slack.Want(1)[0].Body; !strings.Contains(body, string(must(json.Marshal(signed.Text)))) {
		t.Errorf("Slack got %s", body)
	}
	if len(mail.Inbox) != 1 {
		t.Fatalf("%d mails came", len(mail.Inbox))
	}
	_, encoded, _ := strings.Cut(strings.ReplaceAll((<-mail.Inbox).Data, "\r\n", "\n"), "\n\n")
	body := must(io.ReadAll(quotedprintable.NewReader(strings.NewReader(encoded))))
	if !bytes.Contains(body, []byte(signed.Text)) {
		t.Errorf("the mail says %s", body)
	}
	pager.Want(0)
	quiet.Want(0)
}
