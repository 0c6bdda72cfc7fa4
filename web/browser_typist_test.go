package web_test

import (
	"fmt"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/webtest"
)

// typist is a browser whose person has no mouse: it gets to everything with Tab, and types what it fills in.
type typist struct {
	*webtest.Browser
	t    testing.TB
	site *webtest.Site
}

func newTypist(t testing.TB, s *webtest.Site) typist {
	return typist{webtest.NewBrowser(t, s.URL), t, s}
}

func newScriptlessTypist(t testing.TB, s *webtest.Site) typist {
	k := newTypist(t, s)
	k.WithoutScripts()
	return k
}

func (k typist) as(person policy.Actor) typist {
	k.t.Helper()
	k.Open(k.site.SignInLink(person))
	return k
}

// reach tabs to an element that matches and holds the text, and wants it to show that it has focus.
func (k typist) reach(selector, text string) {
	k.t.Helper()
	const mostStops = 200
	arrived := fmt.Sprintf(`(e => e.matches(%q) && e.innerText.includes(%q) &&
		getComputedStyle(e).outlineStyle !== "none")(document.activeElement)`, selector, text)
	const beforeSkipLink = `document.activeElement === document.body && !document.querySelector("[autofocus]") &&
		document.querySelector(".skip") !== null`
	if k.Eval(beforeSkipLink) == "true" {
		k.Press(webtest.Tab + webtest.Enter) // past the rail
	}
	for range mostStops {
		if k.Eval(arrived) == "true" {
			return
		}
		k.Press(webtest.Tab)
	}
	k.t.Fatalf("Tab never gets to %s with %q in:\n%s", selector, text, k.Text("body"))
}

// Follow presses Enter on a link or a button, and waits for the next page.
func (k typist) Follow(text string) {
	k.t.Helper()
	k.reach("main a, main button", text)
	k.Loads(func() { k.Press(webtest.Enter) })
}

// Toggle presses Space on a summary, a checkbox or a radio button.
func (k typist) Toggle(selector, text string) {
	k.t.Helper()
	k.reach(selector, text)
	k.Press(" ")
}

// Fill types over a field. For a select, the value is the start of an option's label.
func (k typist) Fill(selector, value string) {
	k.t.Helper()
	k.reach(selector, "")
	k.Eval("document.activeElement.select?.()") // as Ctrl+A would
	k.Press(value)
}
