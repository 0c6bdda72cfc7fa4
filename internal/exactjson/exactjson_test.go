package exactjson

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
)

type sample struct {
	Title string          `json:"title"`
	Count int             `json:"count"`
	Cost  money.Amount    `json:"cost"`
	At    time.Time       `json:"at"`
	Args  json.RawMessage `json:"args"`
	Items []struct {
		Label string `json:"label"`
	} `json:"items"`
}

func TestBadInputNamesItsField(t *testing.T) {
	for input, want := range map[string]string{
		`{"title":"a","title":"b"}`:     "title is a duplicate key",
		`{"args":{"to":1,"\u0074o":2}}`: "args.to is a duplicate key",
		`{"Title":"a"}`: "Title is not a known field; " +
			"the fields here are args, at, cost, count, items, title",
		`{"items":[{"label":1}]}`:               "items[0].label must be a string",
		`{"count":1.5}`:                         "count must be a whole number",
		`{"cost":"$5"}`:                         "cost must be a decimal amount",
		`{"at":"tomorrow"}`:                     "at must be an RFC 3339 time",
		`{"args":{"a":["x\u0000"]}}`:            "args.a[0] holds a NUL",
		`{"title":"\ud800"}`:                    "title is not valid JSON",
		"{\"title\":\"\xff\"}":                  "title is not valid JSON",
		`{"title":"a"} {}`:                      "not valid JSON",
		`[]`:                                    "the document must be an object",
		`{"args":` + strings.Repeat("[", 10000): "nested more than 64 deep",
	} {
		err := Decode([]byte(input), &sample{})
		if _, ok := problem.As(err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("Decode(%.40s) = %v, want %q", input, err, want)
		}
	}
}

func TestDepthLimitIsExact(t *testing.T) {
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	if Check(nested(MaxDepth)) != nil || Check(nested(MaxDepth+1)) == nil {
		t.Errorf("the limit is not %d", MaxDepth)
	}
}

func TestCanonicalKeepsDigitsAndIgnoresLayout(t *testing.T) {
	got, err := Canonical([]byte(`{ "b": [9007199254740993, 1.0, 1e2], "a": "\u0041<" }`))
	if want := `{"a":"A<","b":[9007199254740993,1.0,1e2]}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
