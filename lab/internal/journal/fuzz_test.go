package journal

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/sluice-console/sluice/queue/report"
)

// A damaged journal is refused and left as it is. Any other loses only a torn last line, and can be carried on.
func FuzzOpen(f *testing.F) {
	const begun = `{"change":"fault","step":"prepared","undo":{"name":"fault","kind":"fault","steps":true}}` + "\n" +
		`{"change":"fault","step":"mutation_attempted"}` + "\n"
	for _, seed := range []string{
		"",
		begun,
		begun + `{"change":"fault","st`,
		begun + "\x00\x00\n",
		begun + `{"change":"fault","step":"restored"}` + "\n",
		"null\n",
		`{"change":"fault","step":"restorec"}` + "\n",
	} {
		f.Add([]byte(seed))
	}
	dir := f.TempDir()
	path := filepath.Join(dir, "journal.jsonl")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		j, err := Open(dir)
		kept, _ := os.ReadFile(path)
		if err != nil {
			if !bytes.Equal(kept, data) {
				t.Fatalf("a refused journal was changed to %q", kept)
			}
			return
		}
		entries, outstanding := j.Entries(), j.Outstanding()
		if err := errors.Join(j.Record("one more", report.Revalidated), j.Close()); err != nil {
			t.Fatal(err)
		}
		if len(entries) != bytes.Count(data, []byte("\n")) || !bytes.HasPrefix(data, kept) {
			t.Fatalf("%d entries were read, and %q kept", len(entries), kept)
		}
		for _, entry := range entries {
			if !slices.Contains(report.Steps(), entry.Step) {
				t.Fatalf("%+v was taken for a step", entry)
			}
		}
		j, err = Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer j.Close()
		if len(j.Entries()) != len(entries)+1 || !reflect.DeepEqual(j.Outstanding(), outstanding) {
			t.Fatalf("carried on, it holds %+v", j.Entries())
		}
	})
}
