package views

import (
	"html"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/a-h/templ"
)

var (
	anyTag = regexp.MustCompile(`<[^>]*>?`)
	// tameTag is all the markup that an agent's text may lead to.
	tameTag = regexp.MustCompile(`^(</?(p|b|em|strong|del|code|pre|ul|ol|li|blockquote` +
		`|table|thead|tbody|tr|th|td|br|hr|a|div|span)>` +
		`|<(div class="markdown"|span class="escape"|pre[^<>]*|ol start="\d+"|code class="language-[^"<>]*")>` +
		`|<a href="(?i:https?)://[^"<>]*" title="[^"<>]*" target="_blank" rel="noopener noreferrer">)$`)
	spelledOut = regexp.MustCompile(`<span class="escape">U\+[0-9A-F]{4,6}</span>`)
)

// deceives is a narrower list than isHidden's, from other tables: controls, formats and odd spaces.
func deceives(char rune) bool {
	return !strings.ContainsRune(" \n\t", char) && unicode.In(char, unicode.Cc, unicode.Cf, unicode.Z)
}

func asHTML(t *testing.T, component templ.Component) string {
	t.Helper()
	var out strings.Builder
	if err := component.Render(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func FuzzMarkdown(f *testing.F) {
	for _, seed := range []string{
		"# Head\n*a* **b** ~~c~~ `d`\n\n3. e\n> f\n\n---",
		"<script>alert(1)</script>",
		"[a](javascript:alert(1)) ![b](https://example.org/\"x)",
		"```go\" onclick=\"x\n<b>\n```",
		"a|b\n-|:-:\nc|d",
		"&#x202e;&rlm;&nbsp;\u200b",
		"[a]\n\n[a]: https://example.org",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		page := asHTML(t, markdown(source))
		depth := 0
		for _, tag := range anyTag.FindAllString(page, -1) {
			switch {
			case !tameTag.MatchString(tag):
				t.Fatalf("%q led to %s", source, tag)
			case strings.HasPrefix(tag, "</"):
				depth--
			case tag != "<br>" && tag != "<hr>":
				depth++
			}
		}
		if depth != 0 || strings.ContainsFunc(page, deceives) {
			t.Fatalf("%q leaves a tag open or a character hidden: %q", source, page)
		}
	})
}

func FuzzVisible(f *testing.F) {
	for _, seed := range []string{
		"plain <b> & \"quoted\"",
		"rm\u200b -rf \u202e/",
		"❤\ufe0f a\ufe0f",
		"\x1b[2J\x7f\r",
		"\U000e0041",
		"\xff",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		plain := Visible(text)
		marked := asHTML(t, untrusted(text))
		if strings.ContainsFunc(plain+marked, deceives) || !utf8.ValidString(plain+marked) || Visible(plain) != plain {
			t.Fatalf("%q is shown as %q and %q", text, plain, marked)
		}
		bracketed := spelledOut.ReplaceAllStringFunc(marked, func(span string) string {
			return "[" + anyTag.ReplaceAllString(span, "") + "]"
		})
		if strings.ContainsAny(bracketed, `<>"'`) || html.UnescapeString(bracketed) != plain {
			t.Fatalf("%q is %q as text, and %q on a page", text, plain, marked)
		}
		if utf8.RuneCountInString(plain) < utf8.RuneCountInString(text) {
			t.Fatalf("%q lost something: %q", text, plain)
		}
	})
}
