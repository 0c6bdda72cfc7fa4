package lab

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-console/sluice/lab/internal/journal"
	"github.com/sluice-console/sluice/lab/internal/proc"
)

const squeezeStep = 25 * time.Millisecond

// targetProcess finds the process that the fault is aimed at. If that has ended, the trigger came too late to fire.
func (t *trial) targetProcess() (*proc.Identity, bool) {
	change, found := t.service(t.fault.Service)
	if workers := t.outstanding(journal.Worker); t.fault.Service == "" && len(workers) > 0 {
		change, found = workers[0], true
	}
	return change.Process, found && change.Process.Alive()
}

// kill gives no warning. The lab starts a service again; a worker has only the plan's restarts.
func (t *trial) kill(ctx context.Context) error {
	target, found := t.targetProcess()
	if !found {
		return nil
	}
	return t.mutate(ctx, mutation{
		Change: t.faultChange(),
		apply: func(context.Context) error {
			began := time.Now()
			if target.Kill() {
				t.markFired(began)
				t.addProofs(map[string]int{"process_killed": 1})
			}
			return nil
		},
		undo: func(ctx context.Context) error {
			if t.fault.Service == "" {
				return nil
			}
			return t.startService(ctx, t.fault.Service)
		},
	})
}

// squeezeMemory shrinks the room that a process has to grow into, in steps down to the plan's headroom.
func (t *trial) squeezeMemory(ctx context.Context) error {
	target, found := t.targetProcess()
	if !found {
		return nil
	}
	used, limit, err := target.Memory()
	if err != nil {
		return err
	}
	change := t.faultChange()
	change.Process = target
	change.Memory = limit
	return t.mutate(ctx, mutation{Change: change, apply: func(ctx context.Context) error {
		for _, times := range []uint64{4, 2, 1} {
			began := time.Now()
			if err := setMemoryLimit(target, min(limit, used+times*uint64(t.fault.HeadroomMB)<<20)); err != nil {
				if target.Alive() {
					return err
				}
				break // it ran out of room, or finished, on the way down
			}
			if times == 4 {
				t.markFired(began)
				t.addProofs(map[string]int{"memory_limit_read_back": 1})
			}
			if err := pause(ctx, squeezeStep); err != nil {
				return err
			}
		}
		return nil
	}})
}

// setMemoryLimit limits a process's memory, and reads the limit back.
func setMemoryLimit(target *proc.Identity, limit uint64) error {
	if err := target.LimitMemory(limit); err != nil {
		return err
	}
	_, now, err := target.Memory()
	if err != nil {
		return err
	}
	if now != limit {
		return errors.New("the system accepted the memory limit, but does not apply it")
	}
	return nil
}
