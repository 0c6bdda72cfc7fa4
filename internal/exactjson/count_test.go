package exactjson

import (
	"strings"
	"testing"
)

func TestALongListIsRefusedBeforeItIsInMemory(t *testing.T) {
	listOf := func(field string, count int) []byte {
		return []byte(`{"cost": 5, "` + field + `": [` + strings.Repeat("{},", count-1) + `{}]}`)
	}
	var got sample
	err := Decode(listOf("items", 3*MaxListItems), &got)
	if err == nil || err.Error() != "items has more than 100000 items" || len(got.Items) > MaxListItems+1 {
		t.Errorf("got %v after %d items", err, len(got.Items))
	}
	if err := Decode(listOf("items", MaxListItems), &got); err != nil || len(got.Items) != MaxListItems {
		t.Errorf("the longest list: got %v and %d items", err, len(got.Items))
	}
	if err := Decode(listOf("args", 3*MaxListItems), &got); err != nil {
		t.Errorf("a raw value: %v", err)
	}
}

func TestValuesAreCountedOutsideStrings(t *testing.T) {
	for text, want := range map[string]int{
		`"a,[{"`:                   0,
		`[1, 2, 3]`:                3,
		`{"a": "\",", "b": [1]}`:   3,
		`{"a\\": [{}, {}], "b":0}`: 6,
	} {
		if got := CountValues(text); got != want {
			t.Errorf("CountValues(%s) = %d, want %d", text, got, want)
		}
	}
}
