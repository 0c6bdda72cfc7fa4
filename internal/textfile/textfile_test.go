package textfile

import (
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/problem"
)

func TestAFileInOneEncodingIsRead(t *testing.T) {
	for name, c := range map[string]struct{ data, want string }{
		"UTF-8":                     {"löschen\r\ncafé", "löschen\ncafé"},
		"UTF-8 with two marks":      {"\ufeff\ufefflöschen", "löschen"},
		"UTF-8 that holds U+FFFD":   {"ö\ufffd", "ö\ufffd"},
		"Windows-1252":              {"l\xf6schen \x84caf\xe9\x93 \x805", "löschen „café“ €5"},
		"UTF-16, little-endian":     {"\xff\xfe\xf6\x00\x3d\xd8\x00\xde", "ö😀"},
		"UTF-16, big-endian":        {"\xfe\xff\x00\xf6\xd8\x3d\xde\x00", "ö😀"},
		"UTF-16 with no mark":       {"a\x00\xf6\x00", "aö"},
		"UTF-16 that holds U+FFFD":  {"a\x00\xfd\xff", "a\ufffd"},
		"UTF-16 that ends with ^Z":  {"a\x00\x1a\x00", "a"},
		"UTF-16 with only its mark": {"\xff\xfe", ""},
	} {
		if got, err := Decode([]byte(c.data)); err != nil || got != c.want {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, c.want)
		}
	}
}

func TestAMixedOrDamagedFileIsRefusedWithItsLine(t *testing.T) {
	const mixed, damaged = "the file mixes encodings: the byte ", "the file is UTF-16, but"
	for name, c := range map[string]struct{ data, want string }{
		"a stray byte after UTF-8":     {"löschen\n\n# caf\xe9\n", "line 3: " + mixed + "0xE9 ('é'"},
		"a stray byte before UTF-8":    {"# caf\xe9\nlöschen", "is not UTF-8, but line 2 has"},
		"a stray byte after a mark":    {"\ufeffa\r\nb\rcaf\xe9", "line 3: " + mixed + "0xE9"},
		"UTF-8 that is cut short":      {"ö\n\xe2\x82", "line 2: " + mixed + "0xE2"},
		"Windows-1252 that is unclear": {"\x84gro\xdf\x93", "line 1: " + mixed + "0x84"},
		"UTF-16 with an odd byte":      {"\xff\xfea\x00\n\x00b", "line 2: " + damaged},
		"a lone first surrogate":       {"a\x00\n\x00\x3d\xd8\n\x00b\x00", "line 2: " + damaged},
		"a lone second surrogate":      {"\xfe\xff\xde\x00\x00\n", "line 1: " + damaged},
	} {
		_, err := Decode([]byte(c.data))
		if !problem.Is(err, problem.Malformed) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
