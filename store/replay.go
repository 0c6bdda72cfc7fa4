package store

import (
	"bytes"
	"cmp"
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

// Rebuild empties the projections and replays the log, in one transaction that other writers
// wait for. It changes nothing if the chain is broken. It returns the number of events.
func (s *Store) Rebuild(ctx context.Context, progress Progress) (events int64, err error) {
	err = s.db.transact(ctx, func(w Writer) error {
		if s.db.lockAllHeads != "" {
			if err := w.Exec(s.db.lockAllHeads); err != nil {
				return err
			}
		}
		for _, table := range s.schema.tables {
			if err := w.Exec("DELETE FROM " + table); err != nil {
				return err
			}
		}
		events, err = s.replay(ctx, s.Read(ctx), w, progress) // the log stands still while the lock is held
		return err
	})
	return events, err
}

// replay checks every stream's chain in from, and applies its events to the empty projections of to.
// It reads, hashes and decodes on a goroutine of its own, so from and to must be different connections.
func (s *Store) replay(ctx context.Context, from Reader, to Writer, progress Progress) (done int64, err error) {
	total, err := Value[int64](from, "SELECT CAST(coalesce(sum(seq), 0) AS BIGINT) FROM heads")
	if err != nil {
		return 0, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	pages := make(chan []decoded, 8) // enough to go on reading while the writer sends what it holds
	var readErr error
	go func() {
		defer close(pages)
		readErr = s.readLog(ctx, from, pages)
	}()
	for page := range pages { // to its end even after an error, so that the reader has stopped
		if err != nil {
			continue
		}
		if err = s.applyPage(to, page); err != nil {
			stop()
		} else if done += int64(len(page)); progress != nil {
			progress(done, total)
		}
	}
	return done, cmp.Or(err, readErr)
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
	streams, err := All(from, Column[string], "SELECT stream FROM heads UNION SELECT stream FROM events WHERE seq = 1 ORDER BY 1")
	for _, stream := range streams {
		if err == nil {
			err = s.readStream(ctx, from, stream, pages)
		}
	}
	return err
}

func (s *Store) readStream(ctx context.Context, from Reader, stream string, pages chan<- []decoded) error {
	var at head
	var page []decoded
	size := 0
	err := from.Each(func(row Row) error {
		e, err := scanEvent(row)
		if err := cmp.Or(err, checkLink(at, e)); err != nil {
			return err
		}
		payload, err := s.schema.Decode(e)
		if err != nil {
			return atEvent(e, err)
		}
		page, size, at = append(page, decoded{e, payload}), size+len(e.Data), head{e.Seq, e.Time, e.Hash}
		if len(page) < replayPage && size < replayBytes {
			return nil
		}
		pages <- page
		page, size = make([]decoded, 0, len(page)), 0
		return ctx.Err()
	}, selectEvents+" ORDER BY seq", stream)
	if err != nil {
		return err
	}
	pages <- page
	return checkEnd(from, stream, at)
}

func atEvent(e Event, err error) error {
	return fmt.Errorf("event %d of stream %s: %w", e.Seq, e.Stream, err)
}

func checkLink(previous head, e Event) error {
	if e.Seq != previous.seq+1 {
		return fmt.Errorf("%w: event %d of stream %s is missing", ErrDamaged, previous.seq+1, e.Stream)
	}
	if !bytes.Equal(e.Hash, chain(previous.hash, e)) {
		return fmt.Errorf("%w: event %d of stream %s (%s) does not match its hash", ErrDamaged, e.Seq, e.Stream, e.Type)
	}
	return nil
}

func checkEnd(r Reader, stream string, reached head) error {
	recorded, _, err := One(r, scanHead, selectHead, stream)
	if err == nil && (recorded.seq != reached.seq || !bytes.Equal(recorded.hash, reached.hash)) {
		return fmt.Errorf("%w: stream %s ends at event %d, which is not the head recorded for it (event %d)", ErrDamaged, stream, reached.seq, recorded.seq)
	}
	return err
}
