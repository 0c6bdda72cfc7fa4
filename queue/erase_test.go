package queue_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func upload(w *queuetest.World, agent policy.Actor, content string) review.Evidence {
	w.T.Helper()
	file, _, err := w.Reviews.StoreFile(w.T.Context(), agent, "", []byte(content))
	w.OK(err)
	return review.NewEvidence("", review.Upload, file.ID)
}

func erase(w *queuetest.World, id string) review.Detail {
	w.T.Helper()
	erased, err := w.Erase(w.T.Context(), w.Local(), id, "asked to")
	w.OK(err)
	return erased
}

// holds reports whether any body, or with SQLite any byte of the data folder, has the text.
func holds(w *queuetest.World, text string) bool {
	w.T.Helper()
	stored, err := store.All(w.Read(), store.Column[[]byte], "SELECT data FROM bodies")
	w.OK(err)
	if dir := w.Database.Options.Dir; dir != "" {
		for _, name := range []string{"sluice.db", "sluice.db-wal"} {
			content, err := os.ReadFile(filepath.Join(dir, name))
			w.OK(err)
			stored = append(stored, content)
		}
	}
	return bytes.Contains(bytes.Join(stored, nil), []byte(text))
}

func TestErasingTakesEveryCopyAndLeavesTheResult(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		dana, agent := w.Person("dana", policy.Admin), w.Agent("payer")
		own, shared := upload(w, agent, "SECRET scan"), upload(w, agent, "the shared logo")
		asked := w.Submit(agent, review.Request{
			Key: "k", Summary: "SECRET summary", Editable: true, Metadata: []byte(`"SECRET metadata"`),
			Evidence: []review.Evidence{own, shared, own},
			Action:   &review.Action{Name: "mail.send", Args: []byte(`{"to":"SECRET asked"}`)},
		})
		other := w.Submit(agent, review.Request{Key: "other", Evidence: []review.Evidence{shared}})
		edited := review.Action{Name: "mail.send", Args: []byte(`{"to":"SECRET edited"}`)}
		ballot := review.Ballot{Choice: review.Approve, Revision: 1, Args: edited.Args}
		_, err := w.Reviews.Decide(t.Context(), dana, asked.ID, ballot)
		w.OK(err)
		call := gate.Request{Key: "send", Action: edited, ReviewID: asked.ID}
		grant, err := w.Gate.Begin(t.Context(), agent, call)
		w.OK(err)

		_, err = w.Erase(t.Context(), dana, asked.ID, "too soon")
		w.Refused(err, "still_needed")
		sent := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Succeeded, Result: []byte(`"sent"`)}
		_, err = w.Gate.Report(t.Context(), agent, grant.ActionID, sent)
		w.OK(err)
		if !holds(w, "SECRET") {
			t.Fatal("the test cannot see the content")
		}
		if erased := erase(w, asked.ID); !erased.Erased || erased.State != review.Approved || holds(w, "SECRET") {
			t.Errorf("erased %t, %s, and the bytes are left: %t", erased.Erased, erased.State, holds(w, "SECRET"))
		}
		erase(w, asked.ID)
		if len(w.Events("review.erased")) != 1 {
			t.Error("a repeat was recorded")
		}
		again, err := w.Gate.Begin(t.Context(), agent, call)
		if err != nil || again.Proceed || string(again.Result()) != `"sent"` {
			t.Errorf("a retry gets %+v, %v", again, err)
		}

		_, _, err = w.Reviews.ReadFile(t.Context(), dana, own.Text())
		w.Refused(err, "not_found")
		_, _, err = w.Reviews.ReadFile(t.Context(), dana, shared.Text())
		w.OK(err)
		erase(w, other.ID)
		if holds(w, "the shared logo") {
			t.Error("a file outlived the last review that named it")
		}
		w.Submit(agent, review.Request{Key: "anew", Evidence: []review.Evidence{upload(w, agent, "the shared logo")}})
	})
}

