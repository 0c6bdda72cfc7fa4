package exactjson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/textfile"
)

// meaning is the standard library's reading, with numbers as they were written.
func meaning(t *testing.T, data []byte) (value any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil || !json.Valid(data) {
		t.Fatalf("%q was accepted, and is not JSON: %v", data, err)
	}
	return value
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"b": [1.0, -0, 9007199254740993], "a": "\u00e9\ud83d\ude00"}`,
		`{"a": 1, "\u0061": 2}`,
		`"\u0000"`,
		`"\\u0000"`,
		"\ufeff[]",
		`1 2`,
		`"\ud800"`,
		`1e999`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var raw json.RawMessage
		err := Decode(data, &raw)
		data = textfile.TrimBOM(data)
		if checkErr := Check(data); (err == nil) != (checkErr == nil) {
			t.Fatalf("Decode says %v, and Check says %v", err, checkErr)
		}
		if err != nil {
			if _, explained := problem.As(err); !explained {
				t.Fatalf("the error is not fit to show: %v", err)
			}
			return
		}
		canonical, err := Canonical(raw)
		if err != nil || !reflect.DeepEqual(meaning(t, canonical), meaning(t, data)) {
			t.Fatalf("the canonical form %s means something else (%v)", canonical, err)
		}
		respelt, _ := json.MarshalIndent(meaning(t, data), "", " ") // other key order, spaces and escapes
		if again, err := Canonical(respelt); err != nil || !bytes.Equal(again, canonical) {
			t.Fatalf("one value has the canonical forms %s and %s (%v)", canonical, again, err)
		}
	})
}
