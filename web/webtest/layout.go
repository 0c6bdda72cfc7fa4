package webtest

import (
	"fmt"

	"github.com/chromedp/chromedp"
)

// layoutFaults is JavaScript that lists what spills out of its box, and the cards and controls that cover one another.
// What floats above the page is meant to cover it.
const layoutFaults = `(() => {
	const describe = (e) => e.cloneNode().outerHTML.slice(0, 90) + " " + e.textContent.trim().slice(0, 30);
	const shown = [...document.querySelectorAll("html, body, body *")]
		.filter((e) => e instanceof HTMLElement && e.checkVisibility());
	const spills = shown.filter((e) => e.clientWidth > 0 && e.scrollWidth > e.clientWidth + 1 &&
		getComputedStyle(e).overflowX === "visible");
	const innermost = spills.filter((e) => !spills.some((other) => other !== e && e.contains(other)));
	const faults = innermost.map((e) => "too wide for its box: " + describe(e));

	const floats = (e) => e !== null && (/sticky|fixed/.test(getComputedStyle(e).position) || floats(e.parentElement));
	const solid = shown
		.filter((e) => e.matches("main :is(.card, .tag, .button, button, input, select, textarea)") && !floats(e))
		.filter((e) => !e.closest(".scroll"))
		.map((e) => ({e, box: e.getBoundingClientRect()}));
	const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
		Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
	solid.forEach((a, i) => solid.slice(i + 1).forEach((b) => {
		if (meet(a.box, b.box) && !a.e.contains(b.e)) faults.push(describe(a.e) + " is covered by " + describe(b.e));
	}));
	return faults.slice(0, 5).join("\n");
})()`

// Resize gives the window a size in pixels.
func (b *Browser) Resize(width, height int64) {
	b.t.Helper()
	b.do("resize the window", chromedp.EmulateViewport(width, height))
}

// FitsEveryWidth fails the test if anything on the page overflows or overlaps, from a small phone to a wide screen.
// If SLUICE_SCREENSHOTS names a folder, it saves NAME-WIDTH.png there for each width.
func (b *Browser) FitsEveryWidth(name string) {
	b.t.Helper()
	for _, width := range []int64{360, phoneWidth, 1024, 1920, wideWidth} {
		b.Resize(width, wideHeight)
		if faults := b.Eval(layoutFaults); faults != "" {
			b.t.Errorf("at %d px:\n%s", width, faults)
		}
		b.save(fmt.Sprintf("%s-%d", name, width), chromedp.FullScreenshot(100))
	}
}

// CanPress reports whether the first element that matches is in the window, with nothing over its centre.
func (b *Browser) CanPress(selector string) bool {
	b.t.Helper()
	return b.Eval(fmt.Sprintf(`(e => {
		const box = e.getBoundingClientRect();
		const onTop = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
		return box.bottom <= innerHeight && e.contains(onTop);
	})(document.querySelector(%q))`, selector)) == "true"
}
