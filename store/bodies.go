package store

import (
	"fmt"

	"github.com/sluice-console/sluice/internal/ids"
)

var bodyTable = NewTable("bodies", "stream, owner, digest, data").IgnoringRepeats()

// PutBody keeps content outside the log and returns the digest for an event to name.
// Bodies belong to an owner, such as a review, so erasing one owner's never blanks another's.
func (tx *Tx) PutBody(owner string, content []byte) (digest string, err error) {
	digest = ids.Digest(content)
	return digest, bodyTable.Put(tx, tx.stream, owner, digest, content)
}

// Body returns what PutBody kept; found is false once it has been erased.
// Content that no longer matches its digest is an error, never shown.
func Body(r Reader, stream, owner, digest string) (content []byte, found bool, err error) {
	if tx := r.transaction(); tx != nil {
		isWanted := func(row []any) bool { return row[0] == stream && row[1] == owner && row[2] == digest }
		if row, held := tx.findHeld(bodyTable, isWanted); held {
			return row[3].([]byte), true, nil
		}
	}
	content, found, err = loadBody(r, stream, owner, digest)
	if err != nil {
		return nil, false, err
	}
	if !found {
		return nil, false, nil
	}
	if err := checkBody(stream, owner, digest, content); err != nil {
		return nil, false, err
	}
	return content, true, nil
}

// loadBody reads a small body in one query. For a large one it learns the size, and reserves memory before it goes on.
func loadBody(r Reader, stream, owner, digest string) (content []byte, found bool, err error) {
	const from = " FROM bodies WHERE stream = ? AND owner = ? AND digest = ?"
	const selectIfSmall = "SELECT CASE WHEN octet_length(data) <= ? THEN data END, octet_length(data)" + from
	var size int
	scan := func(row Row) (content []byte, err error) {
		err = row.Scan(&content, &size)
		return content, err
	}
	owned := bodyTable.Only(r, "owner", owner)
	content, found, err = One(owned, scan, selectIfSmall, largeRead, stream, owner, digest)
	if err != nil || size <= largeRead {
		return content, found, err
	}
	if err := reserveFor(r, size); err != nil {
		return nil, false, err
	}
	return One(owned, Column[[]byte], "SELECT data"+from, stream, owner, digest)
}

func checkBody(stream, owner, digest string, content []byte) error {
	if ids.Digest(content) != digest {
		return fmt.Errorf("%w: body %s of %s in stream %s does not match its digest", ErrDamaged, digest, owner, stream)
	}
	return nil
}

func checkBodies(r Reader) error {
	return r.Each(func(row Row) error {
		var stream, owner, digest string
		var content []byte
		if err := row.Scan(&stream, &owner, &digest, &content); err != nil {
			return err
		}
		return checkBody(stream, owner, digest, content)
	}, "SELECT stream, owner, digest, data FROM bodies")
}
