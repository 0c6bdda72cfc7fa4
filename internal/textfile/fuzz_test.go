package textfile

import (
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/sluice-console/sluice/internal/problem"
)

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		"a,b\r\nc\r",
		"\xef\xbb\xbfcafé",
		"caf\xe9",
		"\xff\xfea\x00",
		"\x00a\x00b",
		"end\x1a",
		"\xef\xbb\xbfcaf\xe9",
		"日本語\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := Decode(data)
		if err != nil {
			if !problem.Is(err, problem.Malformed) {
				t.Fatalf("the error is not fit to show: %v", err)
			}
			return
		}
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\r") || strings.HasPrefix(text, "\ufeff") {
			t.Fatalf("%q is not clean", text)
		}
		saved := strings.ReplaceAll(text, "\n", "\r\n") + "\r\n"
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(saved)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(saved)
		for _, variant := range []string{saved, "\ufeff" + saved, saved + "\x1a", little, big} {
			if again, err := Decode([]byte(variant)); err != nil || again != text+"\n" {
				t.Fatalf("%q, saved as %q, reads as %q (%v)", text, variant, again, err)
			}
		}
	})
}
