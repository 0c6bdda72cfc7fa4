package store

import "unicode/utf8"

// Count moves a kept counter, from a projection. A page reads counters instead of counting
// rows, so that it costs the same however many there are. One that falls to zero is removed.
func Count(w Writer, stream, name string, delta int64) error {
	if delta == 0 {
		return nil
	}
	err := w.Exec(`INSERT INTO counters VALUES (?, ?, ?)
		ON CONFLICT (stream, name) DO UPDATE SET value = counters.value + excluded.value`, stream, name, delta)
	if err != nil || delta > 0 {
		return err
	}
	return w.Exec("DELETE FROM counters WHERE stream = ? AND name = ? AND value = 0", stream, name)
}

// Counter reads one counter.
func Counter(r Reader, stream, name string) (int64, error) {
	return Value[int64](r, "SELECT value FROM counters WHERE stream = ? AND name = ?", stream, name)
}

// Counters reads the counters whose names start with prefix, keyed by the rest of the name.
func Counters(r Reader, stream, prefix string, limit int) (map[string]int64, error) {
	return namedNumbers(r, "SELECT substr(name, ?), value FROM counters WHERE stream = ? AND name >= ? AND name < ? ORDER BY name LIMIT ?",
		utf8.RuneCountInString(prefix)+1, stream, prefix, PrefixEnd(prefix), limit)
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
