//go:build !linux

package proc

import "errors"

// CanLimitMemory says why a running process's memory cannot be limited here.
var CanLimitMemory = errors.New("memory_pressure needs Linux")

// Memory refuses.
func (Identity) Memory() (used, limit uint64, err error) { return 0, 0, CanLimitMemory }

// LimitMemory refuses.
func (Identity) LimitMemory(uint64) error { return CanLimitMemory }
