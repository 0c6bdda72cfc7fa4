package queue

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/sluice-console/sluice/queue/checkpoint"
	"github.com/sluice-console/sluice/store"
)

// longestExportLine is far above the largest event that a request can cause.
const longestExportLine = 512 << 20

// ErrDescription marks a line whose description is not how this version words its event.
var ErrDescription = errors.New("its description is not what its event says")

// ExportCheck checks an unfiltered JSON Lines export, with no database.
type ExportCheck struct {
	// Checkpoints may be empty. Otherwise some must be of the export's log, and those of other logs are ignored.
	Checkpoints []checkpoint.Checkpoint
	// IgnoreDescriptions is for an export by a version that worded events differently. No hash covers a description,
	// so it is checked by wording the event again.
	IgnoreDescriptions bool
}

// CheckedExport is what an export that passed was found to hold.
type CheckedExport struct {
	Project string
	Events  int64
	// Stubs counts the events that stand for private ones, and LastStub is the number of the last. A stub's hash
	// cannot be checked, so a checkpoint vouches only for the events between the last stub and itself.
	Stubs, LastStub int64
	// Signed is the checkpoint that reaches furthest. It is zero if none was given.
	Signed checkpoint.Checkpoint
}

// Run reads the whole export, a line at a time, and fails at the first that is not what Sluice wrote.
func (c ExportCheck) Run(export io.Reader) (CheckedExport, error) {
	reader := exportReader{ExportCheck: c, schema: New(store.Detached(), "").Store.Schema()}
	lines := bufio.NewScanner(export)
	lines.Buffer(nil, longestExportLine)
	for number := 1; lines.Scan(); number++ {
		if err := reader.add(lines.Bytes()); err != nil {
			return CheckedExport{}, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return CheckedExport{}, err
	}
	return reader.finish()
}

// exportReader is an ExportCheck that is under way.
type exportReader struct {
	ExportCheck
	schema  *store.Schema
	chain   store.Chain
	project string
	// byLength has the checkpoints of the export's log, once its first line has named that.
	byLength map[int64][]checkpoint.Checkpoint
	furthest checkpoint.Checkpoint

	stubs, lastStub int64
}

func (r *exportReader) add(line []byte) error {
	entry, err := parseExportLine(line)
	if err != nil {
		return err
	}
	if r.chain.Length() == 0 {
		r.start(entry.Stream)
	}
	if entry.Stream != r.project {
		return fmt.Errorf("it is from the log of %q, and the first line from that of %q", entry.Stream, r.project)
	}
	if want := r.chain.Length() + 1; entry.Seq != want {
		return fmt.Errorf("event %d stands where event %d belongs, so lines were dropped, moved or filtered out",
			entry.Seq, want)
	}
	if err := r.link(entry.Event); err != nil {
		return err
	}
	for _, c := range r.byLength[entry.Seq] {
		if err := c.CheckHash(entry.Hash); err != nil {
			return err
		}
	}
	if !r.IgnoreDescriptions && entry.Description != r.schema.Describe(entry.Event) {
		return ErrDescription
	}
	return nil
}

// link adds an event to the chain. No hash covers a stub, so it must hold nothing that a reader might believe.
func (r *exportReader) link(e store.Event) error {
	if !e.IsStub() {
		return r.chain.Add(e)
	}
	if !reflect.DeepEqual(e, e.Stub()) || len(e.Hash) != sha256.Size {
		return errors.New("it is marked as the stub of a private event, but Sluice writes no such stub")
	}
	r.chain.AddStub(e)
	r.stubs++
	r.lastStub = e.Seq
	return nil
}

func (r *exportReader) start(project string) {
	r.project = project
	r.byLength = map[int64][]checkpoint.Checkpoint{}
	for _, c := range r.Checkpoints {
		if c.Project != project {
			continue
		}
		r.byLength[c.Length] = append(r.byLength[c.Length], c)
		if c.Length > r.furthest.Length {
			r.furthest = c
		}
	}
}

func (r *exportReader) finish() (CheckedExport, error) {
	if r.chain.Length() == 0 {
		return CheckedExport{}, errors.New("the export is empty")
	}
	if len(r.Checkpoints) > 0 && len(r.byLength) == 0 {
		return CheckedExport{}, fmt.Errorf("the export is the log of %q, and no checkpoint is of that log", r.project)
	}
	if err := r.furthest.CheckLength(r.chain.Length()); err != nil {
		const format = "%w. If this export is older than that checkpoint, export again. If it is newer, events were removed"
		return CheckedExport{}, fmt.Errorf(format, err)
	}
	return CheckedExport{
		Project:  r.project,
		Events:   r.chain.Length(),
		Stubs:    r.stubs,
		LastStub: r.lastStub,
		Signed:   r.furthest,
	}, nil
}

// parseExportLine accepts only the very bytes that an export has for its event. A looser reading would pass what no
// hash covers and another program might believe: an added field, a key that comes twice, a fraction of a microsecond.
func parseExportLine(line []byte) (Entry, error) {
	var exported exportedEvent
	if json.Unmarshal(line, &exported) != nil {
		return Entry{}, errors.New("it is not an event; only an export in JSON Lines can be checked")
	}
	exported.Event.Stream = exported.Stream
	exported.Time = exported.Time.UTC().Truncate(time.Microsecond)
	var written bytes.Buffer
	if err := newLineEncoder(&written).Encode(exported); err != nil {
		return Entry{}, err
	}
	if !bytes.Equal(bytes.TrimSuffix(written.Bytes(), []byte("\n")), line) {
		return Entry{}, errors.New("it was edited or reformatted after the export")
	}
	return Entry{Event: exported.Event, Description: exported.Description}, nil
}
