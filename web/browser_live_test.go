package web_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// unfoldAll opens every section, so that all of a page's words count.
const unfoldAll = `document.querySelectorAll("main details").forEach((details) => (details.open = true))`

// startUsing ticks a box, and types in a field and leaves the focus there, as far as the page has either.
const startUsing = `(() => {
	const first = (selector) => [...document.querySelectorAll(selector)].find((e) => e.checkVisibility());
	window.box = first("main :is([type=checkbox], [type=radio])[name]:not(:checked)");
	window.box?.click();
	window.field = first("main :is(textarea, [type=text], [type=search])");
	if (window.field) window.field.value = "half a thought";
	window.focused = window.field ?? window.box ?? first("main [data-row] a") ?? document.querySelector("main");
	window.focused.focus();
	window.rows = () => [...document.querySelectorAll("[data-row]")].map((row) => row.dataset.row).join();
	window.rowsAtFirst = window.rows();
	window.patches = 0;
	document.addEventListener("sluice:patched", () => window.patches++);
})()`

// whatWasDisturbed names whatever a patch has taken from the person. A control may go only with its whole form.
const whatWasDisturbed = `(() => {
	const sameForm = (form) => document.querySelector("form[action='" + form.getAttribute("action") + "']");
	const offered = (e) => e && (!e.form || sameForm(e.form));
	return [
		offered(window.box) && !(window.box.isConnected && window.box.checked) && "the tick",
		offered(window.field) && !(window.field.isConnected && window.field.value === "half a thought") && "the text",
		offered(window.focused) && document.activeElement !== window.focused && "the focus",
		window.rowsAtFirst && window.rows() !== window.rowsAtFirst && "the rows",
	].filter(Boolean).join(", ");
})()`

// skipRests moves the page's clock on after each patch, past the rest that it takes before it refreshes again.
const skipRests = `(() => {
	const now = performance.now.bind(performance);
	let skipped = 0;
	performance.now = () => now() + skipped;
	document.addEventListener("sluice:patched", () => setTimeout(() => (skipped += 60_000)));
})()`

// nextPatch waits for a patch whose request was sent after the call.
func nextPatch(b *webtest.Browser) {
	b.Eval("window.patches = 0")
	b.Until(`window.patches >= 2 || void document.dispatchEvent(new Event("visibilitychange"))`)
}

// Each page is also checked at every width, since it is open anyway.
func TestEveryLivePageSaysWhatAReloadWould(t *testing.T) {
	t.Parallel()
	browsers := []*webtest.Browser{webtest.NewBrowser(t, ""), webtest.NewBrowser(t, "")}
	browsers[0].BeforeEachPage(skipRests)
	for _, p := range pages {
		t.Run(p.route, func(t *testing.T) {
			f := newPageFixture(t)
			f.nameEnding = longEnding
			path, change := p.open(f)
			f.Advance(0)
			dana := f.Person(f.name(), policy.Admin)
			live := f.ReuseAt(browsers[0], dana, path)
			live.Eval(unfoldAll)
			live.Eval(startUsing)
			before := live.PageText()

			if change != nil {
				change()
			}
			f.Advance(7 * time.Minute)
			nextPatch(live)
			if disturbed := live.Eval(whatWasDisturbed); disturbed != "" {
				t.Errorf("the patch disturbed %s", disturbed)
			}
			live.FitsEveryWidth("page" + strings.NewReplacer("/", "-", ":", "").Replace(p.route))

			reloaded := f.ReuseAt(browsers[1], dana, path)
			reloaded.Eval(unfoldAll)
			want := reloaded.PageText()
			if change != nil && withoutRail(want) == withoutRail(before) {
				t.Errorf("the change does not show on the page, so nothing is tested: %s", want)
			}
			live.Says(want, unfoldAll)
		})
	}
}

func withoutRail(text string) string {
	_, content, _ := strings.Cut(text, "Settings")
	return content
}

func TestAPageFollowsTheClockWithNothingWritten(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	f.dueReview("", risk.Costly)
	b := f.Browser(f.owner)
	b.Sees(".due", "in 5 min")
	f.Clock.Advance(6 * time.Minute)
	b.Sees(".due", "Overdue")
}

func TestAChangedFormIsNotSentUntilItHasBeenReadAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	f.Policy("rules: [{name: two, when: 'true', quorum: 2}]")
	id := f.dueReview("", risk.Costly)
	b := f.Browser(f.Person("dana", policy.Approver))
	b.Open(review.Path(id))

	edit := review.Ballot{Choice: review.Approve, Revision: 1, Args: []byte(`{"amount": 9001}`)}
	f.do(f.Reviews.Decide(t.Context(), f.owner, id, edit))
	b.Sees(".diff", "9001")
	b.Click(".decide button", "Approve")
	b.Until(`document.activeElement.matches(".changed")`)
	b.Inspect("review-changed")
	if state := f.Review(id).State; state != review.Pending {
		t.Fatalf("a change that nobody had read is %s", state)
	}

	b.Click(".changed button", "I have read it again")
	b.Follow("Approve")
	if got := f.Review(id); got.State != review.Approved || !strings.Contains(string(got.Content.Args), "9001") {
		t.Errorf("the review is %s, with %s", got.State, got.Content.Args)
	}
}

func TestAPageLosesWhatItsReaderMayNoLongerSee(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	f.dueReview("", risk.Costly)
	b := f.Browser(f.Person("dana", policy.Approver))
	b.Sees(".decide button", "Approve")

	f.OK(f.Accounts.SetRoles(t.Context(), f.owner, "dana", []policy.Role{policy.Viewer}))
	b.Until(`!document.querySelector(".decide button[name=choice]")`)
	f.OK(f.Accounts.SetDisabled(t.Context(), f.owner, "dana", true))
	b.Sees("h1", "Sign in")
}

func TestThePauseBannerCountsAdmissionsAndNeedsNoSweep(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	f.Policy("pressure: {slo: 10s, min_in_flight: 5}")
	f.pendingReview()
	f.do(f.Pressure.Admit(t.Context(), f.agent, pressure.Request{Key: "shots", Count: 4}))
	f.Clock.Advance(50 * time.Second)
	wantReadable(t, f.SignedIn(f.owner).Get("/").Want(http.StatusOK),
		"New work is paused", "median wait is 50 s", "Now 1 is waiting and 4 admitted, not yet submitted.")
}
