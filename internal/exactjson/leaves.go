package exactjson

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Leaf is a string, number, boolean or null inside a JSON text.
type Leaf struct {
	Path  []string        // These are the keys and list positions that lead to it.
	Value json.RawMessage // It is exactly as the text has it.
	start int
}

// Leaves yields the leaves of a well-formed text, in the order written. It reads only as far as it is asked to.
func Leaves(data []byte) iter.Seq[Leaf] {
	return func(yield func(Leaf) bool) {
		decoder := jsontext.NewDecoder(bytes.NewReader(data))
		for {
			leaf, err := nextLeaf(decoder, data)
			if err != nil || !yield(leaf) {
				return
			}
		}
	}
}

func nextLeaf(decoder *jsontext.Decoder, data []byte) (Leaf, error) {
	for !isAtLeaf(decoder) {
		if _, err := decoder.ReadToken(); err != nil {
			return Leaf{}, err
		}
	}
	value, err := decoder.ReadValue()
	if err != nil {
		return Leaf{}, err
	}
	end := int(decoder.InputOffset())
	start := end - len(value)
	return Leaf{Path: slices.Collect(decoder.StackPointer().Tokens()), Value: data[start:end], start: start}, nil
}

func isAtLeaf(decoder *jsontext.Decoder) bool {
	if container, read := decoder.StackIndex(decoder.StackDepth()); container == '{' && read%2 == 0 {
		return false // A key comes next.
	}
	kind := decoder.PeekKind()
	return kind != '{' && kind != '}' && kind != '[' && kind != ']'
}

// Replace returns a copy of the text that the leaf came from, with another value in its place and every other byte
// as it was. The text's other leaves do not fit the copy.
func (l Leaf) Replace(data []byte, value json.RawMessage) []byte {
	return slices.Concat(data[:l.start], value, data[l.start+len(l.Value):])
}
