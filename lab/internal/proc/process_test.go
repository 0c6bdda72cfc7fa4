//go:build unix

package proc_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/lab/internal/proc"
)

func prepare(t *testing.T, script string) (p *proc.Process, hasRun func() bool) {
	t.Helper()
	dir := t.TempDir()
	p, err := proc.Prepare([]string{"sh", "-c", script}, os.Environ(), dir, filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := p.Stop(); err != nil { // it fails if any of the group is left
			t.Error(err)
		}
	})
	return p, func() bool {
		_, err := os.Stat(filepath.Join(dir, "ran"))
		return err == nil
	}
}

func TestAProcessThatIsNeverReleasedDoesNothing(t *testing.T) {
	p, hasRun := prepare(t, "touch ran")
	if err := p.Stop(); err != nil || hasRun() {
		t.Errorf("ran: %v, error: %v", hasRun(), err)
	}
}

func TestAReusedNumberIsLeftAlone(t *testing.T) {
	p, hasRun := prepare(t, "sleep 60 & touch ran; wait")
	if err := p.Release(); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the process and its child", hasRun)
	earlier := proc.Identity{PID: p.PID, Born: "long ago"}
	if killed, err := earlier.Kill(), earlier.Stop(); killed || err != nil || !p.Alive() {
		t.Errorf("killed %v, error %v, alive %v", killed, err, p.Alive())
	}
}
