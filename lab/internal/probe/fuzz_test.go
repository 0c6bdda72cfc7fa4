package probe_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/lab/internal/probe"
)

// Output keeps its meaning, digit for digit, and a path leads where its steps do one at a time.
func FuzzOutput(f *testing.F) {
	f.Add([]byte(`{"items": [{"n": 9007199254740993}]}`), "items.0.n")
	f.Add([]byte("\ufeff[1.0, true]\r\n"), "#")
	f.Add([]byte("1 2"), "")
	f.Add([]byte(`{"#": {"-1": null}}`), ".#..-1")
	f.Fuzz(func(t *testing.T, output []byte, path string) {
		tree := probe.Parse(output)
		if _, plain := tree.(string); !plain {
			if written, err := json.Marshal(tree); err != nil || !reflect.DeepEqual(probe.Parse(written), tree) {
				t.Fatalf("%#v, written as %s, reads otherwise (%v)", tree, written, err)
			}
		}
		found, err := probe.Select(tree, path)
		if err != nil && (!errors.Is(err, probe.ErrNoField) || probe.Field(tree, path) != "") {
			t.Fatalf("the error is %v, and the field %q", err, probe.Field(tree, path))
		}
		var lost error
		for step := range strings.SplitSeq(path, ".") {
			tree, lost = probe.Select(tree, step)
			if lost != nil {
				break
			}
		}
		if (err == nil) != (lost == nil) || !reflect.DeepEqual(found, tree) {
			t.Fatalf("the path gives %#v (%v), and its steps %#v (%v)", found, err, tree, lost)
		}
	})
}

// References names just the variables that Expand needs, and a value goes in as it is.
func FuzzExpand(f *testing.F) {
	f.Add("http://127.0.0.1:${port.a}/${run}", "${run}")
	f.Add("$${kept} $$${run} ${a${b}} ${", "$1")
	f.Fuzz(func(t *testing.T, text, value string) {
		if strings.Contains(text, "env.") || strings.Contains(text, "\x00") {
			t.Skip("the environment stays out of this, and NUL marks where values go")
		}
		caller := probe.Caller{Variables: probe.NewVariables(nil)}
		names := probe.References(text)
		if _, err := caller.Expand(text); (err != nil) != (len(names) > 0) {
			t.Fatalf("it refers to %q, and with no variables the error is %v", names, err)
		}
		expand := func(value string) string {
			for _, name := range names {
				caller.Variables.Set(name, value)
			}
			expanded, err := caller.Expand(text)
			if err != nil {
				t.Fatal(err)
			}
			return expanded
		}
		marked := expand("\x00")
		got := expand(value)
		if strings.Count(marked, "\x00") != len(names) || got != strings.ReplaceAll(marked, "\x00", value) {
			t.Fatalf("%q in the places of %q gives %q", value, marked, got)
		}
	})
}
