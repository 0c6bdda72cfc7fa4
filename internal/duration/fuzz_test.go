package duration

import (
	"testing"
	"time"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"90s", "7d", "1d 12h", "1.5h", "0", "-1s", "3650d", "9999d", "1d-1h", "1d+1h", "1h0.5s", "2562047h",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Parse(text)
		std, stdErr := time.ParseDuration(text)
		if stdErr == nil && std >= 0 && std <= longest && (err != nil || d.Std() != std) {
			t.Fatalf("%q is %s (%v), and Go reads it as %s", text, d, err, std)
		}
		if err != nil {
			return
		}
		if again, err := Parse(d.String()); err != nil || again != d || d < 0 || d.Std() > longest {
			t.Fatalf("%q is %s, which reads back as %s (%v)", text, d, again, err)
		}
	})
}
