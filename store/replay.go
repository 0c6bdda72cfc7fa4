package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
)

// ErrDamaged marks stored data that is not what Sluice wrote. The error names the first such place.
var ErrDamaged = errors.New("the data does not verify")

// Progress hears how many events a replay has applied, and how many there are. It may be nil.
type Progress func(done, total int64)

// A replay passes events on in pages of at most this many, or about this many bytes.
const (
	replayPage  = 250
	replayBytes = 256 << 10
)

// Rebuild empties the projections and replays the log, in one transaction that other writers wait for.
// It changes nothing if the chain is broken or has lost its end. It returns the number of events.
func (s *Store) Rebuild(ctx context.Context, progress Progress) (events int64, err error) {
	ctx = WithLongReads(ctx)
	err = s.db.transact(ctx, func(w Writer) (err error) {
		if err := s.db.excludeWriters(w); err != nil {
			return err
		}
		if err := s.schema.emptyProjections(w); err != nil {
			return err
		}
		events, err = s.replay(ctx, s.Read(ctx), w, progress) // the log stands still while the lock is held
		return err
	})
	return events, err
}

func (s *Schema) emptyProjections(w Writer) error {
	for _, table := range s.tables {
		if err := w.Exec("DELETE FROM " + table); err != nil {
			return err
		}
	}
	return nil
}

// replay checks every stream's chain in from, and applies its events to the empty projections of to.
// It reads, hashes and decodes on a goroutine of its own, so from and to must be different connections.
func (s *Store) replay(ctx context.Context, from Reader, to Writer, progress Progress) (done int64, err error) {
	total, err := CountEvents(from)
	if err != nil {
		return 0, err
	}
	ctx, stopReading := context.WithCancel(ctx)
	pages := make(chan []decoded, 8) // enough to go on reading while the writer sends what it holds
	var readErr error
	go func() {
		defer close(pages)
		readErr = s.readLog(ctx, from, pages)
	}()
	defer func() {
		stopReading()
		for more := true; more; { // Wait for the reader, since the caller may close its connection.
			_, more = <-pages
		}
	}()
	for page := range pages {
		if err := s.applyPage(to, page); err != nil {
			return done, err
		}
		done += int64(len(page))
		if progress != nil {
			progress(done, total)
		}
	}
	return done, readErr
}

func (s *Store) applyPage(to Writer, page []decoded) error {
	for _, d := range page {
		if err := s.schema.apply(to, d); err != nil {
			return atEvent(d.event, err)
		}
	}
	return nil
}

func (s *Store) readLog(ctx context.Context, from Reader, pages chan<- []decoded) error {
	streams, err := s.schema.streams(from)
	if err != nil {
		return err
	}
	for _, stream := range streams {
		if err := s.readStream(ctx, from, stream, pages); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) readStream(ctx context.Context, from Reader, stream string, pages chan<- []decoded) error {
	var previous head
	var page []decoded
	size := 0
	err := from.Each(func(row Row) error {
		e, err := scanEvent(row)
		if err != nil {
			return err
		}
		if damage := damageInLink(previous, e); damage != "" {
			return fmt.Errorf("%w: %s", ErrDamaged, damage)
		}
		payload, err := s.schema.Decode(e)
		if err != nil {
			return atEvent(e, err)
		}
		previous = headAt(e)
		page = append(page, decoded{e, payload})
		size += len(e.Data)
		if len(page) < replayPage && size < replayBytes {
			return nil
		}
		pages <- page
		page = make([]decoded, 0, len(page))
		size = 0
		return ctx.Err()
	}, selectEvents+" ORDER BY seq", stream)
	if err != nil {
		return err
	}
	pages <- page
	return s.schema.checkEnd(from, stream)
}

func atEvent(e Event, err error) error {
	return fmt.Errorf("event %d of stream %s: %w", e.Seq, e.Stream, err)
}

// damageInLink says why an event cannot follow the previous one, or returns "".
func damageInLink(previous head, e Event) string {
	switch {
	case e.Seq != previous.seq+1:
		return fmt.Sprintf("event %d of stream %s is missing", previous.seq+1, e.Stream)
	case !bytes.Equal(e.Hash, chain(previous.hash, e)):
		return fmt.Sprintf("event %d of stream %s (%s) does not match its hash", e.Seq, e.Stream, e.Type)
	default:
		return ""
	}
}
