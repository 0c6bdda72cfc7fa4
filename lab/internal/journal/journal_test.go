package journal_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice-console/sluice/lab/internal/journal"
	"github.com/sluice-console/sluice/queue/report"
)

func TestAJournalSurvivesALineCutShort(t *testing.T) {
	dir := t.TempDir()
	reopen := func() *journal.Journal {
		j, err := journal.Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		return j
	}
	j := reopen()
	if _, err := journal.Open(dir); !errors.Is(err, journal.ErrBusy) {
		t.Errorf("a second opening gave %v", err)
	}
	change := journal.Change{Name: "fault", Kind: journal.Fault, Toxic: "mine"}
	err := errors.Join(j.Prepare(journal.Change{Name: "never made"}), j.Prepare(change), j.Record("fault", report.MutationAttempted), j.Close())
	path := filepath.Join(dir, "journal.jsonl")
	whole, _ := os.ReadFile(path)
	if err := errors.Join(err, os.WriteFile(path, append(whole, `{"change":"fault","step":"restor`...), 0o600)); err != nil {
		t.Fatal(err)
	}
	j = reopen()
	if got := j.Outstanding(); len(got) != 1 || got[0] != change {
		t.Errorf("outstanding: %+v", got)
	}
	if err := errors.Join(j.Record("fault", report.Restored), j.Close()); err != nil {
		t.Fatal(err)
	}
	j = reopen()
	defer j.Close()
	if got := j.Outstanding(); len(got) > 0 {
		t.Errorf("still outstanding: %+v", got)
	}
}
