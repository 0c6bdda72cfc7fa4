package web_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/webtest"
)

// formTools is JavaScript that works one form of the page, which it finds by the pattern of its action.
const formTools = `window.tools = {
	form: (pattern) => [...document.querySelectorAll("main form[method=post]")]
		.find((form) => new RegExp(pattern).test(form.getAttribute("action"))),
	controls: (form) => [...form.querySelectorAll(":is(input, textarea, select):not([type=hidden], [hidden])")],
	isKept: (control) => !control.matches("[type=password], [type=file], [autocomplete=off]"),
	isChoice: (control) => control.matches("[type=checkbox], [type=radio]"),

	// edit returns the names of the kept controls that it was given no value for.
	edit(form, edits, wanted) {
		for (let parent = form; parent; parent = parent.parentElement) if (parent.matches("details")) parent.open = true;
		for (const [name, value] of Object.entries(edits)) {
			const control = this.controls(form).find((control) => control.name.startsWith(name) &&
				(!this.isChoice(control) || value === "*" || control.value === value));
			if (!wanted(control)) continue;
			if (control.type === "file") {
				const chosen = new DataTransfer();
				chosen.items.add(new File([value], "upload"));
				control.files = chosen.files;
			} else if (this.isChoice(control)) {
				control.checked = true;
			} else {
				control.value = value;
			}
			control.dispatchEvent(new Event("input", {bubbles: true}));
		}
		return this.controls(form).filter(this.isKept).map((control) => control.name)
			.filter((name) => !Object.keys(edits).some((start) => name.startsWith(start)));
	},
	state(form) {
		const kept = form ? this.controls(form).filter(this.isKept) : [];
		const valueOf = (control) => (this.isChoice(control) ? control.checked : control.value);
		return JSON.stringify(kept.map((control) => [control.name, valueOf(control)]));
	},
	texts(form) {
		const typed = (control) => this.isKept(control) && !this.isChoice(control) && !control.options;
		return this.controls(form).filter(typed).map((control) => control.value);
	},
}`

// formWalk is one person at one form.
type formWalk struct {
	*fixture
	typedForm
	b      *webtest.Browser
	dana   policy.Actor
	path   string
	edits  string // as JSON
	form   string // JavaScript for the form's element
	filled string // what the form holds once edited
}

func TestNoFormLosesWhatWasTyped(t *testing.T) {
	t.Parallel()
	browser := webtest.NewBrowser(t, "")
	browser.BeforeEachPage(formTools)
	for _, form := range typedForms {
		t.Run(form.route, func(t *testing.T) {
			w := startFormWalk(newPageFixture(t), browser, form)
			w.reload()
			w.leaveAndComeBack()
			w.sendWithNoNetwork()
			w.loseTheSession()
			w.sendAndBeRefused()
			w.sendAndBeAccepted()
		})
	}
}

func startFormWalk(f *fixture, browser *webtest.Browser, form typedForm) *formWalk {
	w := &formWalk{fixture: f, typedForm: form, dana: f.Person("dana", policy.Admin)}
	if form.route == "/settings/account" {
		invitation, err := f.Accounts.Invite(f.T.Context(), f.owner, "dana")
		f.OK(err)
		f.do(f.Accounts.AcceptInvitation(f.T.Context(), invitation, danasPassword))
	}
	path, typed := form.open(f)
	f.Advance(0)
	encoded, err := json.Marshal(typed)
	f.OK(err)
	w.path = path
	w.edits = string(encoded)
	w.form = fmt.Sprintf("tools.form(%q)", routePattern(form.route))
	w.b = f.ReuseAt(browser, w.dana, path)
	f.T.Cleanup(func() { w.b.Eval("sessionStorage.clear()") }) // A later site may get this port.
	blank := w.state()
	if left := w.b.Eval("tools.edit(" + w.form + ", " + w.edits + ", () => true)"); left != "" {
		f.T.Fatalf("typedForms has no edit for %s", left)
	}
	w.filled = w.state()
	if w.filled == blank {
		f.T.Fatalf("the edits change nothing: %s", w.filled)
	}
	if stored := w.b.Eval("JSON.stringify(sessionStorage)"); strings.Contains(stored, secretly) {
		f.T.Errorf("a secret is stored: %s", stored)
	}
	return w
}

func (w *formWalk) state() string { return w.b.Eval("tools.state(" + w.form + ")") }

