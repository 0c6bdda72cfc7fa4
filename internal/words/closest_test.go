package words_test

import (
	"testing"

	"github.com/sluice-console/sluice/internal/words"
)

func TestClosestSuggestsOnlyWhatIsClose(t *testing.T) {
	known := []string{"id", "at_least", "at_most", "detected_promptly", "probe", "up"}
	for typed, want := range map[string]string{
		"atmost":   "at_most",
		"at-least": "at_least",
		"porbe":    "probe",
		"ID":       "id",
		"detected": "detected_promptly",
		"db":       "",
		"colour":   "",
		"":         "",
	} {
		if got, found := words.Closest(typed, known); got != want || found != (want != "") {
			t.Errorf("%q gave %q, %t; want %q", typed, got, found, want)
		}
	}
}
