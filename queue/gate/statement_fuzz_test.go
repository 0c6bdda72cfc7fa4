package gate

import (
	"slices"
	"testing"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
)

// A row that is believed can be recorded as it is, and two rows about one key settle the same in either order.
func FuzzStatement(f *testing.F) {
	for _, seed := range []string{
		"key,status,amount,id\na,paid,\"1,250.00\",ch_1\na,failed,,ch_0\na,paid,1250,ch_1\n",
		"Reference;Outcome;Amount USD;Currency\nb;ok;(3,50);usd\nb;pending;1;EUR\n",
		"key,status\n1.2E+15,yes\n",
		"key,key,status\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		rows, err := readUnmapped(file)
		if _, explained := problem.As(err); explained == (len(rows) > 0) {
			t.Fatalf("%d rows, and the error %v", len(rows), err)
		}
		for _, row := range rows {
			if row.unclear == "" && row.cost != nil && (*row.cost < 0 || !row.applied) {
				t.Fatalf("%+v is believed to cost %s", row, row.cost)
			}
			if !check.Storable(row.key+row.unclear) || check.Line("", row.remoteID, check.MaxKey) != nil {
				t.Fatalf("%+v cannot be recorded", row)
			}
		}
		for pair := range slices.Chunk(rows, 2) {
			wantSameMerge(t, pair[0], pair[len(pair)-1])
		}
	})
}

func readUnmapped(file []byte) ([]statementRow, error) {
	table, err := openSheet(file, "USD", Mapping{}, Mapping{})
	if err != nil {
		return nil, err
	}
	return table.readRows()
}

// wantSameMerge fails the test unless two rows merge alike in either order.
func wantSameMerge(t *testing.T, first, last statementRow) {
	t.Helper()
	one := first.merge(last)
	other := last.merge(first)
	believed := one.unclear == ""
	if believed != (other.unclear == "") {
		t.Fatalf("only one of %+v and %+v is believed", one, other)
	}
	if !believed {
		return
	}
	applied := first.applied || last.applied
	if one.applied != applied || other.applied != applied || costOr(one.cost, -1) != costOr(other.cost, -1) {
		t.Fatalf("%+v and %+v merge to %+v or to %+v", first, last, one, other)
	}
}
