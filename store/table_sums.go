package store

import (
	"fmt"
	"slices"
	"strings"
)

// Summing makes Put combine its row with the one that has the same primary key, which is the first keySize columns.
// The columns from firstSum on are added up, and each one before them keeps the greater value. All are integers.
// So a projection can keep totals without reading them.
func (t *Table) Summing(keySize int, firstSum string) *Table {
	t.keySize = keySize
	t.firstSum = t.position(firstSum)
	var assignments []string
	for i := keySize; i < len(t.columns); i++ {
		format := "%[2]s = %[1]s.%[2]s + excluded.%[2]s"
		if i < t.firstSum {
			format = "%[2]s = CASE WHEN excluded.%[2]s > %[1]s.%[2]s THEN excluded.%[2]s ELSE %[1]s.%[2]s END"
		}
		assignments = append(assignments, fmt.Sprintf(format, t.name, t.columns[i]))
	}
	key := strings.Join(t.columns[:keySize], ", ")
	t.onConflict = " ON CONFLICT (" + key + ") DO UPDATE SET " + strings.Join(assignments, ", ")
	return t
}

// combine returns the one row that has the effect of two with the same key. It changes neither.
func (t *Table) combine(earlier, later []any) []any {
	if t.firstSum == 0 {
		return later
	}
	both := slices.Clone(later)
	for i := t.keySize; i < len(both); i++ {
		a, b := earlier[i].(int64), later[i].(int64)
		if i < t.firstSum {
			both[i] = max(a, b)
		} else {
			both[i] = a + b
		}
	}
	return both
}
