//go:build unix

package journal

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// A child has a copy of every descriptor from the moment that it is forked until it runs its program.
// A duplicate stands in for that copy here.
func TestClosingReleasesALockThatAStartingChildShares(t *testing.T) {
	closeWhileShared := func(holder io.Closer, file *os.File) {
		t.Helper()
		duplicate, err := syscall.Dup(int(file.Fd()))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = syscall.Close(duplicate) })
		if err := holder.Close(); err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	for attempt := range 2 {
		j, err := Open(dir)
		if err != nil {
			t.Fatalf("opening %d of the journal: %v", attempt+1, err)
		}
		closeWhileShared(j, j.file)
		lease, err := TakeLease(filepath.Join(dir, "lease"))
		if err != nil {
			t.Fatalf("taking %d of the lease: %v", attempt+1, err)
		}
		closeWhileShared(lease, lease.file)
	}
}
