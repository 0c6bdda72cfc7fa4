package yamlfile

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
)

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		clean,
		`{"rules": [{"name": "a"}]}`,
		"a: &x [1, {b: c}]\nd: *x\n",
		"release: >-\n  a\n  b\n",
		"```\ncount:\u00a01\n```",
		"? a\n: b\n",
		"%YAML 1.2\n---\n- - 'a'\n",
	} {
		f.Add([]byte(seed))
	}
	const fragments = `&a;a: &b;a: *;- &a;!;a: !;? ;? [a]: b;[a]: b;{a};{: };[? ];a: |;- >;&a a: *a;*a : b;` +
		`"\u12";"\ud800";"\ud800\u";"\x";"\U1";%;--- a;{a: [}];!!a b: c`
	for seed := range strings.SplitSeq(fragments, ";") {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var typed, again sample
		var raw json.RawMessage
		_, typedErr := Decode(data, &typed)
		_, rawErr := Decode(data, &raw)
		for _, err := range []error{typedErr, rawErr} {
			if _, explained := problem.As(err); err != nil && !explained {
				t.Fatalf("the error is not fit to show: %v", err)
			}
		}
		if rawErr == nil && len(raw) > 0 && exactjson.Check(raw) != nil {
			t.Fatalf("it became %s, which is not exact JSON", raw)
		}
		if typedErr != nil {
			return
		}
		written, _ := exactjson.Marshal(typed)
		if _, err := Decode(written, &again); err != nil || !reflect.DeepEqual(typed, again) {
			t.Fatalf("%s reads back as %+v, %v", written, again, err)
		}
	})
}

// Programs send JSON where people write YAML, and their text must come through whatever it holds.
func FuzzTextInJSON(f *testing.F) {
	for _, seed := range []string{
		"plain",
		"a: b # c",
		"tab\there",
		"\\u0041",
		"😀\u2028",
		"key:\u00a0value\n```",
		"'\"",
		"null",
		strings.Repeat("[", 600),
		" \n ",
		"\x7f\u0085\ufeff",
		"<<",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !check.Storable(text) || utf8.RuneCountInString(text) > 1000 {
			t.Skip()
		}
		written, _ := json.MarshalIndent(sample{Release: text, Rules: []rule{{Name: text}}}, "", "\t")
		var got sample
		if _, err := Decode(written, &got); err != nil || got.Release != text || got.Rules[0].Name != text {
			t.Fatalf("%s reads back as %+v, %v", written, got, err)
		}
	})
}
