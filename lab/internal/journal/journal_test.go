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
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	reopen := func() *journal.Journal {
		j, err := journal.Open(dir)
		must(err)
		return j
	}
	j := reopen()
	if _, err := journal.Open(dir); !errors.Is(err, journal.ErrBusy) {
		t.Errorf("a second opening gave %v", err)
	}
	change := journal.Change{Name: "fault", Kind: journal.Fault, Toxic: "mine"}
	must(j.Prepare(journal.Change{Name: "never made"}))
	must(j.Prepare(change))
	must(j.Record("fault", report.MutationAttempted))
	must(j.Close())
	path := filepath.Join(dir, "journal.jsonl")
	whole, err := os.ReadFile(path)
	must(err)
	must(os.WriteFile(path, append(whole, `{"change":"fault","step":"restor`...), 0o600))
	j = reopen()
	if got := j.Outstanding(); len(got) != 1 || got[0] != change {
		t.Errorf("outstanding: %+v", got)
	}
	must(j.Record("fault", report.Restored))
	must(j.Close())
	j = reopen()
	defer j.Close()
	if got := j.Outstanding(); len(got) > 0 {
		t.Errorf("still outstanding: %+v", got)
	}
}
