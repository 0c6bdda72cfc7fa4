package webtest

import (
	"context"
	"fmt"

	"github.com/chromedp/cdproto/cdp"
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

// Offline runs act with the browser's network cut.
func (b *Browser) Offline(act func()) {
	b.t.Helper()
	emulate := func(conditions ...*network.Conditions) {
		b.do("set the network", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
			params := network.EmulateNetworkConditionsByRuleParams{MatchedNetworkConditions: conditions}
			_, err := chromedp.Call(ctx, network.EmulateNetworkConditionsByRule, params)
			return err
		}))
	}
	emulate(&network.Conditions{Offline: true, DownloadThroughput: -1, UploadThroughput: -1})
	act()
	emulate(&network.Conditions{DownloadThroughput: -1, UploadThroughput: -1})
}

// DropCookies ends the session as its cookie's expiry would.
func (b *Browser) DropCookies() {
	b.t.Helper()
	b.do("drop cookies", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, network.ClearBrowserCookies, cdp.Empty{})
		return err
	}))
}
