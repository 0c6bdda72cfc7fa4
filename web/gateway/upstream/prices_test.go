package upstream_test

import (
	"testing"

	"github.com/sluice-console/sluice/web/gateway/upstream"
)

func TestWritingToAnthropicsCacheIsNeverCheapByAccident(t *testing.T) {
	t.Parallel()
	for price, want := range map[string][2]string{
		`{input: 3}`:                 {"3.75", "6.00"},
		`{input: 0}`:                 {"0.00", "0.00"},
		`{input: 3, cache_write: 7}`: {"7.00", "7.00"},
		`{input: 3, cache_write: 3, cache_write_long: 3}`: {"3.00", "3.00"},
	} {
		file := `upstreams: {w: {kind: anthropic, url: "https://w.example", budget: b, prices: {m: ` + price + `}}}`
		upstreams, err := upstream.Parse([]byte(file), func(string) (string, bool) { return "", false })
		if err != nil {
			t.Fatal(err)
		}
		read := upstreams[0].Prices["m"]
		if got := [2]string{read.CacheWrite.String(), read.CacheWriteLong.String()}; got != want {
			t.Errorf("%s gives %v, want %v", price, got, want)
		}
	}
}
