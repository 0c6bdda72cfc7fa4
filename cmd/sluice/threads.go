package main

import "runtime"

// leastThreads is how many threads must be able to run Go code at once, even on a machine with one core.
//
// While SQLite commits, the writer's thread waits for the disk inside C. A second thread reads the next requests
// meanwhile, so that they share the next commit and are ordered by priority. With only one, Go seldom switches in time,
// and nearly every command pays for a commit of its own.
const leastThreads = 2

// ensureThreads leaves a larger machine alone, since Go stops following a container's limit once the number is set.
func ensureThreads() {
	if runtime.GOMAXPROCS(0) < leastThreads {
		runtime.GOMAXPROCS(leastThreads)
	}
}
