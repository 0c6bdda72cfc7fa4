package store

import "errors"

// Chain checks the links of one stream's events with no database. Its zero value stands before the first event.
type Chain struct{ last head }

// Add takes the next event, or says why it cannot follow the one before.
func (c *Chain) Add(e Event) error {
	if damage := damageInLink(c.last, e); damage != "" {
		return errors.New(damage)
	}
	c.last = headAt(e)
	return nil
}

// AddStub takes a stub's hash on trust, since the event that it covers is not there. The next event is checked
// against that hash, but nothing ties it to the event before.
func (c *Chain) AddStub(stub Event) { c.last = headAt(stub) }

// Length is the number of events that have been added.
func (c *Chain) Length() int64 { return c.last.seq }

// HashAt reads the hash of one event. It is empty if the stream has no such event.
func HashAt(r Reader, stream string, seq int64) (Hash, error) {
	return Value[[]byte](r, "SELECT hash FROM events WHERE stream = ? AND seq = ?", stream, seq)
}
