package views

import (
	"fmt"
	"html"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/a-h/templ"
)

const (
	emojiStyle   = '\ufe0f'
	blankBraille = '\u2800'
)

// isHidden reports whether a character could go unseen, pass for a space, or change the order of
// the text around it. previous is the character before: an emoji's style selector hides nothing.
func isHidden(char, previous rune) bool {
	switch {
	case char < unicode.MaxASCII:
		return char < ' ' && char != '\n' && char != '\t'
	case char == emojiStyle:
		return !unicode.Is(unicode.So, previous)
	default:
		return !unicode.IsPrint(char) || char == blankBraille ||
			unicode.In(char, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
	}
}

func replaceHidden(text string, spell func(rune) string) string {
	var out strings.Builder
	previous := ' '
	for _, char := range text {
		if isHidden(char, previous) {
			out.WriteString(spell(char))
		} else {
			out.WriteRune(char)
		}
		previous = char
	}
	return out.String()
}

// Visible spells out hidden characters in plain text, for places that take no markup.
func Visible(text string) string {
	return replaceHidden(text, func(char rune) string { return fmt.Sprintf("[U+%04X]", char) })
}

// untrusted shows text that somebody else wrote, whole, with hidden characters as marked escapes.
func untrusted(text string) templ.Component {
	return templ.Raw(replaceHidden(html.EscapeString(text), func(char rune) string {
		return fmt.Sprintf(`<span class="escape">U+%04X</span>`, char)
	}))
}

// visibleJSON writes hidden characters as JSON's own escapes, so that an edit box shows them and gives them back.
func visibleJSON(text string) string {
	return replaceHidden(text, func(char rune) (escaped string) {
		for _, unit := range utf16.AppendRune(nil, char) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	})
}

// unixLines drops the carriage returns of prose from Windows, which would otherwise show as escapes.
func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
