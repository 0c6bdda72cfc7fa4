package review

import (
	"encoding/json"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/ids"
)

// Action is one exact thing that an agent wants to do.
type Action struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty" doc:"Any JSON. Every digit is kept."`
}

// Validate requires a name.
func (a Action) Validate() error { return check.Key("action.name", a.Name) }

// Digest covers the name and arguments. Key order and white space do not matter; every digit does.
// No arguments is the same as {}.
func (a Action) Digest() (string, error) {
	if exactjson.IsAbsent(a.Args) {
		a.Args = json.RawMessage("{}")
	}
	return digestOf(a)
}

// digestOf hashes the canonical JSON of a value.
func digestOf(value any) (string, error) {
	data, err := exactjson.Marshal(value)
	if err != nil {
		return "", err
	}
	canonical, err := exactjson.Canonical(data)
	if err != nil {
		return "", err
	}
	return ids.Digest(canonical), nil
}
