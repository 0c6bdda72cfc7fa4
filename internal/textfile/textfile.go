// Package textfile reads text as editors and spreadsheets really save it.
package textfile

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/sluice-console/sluice/internal/problem"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// TrimBOM returns data without the UTF-8 byte order mark that Windows tools put at its start.
// It changes nothing else, so it suits formats that must be UTF-8, such as JSON.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

// Decode returns UTF-8 with "\n" line ends and no byte order mark.
// It takes UTF-8, UTF-16 and, failing those, Windows-1252.
func Decode(data []byte) (string, error) {
	decoded, err := guessEncoding(data).NewDecoder().Bytes(data)
	if err != nil || bytes.ContainsRune(decoded, 0) {
		return "", problem.New(problem.Malformed, "malformed", "the file is not text (it holds NUL bytes); save it as UTF-8")
	}
	for len(TrimBOM(decoded)) < len(decoded) { // each tool that saved the file may have added a mark
		decoded = TrimBOM(decoded)
	}
	text := strings.TrimSuffix(string(decoded), "\x1a") // old Windows tools end a file with Ctrl-Z
	return lineEnds.Replace(text), nil
}

func guessEncoding(data []byte) encoding.Encoding {
	twoBytes := len(data) >= 2
	switch {
	case twoBytes && ((data[0] == 0xff && data[1] == 0xfe) || (data[0] != 0 && data[1] == 0)):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case twoBytes && ((data[0] == 0xfe && data[1] == 0xff) || (data[0] == 0 && data[1] != 0)):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case utf8.Valid(data):
		return encoding.Nop
	default:
		return charmap.Windows1252
	}
}
