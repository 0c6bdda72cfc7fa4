package policy

import "encoding/json"

// Plainness is what a review's facts say of a shell line: whether its words tell all that it would do.
type Plainness int

// No rule and no allowance approves what is NotPlain. An allowance also needs a shell line to be Plain.
const (
	PlainUnstated Plainness = iota
	Plain
	NotPlain
)

// PlainnessOf reads the fact "plain". Any value but true is NotPlain, so a mistake in it leaves the call to a person.
func PlainnessOf(facts json.RawMessage) Plainness {
	var fields map[string]json.RawMessage
	if len(facts) == 0 || json.Unmarshal(facts, &fields) != nil {
		return PlainUnstated
	}
	value, stated := fields["plain"]
	switch {
	case !stated:
		return PlainUnstated
	case string(value) == "true":
		return Plain
	default:
		return NotPlain
	}
}
