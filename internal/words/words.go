// Package words shapes the English that events, messages and pages share.
package words

import (
	"fmt"
	"unicode"
	"unicode/utf8"
)

// Count gives "1 alert" or "3 alerts", for a noun whose plural ends in s.
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Capitalized makes the first letter a capital.
func Capitalized[T ~string](text T) string {
	first, size := utf8.DecodeRuneInString(string(text))
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + string(text[size:])
}

// Clip shortens text to limit characters, the last of which is then an ellipsis.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if characters := []rune(text); len(characters) > limit {
		return string(characters[:limit-1]) + "…"
	}
	return text
}
