package demo

import "testing"

func TestTheTourIsShortEnoughForFiveMinutes(t *testing.T) {
	if stops := new(guide).stops(); len(stops) > 10 {
		t.Errorf("the tour has %d stops; merge some, so that it has at most ten", len(stops))
	}
}
