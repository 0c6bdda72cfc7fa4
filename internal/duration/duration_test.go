package duration

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"90s": "90s", "120s": "2m", "7d": "7d", "1d": "24h", "1d12h": "36h", "1h 30m": "90m", "250ms": "250ms", "0": "0s",
	} {
		if got, err := Parse(text); err != nil || got.String() != want {
			t.Errorf("Parse(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "15", "-1s", "1d5", "1d-1h", "9999d", "2562047h", "soon"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %s, want an error", text, got)
		}
	}
}
