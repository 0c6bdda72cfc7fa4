package textfile

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/sluice-console/sluice/internal/problem"
)

// checkUnmixed refuses data that has both a UTF-8 character of several bytes and a byte that is not UTF-8.
// A byte order mark counts as such a character.
//
// A few pairs of Windows-1252 characters, such as ß“, are also one UTF-8 character. Nothing tells such
// a file from a mixed one, so it is refused too. Saving it as UTF-8 mends it.
func checkUnmixed(data []byte) error {
	if utf8.Valid(data) {
		return nil
	}
	strayAt, utf8At := -1, -1
	for at := 0; at < len(data); {
		char, size := utf8.DecodeRune(data[at:])
		if size > 1 && utf8At < 0 {
			utf8At = at
		}
		if size == 1 && char == utf8.RuneError && strayAt < 0 {
			strayAt = at
		}
		at += size
	}
	if utf8At < 0 {
		return nil
	}
	const detail = "the file mixes encodings: the byte 0x%02X (%q in Windows-1252) is not UTF-8, " +
		"but line %d has bytes that are; retype any character that looks wrong, and save the whole file as UTF-8"
	stray := data[strayAt]
	strayLine, utf8Line := lineAfter(string(data[:strayAt])), lineAfter(string(data[:utf8At]))
	return atLine(strayLine, fmt.Sprintf(detail, stray, charmap.Windows1252.DecodeByte(stray), utf8Line))
}

// checkUTF16 refuses data that holds half of a character: one surrogate alone, or an odd byte at the end.
func checkUTF16(data []byte, order binary.ByteOrder) error {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	// Decoding replaces a lone surrogate, so the first unit that does not come back is the damaged one.
	again := utf16.Encode(utf16.Decode(units))
	intact := 0
	for intact < len(units) && units[intact] == again[intact] {
		intact++
	}
	if 2*intact == len(data) {
		return nil
	}
	const detail = "the file is UTF-16, but here it is cut short, damaged or in another encoding; " +
		"retype any character that looks wrong, and save the whole file as UTF-8"
	return atLine(lineAfter(string(utf16.Decode(units[:intact]))), detail)
}

// lineAfter returns the number of the line on which the character that follows before stands.
func lineAfter(before string) int { return 1 + strings.Count(lineEnds.Replace(before), "\n") }

func atLine(line int, detail string) error {
	return problem.New(problem.Malformed, "malformed", "line %d: %s", line, detail).With("line", line)
}
