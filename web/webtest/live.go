package webtest

import (
	"time"
)

// pageText is JavaScript for the words of a page's content and of its rail's links. It leaves out what belongs to one
// tab, and the rows that stay only because they were in view.
const pageText = `(() => {
	const own = [...document.querySelectorAll("main :is([data-local], [data-gone], [data-departed]):not([hidden])")];
	own.forEach((element) => (element.hidden = true));
	const text = document.querySelector(".rail nav").innerText + "\n" + document.querySelector("main").innerText;
	own.forEach((element) => (element.hidden = false));
	return text.replace(/\s+/g, " ");
})()`

// PageText is what the page says, in a form that two tabs can compare.
func (b *Browser) PageText() string {
	b.t.Helper()
	return b.Eval(pageText)
}

// CatchUp presses the button for arrivals, until the page says what it would after a reload.
func (b *Browser) CatchUp() {
	b.t.Helper()
	b.Until(`(async () => {
		document.querySelector("#arrivals:not([hidden])")?.click();
		const answer = await fetch(location.href, {headers: {"Sluice-Refresh": "1"}});
		const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
		const keys = (page) => [...page.querySelectorAll("[data-row]")].map((row) => row.dataset.row).join();
		return keys(fresh) === keys(document);
	})()`)
}

// Says waits until the page's PageText is want, pressing the button for arrivals whenever that shows.
// It runs the script prepare before each look.
func (b *Browser) Says(want, prepare string) {
	b.t.Helper()
	pressAndRead := `(document.querySelector("#arrivals:not([hidden])")?.click(), ` + prepare + `, ` + pageText + `)`
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		got := b.Eval(pressAndRead)
		if got == want {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s says\n%s\nand a reload says\n%s", b.Eval("location.href"), got, want)
		}
	}
}
