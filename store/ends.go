package store

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
)

// endAdvice follows the error of a log whose end is damaged.
const endAdvice = `Events may be lost, so going on could repeat an action.
Stop every server, then restore the latest backup:
    sluice restore FILE
With no backup, keep what is left of the log:
    sluice backup --skip-verify FILE
    sluice restore --accept-lost-events FILE
Either way every project is halted, and the forgotten actions are listed`

// SeqSource is a projection whose rows name the events that made them.
type SeqSource struct {
	Table, StreamColumn string
	// Latest is a query with one argument, the stream. It gives the number of a recent event, and must use an index.
	Latest string
}

// SeqSources declares projections that show cheaply how far the log once went.
// They reveal a log that was cut short together with its head.
func (s *Schema) SeqSources(sources ...SeqSource) { s.seqSources = append(s.seqSources, sources...) }

// CheckEnds fails with ErrDamaged, and says what to do, unless every stream ends where its head and its
// projections say. It reads a few rows for each stream, however long the log is. Only Verify checks the rest.
func (s *Store) CheckEnds(ctx context.Context) error {
	return s.Snapshot(ctx, func(r Reader) error {
		streams, err := s.schema.streams(r)
		if err != nil {
			return err
		}
		for _, stream := range streams {
			if err := s.schema.checkEnd(r, stream); err != nil {
				return err
			}
		}
		return nil
	})
}

// checkEndOnce keeps a process from writing to a stream whose end is damaged, which would hide the damage.
func (s *Store) checkEndOnce(r Reader, stream string) error {
	if _, checked := s.soundEnds.Load(stream); checked {
		return nil
	}
	if err := s.schema.checkEnd(r, stream); err != nil {
		return err
	}
	s.soundEnds.Store(stream, true)
	return nil
}

// streams lists every stream that has a head, an event or a row in a SeqSource, in order.
func (s *Schema) streams(r Reader) ([]string, error) {
	sources := []SeqSource{{Table: "heads", StreamColumn: "stream"}, {Table: "events", StreamColumn: "stream"}}
	streams := map[string]bool{}
	for _, source := range append(sources, s.seqSources...) {
		// Stepping through the index reads one row for each stream, where DISTINCT could read them all.
		next := fmt.Sprintf("SELECT %[1]s FROM %[2]s WHERE %[1]s > ? ORDER BY %[1]s LIMIT 1",
			source.StreamColumn, source.Table)
		previous := ""
		for {
			stream, found, err := One(r, Column[string], next, previous)
			if err != nil {
				return nil, err
			}
			if !found {
				break
			}
			streams[stream] = true
			previous = stream
		}
	}
	return slices.Sorted(maps.Keys(streams)), nil
}

func (s *Schema) checkEnd(r Reader, stream string) error {
	damage, err := s.damageAtEnd(r, stream)
	if err != nil {
		return err
	}
	if damage != "" {
		return fmt.Errorf("%w: %s.\n%s", ErrDamaged, damage, endAdvice)
	}
	return nil
}

// damageAtEnd says what is wrong with the end of a stream, or returns "".
func (s *Schema) damageAtEnd(r Reader, stream string) (string, error) {
	latest, err := All(r, scanEvent, selectEvents+" ORDER BY seq DESC LIMIT 2", stream)
	if err != nil {
		return "", err
	}
	var last, beforeLast head
	if len(latest) > 1 {
		beforeLast = headAt(latest[1])
	}
	if len(latest) > 0 {
		last = headAt(latest[0])
		if damage := damageInLink(beforeLast, latest[0]); damage != "" {
			return damage, nil
		}
	}
	recorded, _, err := One(r, scanHead, selectHead, stream)
	if err != nil {
		return "", err
	}
	if recorded.seq != last.seq || !recorded.at.Equal(last.at) || !bytes.Equal(recorded.hash, last.hash) {
		return fmt.Sprintf("stream %s ends at event %d, which is not the head recorded for it (event %d)",
			stream, last.seq, recorded.seq), nil
	}
	for _, source := range s.seqSources {
		seq, err := Value[int64](r, source.Latest, stream)
		if err != nil {
			return "", err
		}
		if seq > last.seq {
			return fmt.Sprintf("stream %s ends at event %d, and table %s has a row from event %d",
				stream, last.seq, source.Table, seq), nil
		}
	}
	return "", nil
}

// AcceptLostEvents takes the events that are left as the whole log: it moves each head to its stream's last event,
// and rebuilds the projections. That destroys the evidence of the loss, so call it only on a scratch copy.
func (s *Store) AcceptLostEvents(ctx context.Context) error {
	err := s.db.transact(ctx, func(w Writer) error {
		if err := s.schema.emptyProjections(w); err != nil {
			return err
		}
		if err := w.Exec("DELETE FROM heads"); err != nil {
			return err
		}
		return w.Exec(`INSERT INTO heads SELECT stream, seq, at, hash FROM events
			WHERE (stream, seq) IN (SELECT stream, max(seq) FROM events GROUP BY stream)`)
	})
	if err != nil {
		return err
	}
	_, err = s.Rebuild(ctx, nil)
	return err
}
