package client

import "time"

// Money is an exact decimal amount in the project's currency, such as "12.50".
type Money string

// Duration is a time.Duration as the API writes it: Duration(2 * time.Hour).
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// Irreversibility is how hard an action is to take back.
type Irreversibility string

// The levels. Sluice assumes Costly.
const (
	Irreversible Irreversibility = "irreversible"
	Costly       Irreversibility = "costly"
	Reversible   Irreversibility = "reversible"
)

// Action is one exact thing to do. Args is anything that encodes as JSON.
type Action struct {
	Name string `json:"name"`
	Args any    `json:"args,omitempty"`
}

// Evidence is something for a reviewer to look at.
type Evidence struct {
	Label string `json:"label,omitempty"`
	// Type is text (the default), markdown, json, diff, link, media (a URL) or file (an ID from Upload).
	Type    string `json:"type,omitempty"`
	Content any    `json:"content"`
}
