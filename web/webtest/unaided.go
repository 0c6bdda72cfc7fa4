package webtest

import (
	"context"
	"fmt"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// WithoutScripts blocks the console's modules on later pages.
// The content policy allows no other script, so only the test's own scripts run.
func (b *Browser) WithoutScripts() {
	b.t.Helper()
	b.scriptless = true
	b.do("block scripts", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, network.SetBlockedURLs, network.SetBlockedURLsParams{
			URLPatterns: []*network.BlockPattern{{URLPattern: b.url + "/static/*.js", Block: true}},
		})
		return err
	}))
}

// TabTo presses Tab until the focus is on a control whose text or label holds the text.
func (b *Browser) TabTo(text string) {
	b.t.Helper()
	const moreThanAnyPageHas = 150
	arrived := fmt.Sprintf(`(e => e.matches("a, button, summary, input, select, textarea") &&
		(e.ariaLabel ?? e.labels?.[0]?.textContent ?? e.innerText).includes(%q))(document.activeElement)`, text)
	for range moreThanAnyPageHas {
		b.Press(Tab)
		if b.Eval(arrived) == "true" {
			return
		}
	}
	b.t.Fatalf("Tab never reaches %q:\n%s", text, b.Text("body"))
}

// FollowByKeys is Follow with no mouse.
func (b *Browser) FollowByKeys(text string) {
	b.t.Helper()
	b.TabTo(text)
	b.Loads(func() { b.Press(Enter) })
}