func (w *formWalk) wantKept(after string) {
	w.T.Helper()
	if got := w.state(); got != w.filled {
		w.T.Fatalf("after %s the form holds %s, want %s", after, got, w.filled)
	}
	// The controls are asked, because a form with display: contents has no box of its own.
	if w.b.Eval("[..."+w.form+".elements].some((control) => control.checkVisibility())") != "true" {
		w.T.Fatalf("after %s the form is out of view", after)
	}
}

func (w *formWalk) loads(script string) {
	w.T.Helper()
	w.b.Loads(func() { w.b.Eval("void setTimeout(() => " + script + ")") })
}

// send fills in again what is never kept, and presses the form's button.
func (w *formWalk) send() {
	w.T.Helper()
	w.b.Eval("tools.edit(" + w.form + ", " + w.edits + ", (control) => !tools.isKept(control))")
	w.loads(fmt.Sprintf(`[...%s.querySelectorAll("button")].find((b) => b.textContent.includes(%q)).click()`,
		w.form, w.buttons[0]))
}

// freeze keeps the page from learning what happens next.
func (w *formWalk) freeze() {
	w.b.Eval(`Object.defineProperty(document, "hidden", {value: true})`)
}

// signIn changes who is signed in, without loading a page.
func (w *formWalk) signIn(person policy.Actor) {
	w.b.Eval(fmt.Sprintf(`fetch(%q, {redirect: "manual"})`, w.SignInLink(person)))
}

func (w *formWalk) reload() {
	w.loads("location.reload()")
	w.wantKept("a reload")
}

func (w *formWalk) leaveAndComeBack() {
	w.b.Open("/connect")
	w.loads("history.back()")
	w.wantKept("Back")
}

func (w *formWalk) sendWithNoNetwork() {
	w.b.Offline(w.send)
	if address := w.b.Eval("location.href"); !strings.HasPrefix(address, "chrome-error:") {
		w.T.Fatalf("with no network, the form led to %s", address)
	}
	w.b.Open(w.path)
	w.wantKept("a network cut")
}

func (w *formWalk) loseTheSession() {
	w.b.Loads(func() {
		w.OK(w.Accounts.SetDisabled(w.T.Context(), w.owner, "dana", true))
		w.OK(w.Accounts.SetDisabled(w.T.Context(), w.owner, "dana", false))
	})
	w.b.Sees("h1", "Sign in")

	w.signIn(w.Person("next", policy.Admin))
	w.b.Open(w.path)
	if got := w.state(); got == w.filled || w.b.Eval(`document.querySelector(".unsent")`) != "null" {
		w.T.Errorf("the next person to sign in finds the draft: %s", got)
	}
	w.signIn(w.dana)
	w.b.Open(w.path)
	w.wantKept("signing in again")
}

// sendAndBeRefused takes away the person's role, which refuses any form and removes most from the page.
func (w *formWalk) sendAndBeRefused() {
	if w.route == "/settings/account" {
		return // It takes no role.
	}
	texts := w.b.Eval("JSON.stringify(tools.texts(" + w.form + "))")
	w.freeze()
	w.OK(w.Accounts.SetRoles(w.T.Context(), w.owner, "dana", []policy.Role{policy.Viewer}))
	w.send()
	if w.b.Eval("document.body.dataset.person") == "dana" {
		w.b.Sees(".notice", "Not done")
		const notShown = `%s.filter((text) =>
			![...document.querySelectorAll("main :is(input, textarea)")].some((field) => field.value === text))`
		if lost := w.b.Eval(fmt.Sprintf(notShown, texts)); lost != "" {
			w.T.Errorf("the refusal's page does not show %s", lost)
		}
	}
	w.OK(w.Accounts.SetRoles(w.T.Context(), w.owner, "dana", []policy.Role{policy.Admin}))
	w.b.Open(w.path)
	w.wantKept("a refusal")
}

func (w *formWalk) sendAndBeAccepted() {
	w.send()
	for _, button := range w.buttons[1:] {
		w.b.Follow(button)
	}
	const drafts = `Object.keys(sessionStorage).filter((key) => key.startsWith("sluice.draft."))`
	if left := w.b.Eval(drafts); left != "" {
		w.T.Errorf("these drafts outlast being sent: %s\n%s", left, w.b.Text("main"))
	}
}
