package exactjson

import (
	"bytes"
	"encoding/json"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Canonical rewrites a value as RFC 8785 does (keys sorted, no white space, one spelling
// for each string), except that numbers stay as they were written. Stored digests depend on it.
func Canonical(data []byte) ([]byte, error) {
	value := jsontext.Value(slices.Clone(data))
	err := value.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false))
	return value, explain(err)
}

// Marshal is json.Marshal without HTML escapes, so that raw values come out as they went in.
func Marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// unmarshalOptions follow encoding/json, but skip its first pass over the whole text.
var unmarshalOptions = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// Unmarshal reads what Marshal wrote. For anybody else's JSON, use Decode.
func Unmarshal(data []byte, v any) error { return jsonv2.Unmarshal(data, v, unmarshalOptions) }

// Indent lays a value out for reading, and keeps its key order and digits.
// What is not JSON comes back unchanged.
func Indent(data []byte) string {
	var out bytes.Buffer
	if json.Indent(&out, data, "", "  ") != nil {
		return string(data)
	}
	return out.String()
}

// IsAbsent reports whether a raw field was left out or null.
func IsAbsent(data []byte) bool { return len(data) == 0 || string(data) == "null" }
