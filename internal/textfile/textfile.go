// Package textfile reads text as editors and spreadsheets really save it.
package textfile

import (
	"bytes"
	"encoding/binary"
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

// Decode returns UTF-8 with "\n" line ends and no byte order mark. It takes UTF-8, UTF-16 and,
// failing those, Windows-1252.
//
// The whole file must be in one of them. If one stray byte could make a UTF-8 file count as Windows-1252,
// every "ö" in it would become "Ã¶", and a rule that names such a word would stop matching with no error.
func Decode(data []byte) (string, error) {
	text, err := DecodeUnchecked(data)
	if err != nil {
		return "", err
	}
	if order := utf16Order(data); order != nil {
		err = checkUTF16(data, order)
	} else {
		err = checkUnmixed(data)
	}
	if err != nil {
		return "", err
	}
	return text, nil
}

// DecodeUnchecked is like Decode, but it accepts a mixed or damaged file, and may garble characters beyond ASCII.
// Use it only where that cannot go unnoticed: the text that matters is ASCII, or a digest is compared afterwards.
func DecodeUnchecked(data []byte) (string, error) {
	decoded, err := guessEncoding(data).NewDecoder().Bytes(data)
	if err != nil || bytes.ContainsRune(decoded, 0) {
		const detail = "the file is not text (it holds NUL bytes); save it as UTF-8"
		return "", problem.New(problem.Malformed, "malformed", detail)
	}
	for len(TrimBOM(decoded)) < len(decoded) { // each tool that saved the file may have added a mark
		decoded = TrimBOM(decoded)
	}
	text := strings.TrimSuffix(string(decoded), "\x1a") // old Windows tools end a file with Ctrl-Z
	return lineEnds.Replace(text), nil
}

func guessEncoding(data []byte) encoding.Encoding {
	switch order := utf16Order(data); {
	case order == binary.LittleEndian:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case order == binary.BigEndian:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case utf8.Valid(data):
		return encoding.Nop
	default:
		return charmap.Windows1252
	}
}

// utf16Order returns the byte order of a UTF-16 file, and nil for any other file.
// A UTF-16 file starts with a byte order mark, or with a character that has one zero byte.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case (data[0] == 0xff && data[1] == 0xfe) || (data[0] != 0 && data[1] == 0):
		return binary.LittleEndian
	case (data[0] == 0xfe && data[1] == 0xff) || (data[0] == 0 && data[1] != 0):
		return binary.BigEndian
	default:
		return nil
	}
}
