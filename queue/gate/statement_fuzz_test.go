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
		"Reference;Outcome;Amount USD;Currency\nb;ok;(3,50);usd\nb;pending;1;EUR\n", "key,status\n1.2E+15,yes\n", "key,key,status\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		entries, err := readStatement(file, "USD")
		if _, explained := problem.As(err); explained == (len(entries) > 0) {
			t.Fatalf("%d rows, and the error %v", len(entries), err)
		}
		for _, e := range entries {
			if e.unclear == "" && e.cost != nil && (*e.cost < 0 || !e.applied) {
				t.Fatalf("%+v is believed to cost %s", e, e.cost)
			}
			if !check.Storable(e.key+e.unclear) || check.Line("", e.remoteID, check.MaxKey) != nil {
				t.Fatalf("%+v cannot be recorded", e)
			}
		}
		for pair := range slices.Chunk(entries, 2) {
			first, last := pair[0], pair[len(pair)-1]
			one, other := first.merge(last), last.merge(first)
			if believed := one.unclear == ""; believed != (other.unclear == "") ||
				(believed && (one.applied != (first.applied || last.applied) || one.applied != other.applied || costOr(one.cost, -1) != costOr(other.cost, -1))) {
				t.Fatalf("%+v and %+v merge to %+v or to %+v", first, last, one, other)
			}
		}
	})
}
