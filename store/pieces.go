package store

import "time"

// A piece ends after pieceTime or pieceItems, whichever comes first. The time leaves room for sending its held
// rows and for the commit, which together take about as long again.
const (
	pieceTime  = 5 * time.Millisecond
	pieceItems = 50
)

// Piece calls each for the first items, for as long as one command should hold the writer, and returns the rest.
// It always takes at least one. Work of unbounded size is done in a loop of commands that each take one piece,
// so that other commands get their turns in between.
func Piece[T any](items []T, each func(T) error) (rest []T, err error) {
	started := time.Now()
	for i, item := range items {
		if i == pieceItems || (i > 0 && time.Since(started) > pieceTime) {
			return items[i:], nil
		}
		if err := each(item); err != nil {
			return items, err
		}
	}
	return nil, nil
}

// InPieces calls each for every item, in as many commands as Piece makes of them. do runs one command, as Store.Do
// does. The pieces are committed one by one, so after an error the earlier ones stay done.
func InPieces[T any](items []T, do func(run func(*Tx) error) error, each func(*Tx, T) error) error {
	for len(items) > 0 {
		var rest []T
		err := do(func(tx *Tx) (err error) {
			rest, err = Piece(items, func(item T) error { return each(tx, item) })
			return err
		})
		if err != nil {
			return err
		}
		items = rest
	}
	return nil
}
