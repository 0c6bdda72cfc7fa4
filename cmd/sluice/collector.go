package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go collects garbage once it has grown to a percentage of the memory in use. No one percentage suits a server.
// At rest it uses so little that Go's default would spend a tenth of the processor's time on collecting.
// With thousands of connections, a high percentage would triple its size.
//
// A fixed memory limit would not do either: a server that needs more than the limit would collect without pause.
const (
	mostGCPercent  = 250
	leastGCPercent = 20
	// garbageAllowed is how many bytes may gather between two collections, within those percentages.
	garbageAllowed = 64 << 20
)

// gcPercentFor returns the percentage to use while the heap and the stacks hold inUse bytes.
func gcPercentFor(inUse uint64) int {
	percent := 100 * garbageAllowed / max(inUse, 1)
	return int(min(max(percent, leastGCPercent), mostGCPercent))
}

// tuneCollector sets the percentage now, and again after each collection for as long as the process runs.
func tuneCollector() {
	var tune func(current int)
	tune = func(current int) {
		percent := gcPercentFor(memoryInUse())
		if percent != current {
			debug.SetGCPercent(percent)
		}
		// Nothing refers to this object, so the next collection runs its cleanup.
		runtime.AddCleanup(new([64]byte), tune, percent)
	}
	tune(0)
}

// memoryInUse is what the last collection found in the heap and on the stacks.
func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}
