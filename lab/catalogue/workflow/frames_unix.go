//go:build unix

package workflow

import "syscall"

const frameBytes = 64 << 20

// encodeFrames takes its buffers from the system, as a native codec does, so a refusal is an error and not a crash.
// It writes to one page of each, so the machine's real memory is never at stake.
func encodeFrames(count int) error {
	const access = syscall.PROT_READ | syscall.PROT_WRITE
	buffers, err := syscall.Mmap(-1, 0, count*frameBytes, access, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return err
	}
	for frame := range count {
		buffers[frame*frameBytes] = 1
	}
	return syscall.Munmap(buffers)
}