func TestNothingErasedCanBeApprovedOrUsed(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		dana, agent := w.Person("dana", policy.Admin), w.Agent("payer")
		action := payment("k").Action
		pending := w.Submit(agent, review.Request{Key: "pending"})
		unused := w.Decide(dana, w.Submit(agent, review.Request{Key: "unused", Action: &action}).ID, review.Approve)
		for _, id := range []string{pending.ID, unused.ID} {
			if erased := erase(w, id); erased.State != review.Cancelled {
				t.Errorf("%s is %s", erased.Key, erased.State)
			}
			_, err := w.Reviews.Decide(t.Context(), dana, id, review.Ballot{Choice: review.Approve, Revision: 1})
			if err == nil && w.Review(id).State != review.Cancelled {
				t.Error("it was approved blind")
			}
			_, err = w.Reviews.Reopen(t.Context(), dana, id, review.Reopening{})
			w.Refused(err, "erased")
		}
		_, err := w.Gate.Begin(t.Context(), agent, gate.Request{Key: "k", Action: action, ReviewID: unused.ID})
		w.Refused(err, "approval_required")

		grant, err := w.Gate.Begin(t.Context(), agent, payment("lost"))
		w.OK(err)
		unknown := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Unknown}
		lost, err := w.Gate.Report(t.Context(), agent, grant.ActionID, unknown)
		w.OK(err)
		_, err = w.Erase(t.Context(), dana, lost.OutcomeReviewID, "too soon")
		w.Refused(err, "still_needed")
		_, err = w.Erase(t.Context(), dana, pending.ID, " ")
		w.Refused(err, "invalid")
		_, err = w.Erase(t.Context(), w.AddProject("other").Local(), pending.ID, "not ours")
		w.Refused(err, "not_found")
	})
}

// SQLite moves rows between pages as their neighbours go, which could leave copies behind.
func TestErasedBytesLeaveTheFileWhateverTheirSizeAndOrder(t *testing.T) {
	testenv.Slow(t, "it tries many sizes and orders")
	t.Parallel()
	const reviews = 120
	w := queuetest.New(t, storetest.SQLite(t))
	random := rand.New(rand.NewPCG(1, 2))
	agent := w.Agent("payer")
	ids := make([]string, reviews)
	marker := func(i int) string { return fmt.Sprintf("(marker %d)", i) }
	for i := range ids {
		summary := strings.Repeat(marker(i), 1+random.IntN(1<<random.IntN(11)))
		ids[i] = w.Submit(agent, review.Request{Key: fmt.Sprint(i), Summary: summary}).ID
	}
	for _, i := range random.Perm(reviews) {
		erase(w, ids[i])
		if holds(w, marker(i)) {
			t.Errorf("%s is still in the file", marker(i))
		}
	}
}

func TestErasingSaysSoWhileAReaderHoldsACopy(t *testing.T) {
	testenv.Slow(t, "it waits for a reader")
	t.Parallel()
	w := queuetest.New(t, storetest.SQLite(t))
	asked := w.Submit(w.Agent("payer"), review.Request{Key: "k", Summary: "SECRET"})
	w.OK(w.Store.Snapshot(t.Context(), func(r store.Reader) error {
		_, readErr := store.CountEvents(r)
		_, err := w.Erase(t.Context(), w.Local(), asked.ID, "asked to")
		w.Refused(err, "purge_pending")
		return readErr
	}))
	erase(w, asked.ID)
	if holds(w, "SECRET") {
		t.Error("the repeat did not finish the job")
	}
}

func TestRestoreErasesAgain(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		asked := w.Submit(w.Agent("payer"), review.Request{Key: "k", Summary: "SECRET"})
		file := backUp(w)
		erase(w, asked.ID)
		if done := restore(w, file); len(done.Repeated) != 1 || holds(w, "SECRET") {
			t.Errorf("the content came back; the restore repeated %q", done.Repeated)
		}
	})
}

func TestTwoErasuresAtOnceTakeTheUploadThatOnlyTheyShare(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent := w.Agent("worker")
		shared := []review.Evidence{upload(w, agent, "a shared secret")}
		var erasures []func()
		for _, key := range []string{"first", "second"} {
			id := w.Submit(agent, review.Request{Key: key, Evidence: shared}).ID
			erasures = append(erasures, func() {
				if _, err := w.Erase(t.Context(), w.Local(), id, "asked to"); err != nil {
					t.Error(err)
				}
			})
		}
		storetest.InOneBatch(w.Store, erasures...)
		if holds(w, "a shared secret") {
			t.Error("each erasure left the upload to the other")
		}
	})
}
