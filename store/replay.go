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

const replayPage = 1000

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
		events, err = s.replay(w, w, progress)
		return err
	})
	return events, err
}

// replay checks every stream's chain in from, and applies its events to the empty projections of to.
func (s *Store) replay(from Reader, to Writer, progress Progress) (done int64, err error) {
	streams, err := All(from, Column[string], "SELECT stream FROM heads UNION SELECT stream FROM events WHERE seq = 1 ORDER BY 1")
	if err != nil {
		return 0, err
	}
	total, err := Value[int64](from, "SELECT CAST(coalesce(sum(seq), 0) AS BIGINT) FROM heads")
	for _, stream := range streams {
		if err != nil {
			break
		}
		err = s.replayStream(from, to, stream, func(applied int) {
			if done += int64(applied); progress != nil {
				progress(done, total)
			}
		})
	}
	return done, err
}

func (s *Store) replayStream(from Reader, to Writer, stream string, applied func(int)) error {
	var at head
	for {
		events, err := EventsAfter(from, stream, at.seq, replayPage)
		if err != nil {
			return err
		}
		if len(events) == 0 {
			return checkEnd(from, stream, at)
		}
		for _, e := range events {
			if err := checkLink(at, e); err != nil {
				return err
			}
			if _, err := s.schema.project(to, e); err != nil {
				return fmt.Errorf("event %d of stream %s: %w", e.Seq, stream, err)
			}
			at = head{e.Seq, e.Time, e.Hash}
		}
		applied(len(events))
	}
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
