package webtest

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
)

// Keys that Press takes besides letters.
const (
	Enter  = kb.Enter
	Tab    = kb.Tab
	Escape = kb.Escape
	Down   = kb.ArrowDown
	Up     = kb.ArrowUp
	Left   = kb.ArrowLeft
	Right  = kb.ArrowRight
)

// patience is how long a step may take. It is generous, since only a test that is failing waits that long.
const patience = 2 * time.Minute

// notAskedYet makes notifications look as in a new profile. The headless shell would deny them from the start.
const notAskedYet = `Object.defineProperty(Notification, "permission", {value: "default"})`

// Browser is one person's Chromium. Selectors are CSS.
type Browser struct {
	t   testing.TB
	ctx context.Context
	url string

	scriptless bool
}

// NewBrowser starts Chromium for the server at url, until the test ends.
// It prefers the headless shell, which has the same engine and spends no time on a browser's own windows.
func NewBrowser(t testing.TB, url string) *Browser {
	t.Helper()
	testenv.Slow(t, "it drives a browser")
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(patience),
	)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium will not start as root otherwise
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(func() {
		stop()
		stopAllocator()
	})
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(wideWidth, wideHeight)); err != nil {
		t.Fatal(err)
	}
	b := &Browser{t: t, ctx: ctx, url: url}
	b.BeforeEachPage(watchForErrors)
	b.BeforeEachPage(notAskedYet)
	return b
}

// Browser starts Chromium with a member signed in, on the queue.
func (s *Site) Browser(person policy.Actor) *Browser {
	s.T.Helper()
	b := NewBrowser(s.T, s.URL)
	b.Open(s.SignInLink(person))
	return b
}

// Reuse signs a member in to this site in a browser that a parent test has started, which saves starting one.
func (s *Site) Reuse(started *Browser, person policy.Actor) *Browser {
	s.T.Helper()
	b := &Browser{t: s.T, ctx: started.ctx, url: s.URL, scriptless: started.scriptless}
	b.Open(s.SignInLink(person))
	return b
}

// ReuseAt is Reuse for a test that starts on another page than the queue. It saves loading the queue first.
func (s *Site) ReuseAt(started *Browser, person policy.Actor, path string) *Browser {
	s.T.Helper()
	b := &Browser{t: s.T, ctx: started.ctx, url: s.URL, scriptless: started.scriptless}
	address, err := url.Parse(s.URL)
	s.OK(err)
	for _, cookie := range s.SignedIn(person).Jar.Cookies(address) {
		b.do("sign in", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
			params := network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: s.URL}
			_, err := chromedp.Call(ctx, network.SetCookie, params)
			return err
		}))
	}
	b.Open(path)
	return b
}

func (b *Browser) do(what string, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%s: %v", what, err)
	}
}

// BeforeEachPage runs JavaScript in every page that loads from now on, ahead of the page's own.
func (b *Browser) BeforeEachPage(script string) {
	b.t.Helper()
	b.do("add a script", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		params := page.AddScriptToEvaluateOnNewDocumentParams{Source: script}
		_, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, params)
		return err
	}))
}

// Eval runs JavaScript in the page, and returns the result as text.
func (b *Browser) Eval(script string) string {
	b.t.Helper()
	result, err := b.try(script)
	if err != nil {
		b.t.Fatalf("%.200s: %v", script, err)
	}
	return result
}

func (b *Browser) try(script string) (string, error) {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	awaited := "(async () => String(await (" + script + ")))()"
	return chromedp.Run(ctx, chromedp.Evaluate[string](awaited, chromedp.EvalAwaitPromise))
}

// Until waits for a JavaScript condition, across page loads.
func (b *Browser) Until(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		if result, _ := b.try("Boolean(await (" + condition + "))"); result == "true" {
			return
		}
		if time.Now().After(deadline) {
			text, _ := b.try("location.href + '\\n' + document.body.innerText")
			b.t.Fatalf("never true: %s\n%.3000s", condition, text)
		}
	}
}

// Open loads a path or a URL, and waits until the page is ready and, if it has a socket, live.
func (b *Browser) Open(address string) {
	b.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = b.url + address
	}
	b.Loads(func() { b.Eval(fmt.Sprintf("void setTimeout(() => location.assign(%q))", address)) })
}

// Loads runs act, and waits for the page that it leads to.
func (b *Browser) Loads(act func()) {
	b.t.Helper()
	b.Eval("window.left = true")
	act()
	live := `document.getElementById("connection")?.classList.contains("live") ?? true`
	if b.scriptless {
		live = `!document.documentElement.classList.contains("scripted")`
	}
	// The browser applies autofocus at its next frame, and keys pressed before that are lost. A hidden tab has no frames.
	const focused = `!document.querySelector("[autofocus]") || document.hidden ||
		await new Promise(requestAnimationFrame)`
	b.Until(`!window.left && document.readyState === "complete" && (` + live + `) && (` + focused + `)`)
}

// Sees waits until an element that matches holds the text.
func (b *Browser) Sees(selector, text string) {
	b.t.Helper()
	const seen = "[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.innerText.includes(%q))"
	b.Until(fmt.Sprintf(seen, selector, text))
}

// Text is what the first element that matches shows now.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	return b.Eval(fmt.Sprintf("document.querySelector(%q).innerText", selector))
}

// Click presses the mouse on the first visible element that matches and holds the text.
func (b *Browser) Click(selector, text string) {
	b.t.Helper()
	b.Sees(selector, text)
	var x, y float64
	centre := b.Eval(fmt.Sprintf(`(e => {
		e.scrollIntoView({block: "center"});
		const box = e.getClientRects()[0];
		return (box.x + box.width / 2) + " " + (box.y + box.height / 2);
	})([...document.querySelectorAll(%q)].find(e => e.checkVisibility() && e.innerText.includes(%q)))`, selector, text))
	if _, err := fmt.Sscan(centre, &x, &y); err != nil {
		b.t.Fatal(err)
	}
	b.do("click "+selector, chromedp.MouseClickXY(x, y))
}

// Follow clicks the link or button with the text, and waits for the next page.
func (b *Browser) Follow(text string) {
	b.t.Helper()
	b.Loads(func() { b.Click("main a, main button", text) })
}

// Fill replaces the value of a field or a select.
func (b *Browser) Fill(selector, value string) {
	b.t.Helper()
	b.Eval(fmt.Sprintf(`(e => {
		e.value = %q;
		e.dispatchEvent(new Event("input", {bubbles: true}));
	})(document.querySelector(%q))`, value, selector))
}

// Attach chooses a file for a file field.
func (b *Browser) Attach(selector, path string) {
	b.t.Helper()
	b.do("attach "+path, chromedp.SetUploadFiles(chromedp.CSS(selector), []string{path}))
}

// Press types keys into whatever has focus.
func (b *Browser) Press(keys string) {
	b.t.Helper()
	b.do("press keys", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		for _, key := range keys {
			events := kb.Encode(key)
			if len(events) == 3 { // as from a real keyboard, the text rides on the key going down, where a page can cancel it
				events[0].Text = events[1].Text
				events = slices.Delete(events, 1, 2)
			}
			for _, event := range events {
				if _, err := chromedp.Call(ctx, input.DispatchKeyEvent, *event); err != nil {
					return err
				}
			}
		}
		return nil
	}))
}

// PressCtrlEnter sends the decision that a or r began.
func (b *Browser) PressCtrlEnter() {
	b.t.Helper()
	b.do("press Ctrl+Enter", chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
}
