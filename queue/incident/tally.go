package incident

import (
	"encoding/binary"
	"time"
)

// PulseMinutes is how many minutes a tally remembers one by one.
const PulseMinutes = 15

// Tally counts the alerts of an incident, or those of one kind in it.
type Tally struct {
	Alerts      int64
	Silent      int64
	Occurrences int64
	Peak        Severity // the worst that was ever reported
	HeardAt     time.Time

	unresolved [3]int64 // by severity, mildest first
	pulse      pulse
	generation int64     // See generations.go.
	closedAt   time.Time // when the generation began; only an incident's whole tally has it
}

// pulse is the occurrences in each minute. The last is the minute of its tally's HeardAt.
type pulse [PulseMinutes]int64

// Firing counts the alerts that have not resolved, silent ones included.
func (t Tally) Firing() int64 { return t.unresolved[0] + t.unresolved[1] + t.unresolved[2] }

// isHeard reports whether some alert fires and is not silent.
func (t Tally) isHeard() bool { return t.Firing() > t.Silent }

// Level is the worst severity that has not resolved, or none.
func (t Tally) Level() Severity {
	rank := len(t.unresolved)
	for rank > 0 && t.unresolved[rank-1] == 0 {
		rank--
	}
	return severityOfRank(rank)
}

// Pulse gives the occurrences in each of the minutes up to end, oldest first.
func (t Tally) Pulse(end time.Time) []int64 {
	t.advance(end)
	return t.pulse[:]
}

// count adds an alert as it stands, or with -1 takes it away.
func (t *Tally) count(a Alert, sign int64) {
	if a.exists() {
		t.Alerts += sign
	}
	if a.unresolved() {
		t.unresolved[a.Severity.Rank()-1] += sign
	}
	if a.Status == Silent {
		t.Silent += sign
	}
}

// hear records the arrival of a notice, whatever it does to its alert.
func (t *Tally) hear(h Heard, now time.Time) {
	t.advance(now)
	t.Peak = worse(t.Peak, h.Severity)
	if h.Status == Firing {
		t.occur(now)
	}
}

// occur counts one firing notice.
func (t *Tally) occur(now time.Time) {
	t.advance(now)
	t.Occurrences++
	t.pulse[PulseMinutes-1]++
}

// absorb takes over the arrivals that another tally has recorded.
func (t *Tally) absorb(other Tally) {
	t.advance(other.HeardAt)
	t.Peak = worse(t.Peak, other.Peak)
	t.Occurrences += other.Occurrences
	for minute, count := range other.Pulse(t.HeardAt) {
		t.pulse[minute] += count
	}
}

// advance shifts the pulse, so that its last minute is the minute of to. It never moves back.
func (t *Tally) advance(to time.Time) {
	if !to.After(t.HeardAt) {
		return
	}
	var moved pulse
	copy(moved[:], t.pulse[min(to.Unix()/60-t.HeardAt.Unix()/60, PulseMinutes):])
	t.pulse = moved
	t.HeardAt = to
}

func (p pulse) bytes() []byte {
	stored := make([]byte, 0, 2*PulseMinutes)
	for _, count := range p {
		stored = binary.AppendVarint(stored, count)
	}
	return stored
}

func pulseOf(stored []byte) (p pulse) {
	for minute := range p {
		count, size := binary.Varint(stored)
		p[minute] = count
		stored = stored[max(size, 0):]
	}
	return p
}
