package words_test

import (
	"testing"

	"github.com/sluice-console/sluice/internal/words"
)

func TestOrdinal(t *testing.T) {
	for n, want := range map[int]string{
		0: "0th", 1: "1st", 2: "2nd", 3: "3rd", 4: "4th", 10: "10th", 11: "11th", 12: "12th", 13: "13th",
		21: "21st", 22: "22nd", 23: "23rd", 101: "101st", 111: "111th", 1012: "1012th", 10001: "10001st",
	} {
		if got := words.Ordinal(n); got != want {
			t.Errorf("Ordinal(%d) is %q, want %q", n, got, want)
		}
	}
}
