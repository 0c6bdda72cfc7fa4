package store

import "unicode/utf8"

var counterTable = NewTable("counters", "stream, name, value").Replacing(2, "value")

type counterKey struct{ stream, name string }

// Count moves a kept counter, from a projection. A page reads counters instead of counting
// rows, so that it costs the same however many there are. One that falls to zero is removed.
func Count(w Writer, stream, name string, delta int64) error {
	if delta == 0 {
		return nil
	}
	value, err := Counter(w, stream, name)
	if err != nil {
		return err
	}
	value += delta
	Remember(w, counterKey{stream, name}, value)
	if value == 0 {
		return w.Exec("DELETE FROM counters WHERE stream = ? AND name = ?", stream, name)
	}
	return counterTable.Put(w, stream, name, value)
}

// Counter reads one counter.
func Counter(r Reader, stream, name string) (int64, error) {
	return Recall(r, counterKey{stream, name}, func() (int64, error) {
		const query = "SELECT value FROM counters WHERE stream = ? AND name = ?"
		return Value[int64](counterTable.Only(r, "name", name), query, stream, name)
	})
}

// Counters reads the counters whose names start with prefix, keyed by the rest of the name.
func Counters(r Reader, stream, prefix string, limit int) (map[string]int64, error) {
	const query = `SELECT substr(name, ?), value FROM counters
		WHERE stream = ? AND name >= ? AND name < ? ORDER BY name LIMIT ?`
	return namedNumbers(r, query, utf8.RuneCountInString(prefix)+1, stream, prefix, PrefixEnd(prefix), limit)
}

func namedNumbers(r Reader, query string, args ...any) (map[string]int64, error) {
	numbers := map[string]int64{}
	err := r.Each(func(row Row) error {
		var name string
		var number int64
		err := row.Scan(&name, &number)
		numbers[name] = number
		return err
	}, query, args...)
	return numbers, err
}
