package account

import (
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

// However a stored hash is damaged, no password but its own matches it.
func FuzzStoredPassword(f *testing.F) {
	usual := currentCost
	currentCost = argonCost{memoryKiB: 16, passes: 1, lanes: 1}
	f.Cleanup(func() { currentCost = usual })
	const password = "correct horse"
	stored := argonCost{memoryKiB: 8, passes: 1, lanes: 1}.hash(password, []byte("some salt"))
	f.Add(stored, password)
	f.Add(stored, "ｃorrect horse")
	f.Add(strings.Replace(stored, "t=1", "t=2", 1), password)
	f.Add(strings.Replace(stored, "t=1", "t=0", 1), password)
	f.Add(strings.Replace(stored, "p=1", "p=0", 1), password)
	f.Fuzz(func(t *testing.T, damaged, typed string) {
		if parts := strings.Split(damaged, "$"); len(parts) == 6 && parseCost(parts[3]).memoryKiB > 1<<10 {
			t.Skip("it would take long")
		}
		want := damaged == stored && norm.NFKC.String(typed) == password
		if got := passwordMatches(damaged, typed); got != want {
			t.Fatalf("it matches: %t", got)
		}
	})
}
