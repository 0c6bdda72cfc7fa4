package demo

import (
	"strings"
	"testing"
)

// A stop takes about 40 seconds, with its page and its clicks. To add one, replace one.
func TestTheTourIsShortEnoughForFiveMinutes(t *testing.T) {
	stops := new(guide).stops()
	if len(stops) > 6 {
		t.Errorf("the tour has %d stops, and has room for six", len(stops))
	}
	for _, stop := range stops {
		if words := len(strings.Fields(stop.Text)); words > 45 {
			t.Errorf("the stop %q has %d words, and has room for 45", stop.Title, words)
		}
	}
}
