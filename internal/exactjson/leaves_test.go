package exactjson

import (
	"encoding/json"
	"slices"
	"testing"
)

func FuzzReplacingALeafChangesNoOther(f *testing.F) {
	f.Add([]byte(` { "a/b~" : [ 1.0 , {"": "\u00e9"}, [], null ] , "c" : true } `))
	f.Add([]byte(`"alone"`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if Check(data) != nil {
			return
		}
		before := slices.Collect(Leaves(data))
		for i, leaf := range before {
			after := slices.Collect(Leaves(leaf.Replace(data, json.RawMessage(`"new"`))))
			want := slices.Clone(before)
			want[i].Value = json.RawMessage(`"new"`)
			same := func(a, b Leaf) bool { return slices.Equal(a.Path, b.Path) && slices.Equal(a.Value, b.Value) }
			if !slices.EqualFunc(after, want, same) {
				t.Fatalf("replacing %q in %s gives %v", leaf.Path, data, after)
			}
		}
	})
}

func TestLeavesKeepTheirPathsAndSpelling(t *testing.T) {
	var got []string
	for leaf := range Leaves([]byte(`{"a/b": [1.0, {"c": "\u00e9"}, []], "d": null}`)) {
		got = append(append(got, leaf.Path...), string(leaf.Value))
	}
	if want := []string{"a/b", "0", "1.0", "a/b", "1", "c", `"\u00e9"`, "d", "null"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
