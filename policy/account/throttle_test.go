package account

import (
	"strconv"
	"testing"
	"time"
)

func TestAFullThrottleAdmitsNewcomersAndRemembersGuessers(t *testing.T) {
	t.Parallel()
	limiter := newThrottle()
	now := time.Now()
	for range perNameAndAddress {
		if err := limiter.begin("dana", "guesser", now); err != nil {
			t.Fatal(err)
		}
	}
	for i := range maxTracked / 2 { // each takes three keys
		if err := limiter.begin(strconv.Itoa(i), strconv.Itoa(i), now); err != nil {
			t.Fatalf("newcomer %d: %v", i, err)
		}
	}
	if limiter.begin("dana", "guesser", now) == nil {
		t.Error("the flood gave the guesser new tries")
	}
	if size := len(limiter.attempts); size > maxTracked+2 {
		t.Errorf("it holds %d keys", size)
	}
}
