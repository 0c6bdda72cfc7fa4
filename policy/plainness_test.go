package policy_test

import (
	"testing"

	"github.com/sluice-console/sluice/policy"
)

func TestOnlyTrueSaysThatALineIsPlain(t *testing.T) {
	t.Parallel()
	for facts, want := range map[string]policy.Plainness{
		``:                   policy.PlainUnstated,
		`{"kind": "shell"}`:  policy.PlainUnstated,
		`{"plain": true }`:   policy.Plain,
		`{"plain": false}`:   policy.NotPlain,
		`{"plain": "false"}`: policy.NotPlain,
		`{"plain": null}`:    policy.NotPlain,
	} {
		if got := policy.PlainnessOf([]byte(facts)); got != want {
			t.Errorf("%s gives %d, want %d", facts, got, want)
		}
	}
}
