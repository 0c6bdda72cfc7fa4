package exactjson

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxListItems is the longest list that Decode turns into a slice. Three bytes of JSON can become a struct of
// hundreds, so a longer one is refused before it is in memory. A list inside a raw value may have any length.
const MaxListItems = 100_000

var errListTooLong = errors.New("the list is too long")

// limitLists runs before each value is decoded, and leaves the decoding to the usual code.
var limitLists = json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, _ any) error {
	container, itemsRead := decoder.StackIndex(decoder.StackDepth())
	if container == '[' && itemsRead >= MaxListItems {
		return errListTooLong
	}
	return json.SkipFunc
}))

func mayHoldLongList(data []byte) bool { return bytes.Count(data, []byte(",")) >= MaxListItems }

// CountValues is the number of values inside a JSON text, with an empty object or list counted twice.
// It allocates nothing, and does not check that the text is well formed.
func CountValues[Text string | []byte](text Text) int {
	count := 0
	inString := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == ',' || c == '{' || c == '['):
			count++
		}
	}
	return count
}
