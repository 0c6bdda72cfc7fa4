package incident

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// A command holds the project's only writer, so work of any size is done in pieces. These bound one piece.
const (
	pieceRows      = 128       // alerts, spans or other rows
	pieceBytes     = 256 << 10 // their text, unless the first alone is larger
	pieceIncidents = 16        // incidents that may open, close or change severity
)

// firstPiece returns as many of the first items as fit in a piece, and at least one if there are any.
func firstPiece[T any](items []T, size func(T) int) []T {
	bytes := 0
	for i, item := range items {
		bytes += size(item)
		if i == pieceRows || (i > 0 && bytes > pieceBytes) {
			return items[:i]
		}
	}
	return items
}

// readPieceOfAlerts returns the keys of the first alerts that meet a condition and fit in a piece, and whether
// there are more. The condition must end in ORDER BY, and args must begin with the project.
func readPieceOfAlerts(r store.Reader, condition string, args ...any) (keys []string, more bool, err error) {
	return readFirstAlerts(r, pieceRows, condition, args...)
}

// readFirstAlerts is readPieceOfAlerts for at most limit alerts.
func readFirstAlerts(r store.Reader, limit int, condition string, args ...any) (keys []string, more bool, err error) {
	type sizedKey struct {
		key  string
		size int
	}
	scan := func(row store.Row) (k sizedKey, err error) {
		err = row.Scan(&k.key, &k.size)
		return k, err
	}
	query := "SELECT key, octet_length(about) FROM alerts WHERE project = ? AND " + condition + " LIMIT ?"
	found, err := store.All(r, scan, query, append(args, limit+1)...)
	if err != nil {
		return nil, false, err
	}
	for _, k := range firstPiece(found[:min(len(found), limit)], func(k sizedKey) int { return k.size }) {
		keys = append(keys, k.key)
	}
	return keys, len(keys) < len(found), nil
}

// reported is an item of a sender's batch: an alert or a span.
type reported interface {
	size() int
	links() []Link
}

// takeIn records a sender's batch, a piece in each command. A piece's links are learnt first, which may take
// commands of its own. Then record is given the piece, and returns how many of its first items it has recorded.
// At least one command runs, so that a sender without permission is refused even for an empty batch.
func takeIn[T reported](
	ctx context.Context, s *Service, actor policy.Actor, items []T, record func(*store.Tx, []T) (int, error),
) error {
	mayHaveMerged := false
	for {
		piece := firstPiece(items, T.size)
		links := linksOf(piece)
		var joined, taken int
		err := s.guard.DoTelemetry(ctx, actor, policy.SendAlerts, func(tx *store.Tx, _ policy.Actor) error {
			taken = 0
			joins, err := attachLeaves(tx, links)
			if err != nil {
				return err
			}
			joined = len(joins)
			rest, err := store.Piece(joins, func(link Link) error { return s.joinFamilies(tx, link) })
			if err != nil || len(rest) > 0 {
				return err
			}
			taken, err = record(tx, piece)
			return err
		})
		if err != nil {
			return err
		}
		mayHaveMerged = mayHaveMerged || joined > 0
		items = items[taken:]
		if len(items) == 0 {
			break
		}
	}
	if !mayHaveMerged {
		return nil
	}
	// The sender that caused a large merge waits for it, up to a sweep's share. The sweeper does what is left.
	return s.moveTask().do(ctx, s.guard.Store(), actor.Project, policy.Incidents{})
}

func linksOf[T reported](items []T) (links []Link) {
	for _, item := range items {
		links = append(links, item.links()...)
	}
	return links
}
