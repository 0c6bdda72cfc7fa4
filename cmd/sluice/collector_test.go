package main

import "testing"

func TestTheMoreMemoryIsInUseTheSoonerGarbageIsCollected(t *testing.T) {
	for inUse, want := range map[uint64]int{0: 250, 10 << 20: 250, 64 << 20: 100, 256 << 20: 25, 4 << 30: 20} {
		if got := gcPercentFor(inUse); got != want {
			t.Errorf("with %d MiB in use the percentage is %d, want %d", inUse>>20, got, want)
		}
	}
}
