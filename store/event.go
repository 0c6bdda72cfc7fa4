package store

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"time"
)

// Event is one entry of a stream's log.
type Event struct {
	Stream  string          `json:"-"`
	Seq     int64           `json:"seq"`
	Time    time.Time       `json:"time"`
	Type    string          `json:"type"`
	Version int             `json:"version"`
	Actor   string          `json:"actor" doc:"Kind and name, such as person:dana or agent:render."`
	Subject string          `json:"subject" doc:"The ID or name of what the event is about."`
	Data    json.RawMessage `json:"data"`
	Hash    Hash            `json:"hash" doc:"SHA-256 over the previous hash and this event."`
}

// Payload is the data of one type of event. Once released, its JSON never changes meaning:
// a new shape is a new Go type with the same EventType and a higher EventVersion() int.
type Payload interface {
	EventType() string
	// Describe continues the actor's name in the audit trail: "approved it".
	Describe() string
}

func versionOf(payload Payload) int {
	if versioned, ok := payload.(interface{ EventVersion() int }); ok {
		return versioned.EventVersion()
	}
	return 1
}

// Hash is a link of the chain. It is hex in JSON.
type Hash []byte

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// head is where a stream ends.
type head struct {
	seq  int64
	at   time.Time
	hash Hash
}

func headAt(e Event) head { return head{seq: e.Seq, at: e.Time, hash: e.Hash} }

// chain hashes every stored field, each prefixed with its length so that none can borrow from the next.
func chain(previous Hash, e Event) Hash {
	message := make([]byte, 0, 256+len(e.Data))
	for _, number := range []int64{e.Seq, Micros(e.Time), int64(e.Version)} {
		message = binary.BigEndian.AppendUint64(message, uint64(number))
	}
	fields := [][]byte{previous, []byte(e.Stream), []byte(e.Type), []byte(e.Actor), []byte(e.Subject), e.Data}
	for _, field := range fields {
		message = binary.BigEndian.AppendUint64(message, uint64(len(field)))
		message = append(message, field...)
	}
	sum := sha256.Sum256(message)
	return sum[:]
}

// WithNote ends a description with someone's own words, if there are any.
func WithNote(description, note string) string {
	if note == "" {
		return description
	}
	return description + ": “" + note + "”"
}

func (h Hash) String() string { return hex.EncodeToString(h) }
