// Package checkpoint signs and reads statements of how far a log went. It is pure, and opens no database.
//
// An event's hash covers every event before it. So a log whose chain holds, and whose event number Length has a
// checkpoint's Hash, starts with exactly the events that it had when that checkpoint was signed.
//
// A checkpoint is a signed note, as golang.org/x/mod/sumdb/note defines it. People keep them for years, so the text
// never changes: another form would have another heading.
package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/note"
)

const (
	heading = "sluice checkpoint v1\n"
	layout  = heading + "project %s\nlength %d\nhash %x\ntime %s\n"
)

// Checkpoint says where a log ended at one time.
type Checkpoint struct {
	Project string // It is a project's name, or that of the accounts log.
	Length  int64
	Hash    []byte // It is the hash of the last event.
	Time    time.Time
}

func (c Checkpoint) text() string {
	return fmt.Sprintf(layout, c.Project, c.Length, c.Hash, c.Time.UTC().Format(time.RFC3339))
}

// String names the checkpoint in a sentence.
func (c Checkpoint) String() string { return "the checkpoint of " + c.Time.UTC().Format(time.RFC3339) }

// CheckLength fails if a log that ends at this event is shorter than it was.
func (c Checkpoint) CheckLength(length int64) error {
	if length < c.Length {
		return fmt.Errorf("the log of %s ends at event %d, and had %d events at %s", c.Project, length, c.Length, c)
	}
	return nil
}

// CheckHash fails unless this is the hash that the log's event number Length had.
func (c Checkpoint) CheckHash(hash []byte) error {
	if !bytes.Equal(hash, c.Hash) {
		return fmt.Errorf("the log of %s was rewritten at or before event %d, which does not match %s",
			c.Project, c.Length, c)
	}
	return nil
}

// Open reads one or more signed checkpoints that follow each other, and fails unless one of the keys has signed each.
// It forgives what copying from a message does to them: other line ends, and blank lines around them.
func Open(text string, keys PublicKeys) ([]Checkpoint, error) {
	parts := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), heading)
	if len(parts) == 1 || strings.TrimSpace(parts[0]) != "" {
		return nil, fmt.Errorf("a checkpoint must start with the line %q", strings.TrimSpace(heading))
	}
	var checkpoints []Checkpoint
	for i, part := range parts[1:] {
		c, err := openOne(heading+strings.TrimSpace(part)+"\n", keys)
		if err != nil {
			return nil, fmt.Errorf("checkpoint %d %w", i+1, err)
		}
		checkpoints = append(checkpoints, c)
	}
	return checkpoints, nil
}

var (
	errOtherKey  = errors.New("was signed with another key")
	errChanged   = errors.New("was changed after it was signed")
	errMalformed = errors.New("is not whole; copy it again, from its first line to the end of its signature")
)

func openOne(signed string, keys PublicKeys) (Checkpoint, error) {
	opened, err := note.Open([]byte(signed), note.VerifierList(keys...))
	if _, ok := errors.AsType[*note.UnverifiedNoteError](err); ok {
		return Checkpoint{}, errOtherKey
	}
	if _, ok := errors.AsType[*note.InvalidSignatureError](err); ok {
		return Checkpoint{}, errChanged
	}
	if err != nil {
		return Checkpoint{}, errMalformed
	}
	var c Checkpoint
	var signedAt string
	if _, err := fmt.Sscanf(opened.Text, layout, &c.Project, &c.Length, &c.Hash, &signedAt); err != nil {
		return Checkpoint{}, errMalformed
	}
	c.Time, err = time.Parse(time.RFC3339, signedAt)
	if err != nil || c.Length < 1 || c.text() != opened.Text {
		return Checkpoint{}, errMalformed
	}
	return c, nil
}
