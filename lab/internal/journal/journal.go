// Package journal keeps the lab's record of what it has changed, on disk before each change,
// with all that another process needs to undo it.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/lab/internal/proc"
	"github.com/sluice-console/sluice/queue/report"
)

// ErrBusy reports that a living process holds the journal or the lease.
var ErrBusy = errors.New("held by a runner that is still working")

// Kind is what a change touched.
type Kind string

// The kinds of change.
const (
	Worker  Kind = "worker"
	Fault   Kind = "fault"
	Fixture Kind = "fixture"
	Service Kind = "service"
	Proxy   Kind = "proxy"
)

// Change is one thing that the lab does, and how to undo it. With no means of undoing,
// it lives inside the runner and ends with it.
type Change struct {
	Name      string         `json:"name"`
	Kind      Kind           `json:"kind"`
	Run       string         `json:"run,omitzero"`
	Service   string         `json:"service,omitzero"`
	Steps     bool           `json:"steps,omitzero"` // the plan's restore or teardown steps undo it
	Process   *proc.Identity `json:"process,omitzero"`
	Memory    uint64         `json:"memory,omitzero"` // the limit to give back to Process, which is otherwise stopped
	Toxiproxy string         `json:"toxiproxy,omitzero"`
	Proxy     string         `json:"proxy,omitzero"`
	Toxic     string         `json:"toxic,omitzero"` // the toxic to remove from Proxy, which is otherwise deleted
}

type line struct {
	report.JournalEntry
	Undo *Change `json:"undo,omitzero"`
}

// Journal is one experiment's journal, locked against other processes. It is safe for concurrent use.
type Journal struct {
	mu    sync.Mutex
	file  *os.File
	lines []line
}

// Open locks the journal in a folder and reads it, making it if it is new.
func Open(dir string) (*Journal, error) {
	file, err := openLocked(filepath.Join(dir, "journal.jsonl"))
	if err != nil {
		return nil, err
	}
	j := &Journal{file: file}
	if err := errors.Join(j.load(), syncDir(dir), syncDir(filepath.Dir(dir))); err != nil {
		return nil, errors.Join(err, closeLocked(file))
	}
	return j, nil
}

func (j *Journal) load() error {
	data, err := io.ReadAll(j.file)
	if err != nil {
		return err
	}
	// A line that a crash cut short was never synced, so nothing was done on the strength of it.
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for text := range bytes.Lines(data) {
		l, err := parseLine(text)
		if err != nil {
			return fmt.Errorf("line %d of %s is damaged: %w", len(j.lines)+1, j.file.Name(), err)
		}
		j.lines = append(j.lines, l)
	}
	return j.file.Truncate(int64(len(data)))
}

func parseLine(text []byte) (line, error) {
	var l line
	if err := json.Unmarshal(text, &l); err != nil {
		return line{}, err
	}
	return l, check.OneOf("step", l.Step, report.Steps()...)
}

// Prepare records a change that is about to be made.
func (j *Journal) Prepare(c Change) error {
	return j.write(line{report.JournalEntry{Change: c.Name, Step: report.Prepared}, &c})
}

// Record notes a step in a change, and returns once it is on disk.
func (j *Journal) Record(change string, step report.Step) error {
	return j.write(line{JournalEntry: report.JournalEntry{Change: change, Step: step}})
}

func (j *Journal) write(l line) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	l.At = time.Now().UTC()
	j.lines = append(j.lines, l) // even if the disk fails, this process still knows what to undo
	if err := json.NewEncoder(j.file).Encode(l); err != nil {
		return fmt.Errorf("write the rollback journal: %w", err)
	}
	return j.file.Sync()
}

// Entries is the journal as evidence, without the means of undoing.
func (j *Journal) Entries() []report.JournalEntry {
	j.mu.Lock()
	defer j.mu.Unlock()
	entries := make([]report.JournalEntry, len(j.lines))
	for i, l := range j.lines {
		entries[i] = l.JournalEntry
	}
	return entries
}

// Changes lists every change that was prepared, the latest first.
func (j *Journal) Changes() []Change {
	j.mu.Lock()
	defer j.mu.Unlock()
	var changes []Change
	for _, l := range slices.Backward(j.lines) {
		if l.Undo != nil {
			changes = append(changes, *l.Undo)
		}
	}
	return changes
}

// Outstanding lists the changes that were attempted and are not undone, the latest first.
func (j *Journal) Outstanding() []Change {
	open := report.Unrestored(j.Entries())
	return slices.DeleteFunc(j.Changes(), func(c Change) bool { return !slices.Contains(open, c.Name) })
}

// Close releases the journal.
func (j *Journal) Close() error { return closeLocked(j.file) }
