package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sluice-console/sluice/lab/internal/journal"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/dsse"
)

const checkpointFile = "checkpoint.json"

// DefaultState is where the lab keeps journals, leases, logs and its own key: sluice/lab under
// $XDG_STATE_HOME, or under ~/.local/state. Runners exclude each other only if they share it.
func DefaultState() (string, error) {
	if base := os.Getenv("XDG_STATE_HOME"); base != "" {
		return filepath.Join(base, "sluice", "lab"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("find a folder for the lab's journals: %w", err)
	}
	return filepath.Join(home, ".local", "state", "sluice", "lab"), nil
}

// checkpoint is what a recovery needs besides the journal. It may hold tokens that steps have saved.
type checkpoint struct {
	Plan      []byte            `json:"plan"`
	Dir       string            `json:"dir"`
	Out       string            `json:"out"`
	Rerun     []string          `json:"rerun,omitempty"`
	Variables map[string]string `json:"variables"`
	Report    *report.Report    `json:"report"`
}

func (x *experiment) createState() (err error) {
	if err := errors.Join(os.MkdirAll(x.path("scratch"), 0o700), os.MkdirAll(x.path("logs"), 0o700)); err != nil {
		return err
	}
	x.journal, err = journal.Open(x.path())
	if err != nil {
		return err
	}
	x.closers = append(x.closers, x.journal)
	return x.saveCheckpoint()
}

func (x *experiment) saveCheckpoint() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	o := x.options
	data, err := json.Marshal(checkpoint{
		Plan:      x.source,
		Dir:       o.Dir,
		Out:       o.Out,
		Rerun:     o.Rerun,
		Variables: x.variables.All(),
		Report:    x.report,
	})
	if err != nil {
		return err
	}
	return journal.WriteFile(x.path(checkpointFile), data)
}

// removeRecoveryState removes what only a recovery would need. The journal and the logs stay.
func (x *experiment) removeRecoveryState() error {
	return errors.Join(os.RemoveAll(x.path("scratch")), os.Remove(x.path(checkpointFile)))
}

// takeLease gets the sole use of the fixture tenant, unless an earlier experiment may have left a fault in it.
func (x *experiment) takeLease() error {
	if x.options.OwnFixture {
		return nil
	}
	tenant := x.plan.BlastRadius.FixtureTenant
	dir := filepath.Join(x.options.State, "leases")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lease, err := journal.TakeLease(filepath.Join(dir, tenant+"-"+hexDigest(x.plan.Environment)[:12]))
	if err != nil {
		return fmt.Errorf("the fixture tenant %s in %s: %w", tenant, x.plan.Environment, err)
	}
	x.closers = append(x.closers, lease)
	if lease.Previous != "" && !isUndone(filepath.Join(x.options.State, "experiments", lease.Previous)) {
		return fmt.Errorf("an earlier experiment may have left a fault in the fixture tenant %s; "+
			"run: sluice lab recover %s", tenant, lease.Previous)
	}
	return lease.Sign(x.id)
}

func isUndone(dir string) bool {
	earlier, err := journal.Open(dir)
	if err != nil {
		return errors.Is(err, os.ErrNotExist)
	}
	defer earlier.Close()
	return len(earlier.Outstanding()) == 0
}

// loadKey falls back on the lab's own key, and makes that if it is new.
func (x *experiment) loadKey() error {
	if x.options.Key != nil {
		return nil
	}
	path := filepath.Join(x.options.State, "signing.key")
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		if err := createKey(path, path+"."+x.id); err != nil {
			return err
		}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	key, err := dsse.ParsePrivateKey(data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	x.options.Key = &key
	return nil
}

// createKey links a finished file into place, so that runners that start together agree on one key.
func createKey(path, draft string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := journal.WriteFile(draft, dsse.GenerateKey().PEM()); err != nil {
		return err
	}
	err := os.Link(draft, path)
	if errors.Is(err, os.ErrExist) {
		err = nil
	}
	return errors.Join(err, os.Remove(draft))
}
