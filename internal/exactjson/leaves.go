package exactjson

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Leaf is a string, number, boolean or null inside a JSON text.
type Leaf struct {
	Path  []string        // These are the keys and list positions that lead to it.
	Value json.RawMessage // It is exactly as the text has it.
	start int
}

// Leaves lists up to limit leaves of a well-formed text, in the order written.
func Leaves(data []byte, limit int) []Leaf {
	decoder := jsontext.NewDecoder(bytes.NewReader(data))
	var leaves []Leaf
	for len(leaves) < limit {
		container, read := decoder.StackIndex(decoder.StackDepth())
		atKey := container == '{' && read%2 == 0
		kind := decoder.PeekKind()
		if atKey || kind == '{' || kind == '}' || kind == '[' || kind == ']' {
			if _, err := decoder.ReadToken(); err != nil {
				break
			}
			continue
		}
		value, err := decoder.ReadValue()
		if err != nil {
			break
		}
		end := int(decoder.InputOffset())
		start := end - len(value)
		path := slices.Collect(decoder.StackPointer().Tokens())
		leaves = append(leaves, Leaf{Path: path, Value: data[start:end], start: start})
	}
	return leaves
}

// Replace returns a copy of the text that the leaf came from, with another value in its place and every other byte
// as it was. The text's other leaves do not fit the copy.
func (l Leaf) Replace(data []byte, value json.RawMessage) []byte {
	return slices.Concat(data[:l.start], value, data[l.start+len(l.Value):])
}
