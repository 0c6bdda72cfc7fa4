package store

// maxMemo bounds a long transaction's memory, as in a replay.
const maxMemo = 4096

// memo holds the rows that a write transaction has read or written, since the commands of a batch
// mostly need the same few. It is emptied by a rollback and whenever the stream changes.
type memo map[any]any

// Recall is load, except that a write transaction does it once for a key. The key's type must be
// the caller's own. Whatever changes that row must call Remember or Forget, and nobody may change
// the value's slices or maps in place.
func Recall[T any](r Reader, key any, load func() (T, error)) (T, error) {
	if known, ok := memoOf(r)[key]; ok {
		return known.(T), nil
	}
	value, err := load()
	if err == nil {
		Remember(r, key, value)
	}
	return value, err
}

// Remember gives later calls of Recall the row that was just written.
func Remember(r Reader, key, value any) {
	m := memoOf(r)
	if len(m) >= maxMemo {
		clear(m)
	}
	if m != nil {
		m[key] = value
	}
}

// Forget makes the next Recall of a key read the row again.
func Forget(r Reader, key any) { delete(memoOf(r), key) }

func memoOf(r Reader) memo {
	if tx := r.transaction(); tx != nil {
		return tx.known
	}
	return nil
}
