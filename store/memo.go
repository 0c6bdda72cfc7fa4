package store

// maxMemo bounds a long transaction's memory, as in a replay.
const maxMemo = 4096

// memo holds the rows that a write transaction has read or written, since the commands of a batch
// mostly need the same few. It is emptied by a rollback and whenever the stream changes.
type memo map[any]any

// maxKeptMemo bounds the memo that one batch leaves to the next. A batch with more has shared its reads well enough.
const maxKeptMemo = 256

// keptMemo is a committed batch's memo. It is still true if nobody has written since, which SQLite can tell.
// So a run of small batches reads the policy and a budget once, as one large batch would.
type keptMemo struct {
	rows        memo
	stream      string
	dataVersion int64
}

// inheritMemo starts a batch with the memo of the last, unless another connection has committed between them.
// Any other transaction of this connection, and any that fails, leaves no memo.
func (tx *transaction) inheritMemo(dataVersionQuery string) error {
	version, _, err := One(tx.conn, Column[int64], dataVersionQuery)
	if err != nil {
		return err
	}
	tx.dataVersion = version
	if tx.left != nil && tx.left.dataVersion == version {
		tx.memo = tx.left.rows
		tx.memoStream = tx.left.stream
	}
	return nil
}

// memoToKeep returns what a committed transaction leaves to the next, which may be nil.
func (tx *transaction) memoToKeep() *keptMemo {
	if tx.dataVersion == 0 || len(tx.memo) > maxKeptMemo {
		return nil
	}
	return &keptMemo{rows: tx.memo, stream: tx.memoStream, dataVersion: tx.dataVersion}
}

// useMemoFor readies the memo for a command on the stream.
func (tx *transaction) useMemoFor(stream string) {
	if stream != tx.memoStream {
		clear(tx.memo)
		tx.memoStream = stream
	}
}

// Recall calls load, but a write transaction does so at most once for each key.
//
// The key's type must be private to the caller, so that no other package can use the same key. Code that changes
// the row must call Remember or Forget, and nobody may change the value's slices or maps in place.
// load must only read, through r. Its result must depend on nothing but the key and that row: not on the time, nor on
// another row. In tests it runs on every call, and a stale value fails with ErrMisuse.
func Recall[T any](r Reader, key any, load func() (T, error)) (T, error) {
	tx := r.transaction()
	// What is remembered was read for no viewer in particular.
	if tx == nil || r.viewer() != nil || tx.checker.isReloading() {
		return load()
	}
	if known, ok := tx.memo[key]; ok {
		if tx.checker == nil {
			return known.(T), nil
		}
		return known.(T), tx.checker.checkRecalled(key, known, func() (any, error) { return load() })
	}
	value, err := load()
	if err != nil {
		return value, err
	}
	Remember(r, key, value)
	return value, nil
}

// Remember gives later calls of Recall the row that was just written.
func Remember(r Reader, key, value any) {
	tx := r.transaction()
	if tx == nil {
		return
	}
	if len(tx.memo) >= maxMemo {
		clear(tx.memo)
	}
	tx.memo[key] = value
}

// Forget makes the next Recall of a key read the row again.
func Forget(r Reader, key any) {
	if tx := r.transaction(); tx != nil {
		delete(tx.memo, key)
	}
}
