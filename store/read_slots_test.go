package store

import (
	"container/list"
	"context"
	"errors"
	"testing"
)

func isServed(place *list.Element) bool {
	select {
	case <-place.Value.(chan struct{}):
		return true
	default:
		return false
	}
}

func TestCallersTakeTurnsAtTheConnections(t *testing.T) {
	slots := newReadSlots(3)
	var first, second *slotCaller
	for range 1000 {
		first, _ = slots.takeOrQueue("first flood")
		second, _ = slots.takeOrQueue("second flood")
	}
	_, place := slots.takeOrQueue("person")

	slots.release(first)
	slots.release(second)
	if isServed(place) {
		t.Error("the person went before callers that had waited longer")
	}
	slots.release(first)
	if !isServed(place) {
		t.Error("the person still waits after each flood has had one turn")
	}
}

func TestAReadThatStopsWaitingLeavesNothingBehind(t *testing.T) {
	slots := newReadSlots(1)
	release, err := slots.acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	gone, leave := context.WithCancel(WithCaller(t.Context(), "impatient"))
	leave()
	if _, err := slots.acquire(gone); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	release()
	if slots.free != 1 || len(slots.callers) != 0 || slots.rotation.Len() != 0 {
		t.Errorf("%d slots are free, and the callers are %v", slots.free, slots.callers)
	}
}
