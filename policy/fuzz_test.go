package policy_test

import (
	"bytes"
	"testing"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
)

// What GET /policy gives must be accepted by PUT /policy, and mean the same.
func FuzzParse(f *testing.F) {
	defaults, err := policy.Parse(nil)
	if err != nil {
		f.Fatal(err)
	}
	written, _ := exactjson.Marshal(defaults.Document)
	f.Add(written)
	f.Add([]byte(`currency: EUR
pressure: {slo: 90s, min_in_flight: 2, max_in_flight: 9}
gate:
  settle_time: 1m
`))
	f.Add([]byte(`rules:
  - name: large
    when: action.name.startsWith('pay.') && action.args.amount > 100
    quorum: 2
  - {name: never, when: 'true', deny: yes}
`))
	f.Fuzz(func(t *testing.T, source []byte) {
		parsed, err := policy.Parse(source)
		if err != nil {
			if _, explained := problem.As(err); !explained {
				t.Fatalf("the error is not fit to show: %v", err)
			}
			return
		}
		written, err := exactjson.Marshal(parsed.Document)
		if err != nil {
			t.Fatal(err)
		}
		again, err := policy.Parse(written)
		if err != nil {
			t.Fatalf("%s is refused: %v", written, err)
		}
		if rewritten, _ := exactjson.Marshal(again.Document); !bytes.Equal(rewritten, written) {
			t.Fatalf("%s reads back as %s", written, rewritten)
		}
	})
}
