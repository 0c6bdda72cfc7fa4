package webtest

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/sluice-console/sluice/internal/testenv"
)

const (
	wideWidth, wideHeight   = 1440, 860
	phoneWidth, phoneHeight = 390, 844
)

// Inspect holds the page in view to what every page owes: no script error, nothing that the content
// policy blocks, no sideways scroll on a phone, and no axe-core violation, wide, dark or narrow.
// If SLUICE_SCREENSHOTS names a folder, it saves NAME.png, NAME-dark.png and NAME-phone.png there,
// and NAME-window.png with only what the window shows.
func (b *Browser) Inspect(name string) {
	b.t.Helper()
	if faults := b.Eval("window.faults"); faults != "" {
		b.t.Errorf("%s: %s", name, faults)
	}
	b.save(name+"-window", chromedp.CaptureScreenshot())
	b.look(name)
	b.do("turn dark", colorScheme("dark"))
	b.look(name + "-dark")
	b.do("turn light", colorScheme("light"))
	b.Phone()
	if b.Eval("document.documentElement.scrollWidth > document.documentElement.clientWidth") == "true" {
		b.t.Errorf("%s: the page scrolls sideways on a phone", name)
	}
	b.look(name + "-phone")
	b.do("turn wide", chromedp.EmulateViewport(wideWidth, wideHeight))
}

// Phone narrows the window to 390 px.
func (b *Browser) Phone() {
	b.t.Helper()
	b.do("turn narrow", chromedp.EmulateViewport(phoneWidth, phoneHeight))
}

func (b *Browser) look(name string) {
	b.t.Helper()
	b.save(name, chromedp.FullScreenshot(100))
	test, ok := b.t.(*testing.T)
	if !ok {
		return
	}
	test.Run("axe "+name, func(t *testing.T) {
		if violations := b.axe(t); violations != "" {
			t.Errorf("axe-core finds:\n%s", violations)
		}
	})
}

// findViolations runs axe-core. A bar that stays in view half covers whatever happens to be passing under it, which
// axe takes for a small target. So such a target is measured again in the middle of the window, and must pass there.
const findViolations = `(async () => {
	const options = {preload: false, resultTypes: ["violations"], elementRef: true};
	const all = await axe.run({...options, rules: {"target-size": {enabled: true}}});
	const scrolled = [scrollX, scrollY];
	const found = [];
	for (const violation of all.violations) {
		for (const node of violation.nodes) {
			if (violation.id === "target-size") {
				node.element.scrollIntoView({block: "center"});
				const again = await axe.run(node.element, {...options, runOnly: ["target-size"]});
				if (again.violations.length === 0) continue;
			}
			found.push(violation.id + ": " + node.html.slice(0, 200) + "\n" + node.failureSummary);
		}
	}
	scrollTo(...scrolled);
	return found.join("\n");
})()`

func (b *Browser) axe(t *testing.T) string {
	t.Helper()
	source, err := os.ReadFile(testenv.Setting(t, "SLUICE_TEST_AXE", "the path of axe.min.js, from npm's axe-core"))
	if err != nil {
		t.Fatal(err)
	}
	if b.Eval("typeof axe") == "undefined" {
		if _, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](string(source)+"\n;''")); err != nil {
			t.Fatal(err)
		}
	}
	violations, err := b.try(findViolations)
	if err != nil {
		t.Fatal(err)
	}
	return violations
}

func (b *Browser) save(name string, screenshot chromedp.Action[[]byte]) {
	b.t.Helper()
	folder := os.Getenv("SLUICE_SCREENSHOTS")
	if folder == "" {
		return
	}
	image, err := chromedp.Run(b.ctx, screenshot)
	if err != nil {
		b.t.Fatal(err)
	}
	if err := os.MkdirAll(folder, 0o750); err != nil {
		b.t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, name+".png"), image, 0o600); err != nil {
		b.t.Fatal(err)
	}
}

func colorScheme(scheme string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		return err
	})
}

// watchForErrors gathers what Inspect reports.
const watchForErrors = `
	window.faults = [];
	addEventListener("error", e => faults.push(e.message));
	addEventListener("unhandledrejection", e => faults.push(e.reason));
	addEventListener("securitypolicyviolation",
		e => faults.push("blocked by " + e.violatedDirective + ": " + e.blockedURI));`
