package web_test

import (
	"testing"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/webtest"
)

// awaitPatch has the page fetch itself, and waits until it has been patched.
func awaitPatch(b *webtest.Browser) {
	b.Eval(`(() => {
		window.patched = false;
		document.addEventListener("sluice:patched", () => (window.patched = true));
		return document.dispatchEvent(new CustomEvent("sluice:reconnected"));
	})()`)
	b.Until("window.patched")
}

// stopPatches keeps the page in view from finding out about changes, so that its form is sent stale.
func stopPatches(b *webtest.Browser) {
	b.Eval(`(window.fetch = () => new Promise(() => {}), true)`)
}

func wantNotHeld(t *testing.T, b *webtest.Browser) {
	t.Helper()
	if b.Eval(`document.querySelector("main form .changed") !== null`) == "true" {
		t.Error("the form is held for a change that its refusal has told of")
	}
}

func refusalTellsOfAChangeOnce(t *testing.T, f *fixture, b *webtest.Browser) {
	id := f.dueReview("", risk.Costly)
	b.Open(review.Path(id))
	b.Fill(noteField, "looks right")
	stopPatches(b)
	f.rejectAndReopen(id)
	b.Follow("Approve")
	b.Sees("#messages", "owner reopened the review")
	wantNotHeld(t, b)

	b.Open(review.Path(id))
	wantValue(t, b, noteField, "looks right")
	wantNotHeld(t, b)

	// This refusal is about the claim alone, so the new revision is still news.
	stopPatches(b)
	f.rejectAndReopen(id)
	f.do(f.Reviews.Claim(t.Context(), f.owner, id))
	b.Follow("Claim")
	b.Sees("#messages", "has just claimed")
	awaitPatch(b)
	b.Click(".changed button", "I have read it again")
	b.Follow("Approve")
	f.wantState(id, review.Approved)
}

func refusedListMarksWhatChanged(t *testing.T, f *fixture, b *webtest.Browser) {
	id := f.openIncident()
	b.Open("/incidents")
	b.Click("#incident-"+id+" [type=checkbox]", "")
	stopPatches(b)
	f.alertOn(id, "Slow", incident.Critical)
	b.Follow("Resolve selected")
	b.Sees("[data-local-changed]", "Critical")
	wantNotHeld(t, b)
	b.Follow("Resolve selected")
	b.Sees("main", "Resolved: 1 of 1")
}

func formOutlastsItsSession(t *testing.T, f *fixture, b *webtest.Browser) {
	b.Open("/settings/account")
	b.Eval(`window.stayed = true`)
	b.Eval(`addEventListener("beforeunload", () => (window.stayed = false))`)
	// An event that a script makes sends nothing, so this form's answer never comes.
	b.Eval(`document.querySelector("main form").dispatchEvent(new Event("submit", {bubbles: true}))`)
	f.OK(f.Accounts.SetDisabled(t.Context(), f.owner, "dana", true))
	b.Until(`!document.querySelector("#connection.live")`)
	if b.Eval(`new Promise((tell) => setTimeout(() => tell(window.stayed)))`) != "true" {
		t.Error("the end of the session cut off a form that was on its way")
	}
}

func untouchedEditorFollowsAColleague(t *testing.T, f *fixture, b *webtest.Browser) {
	f.Policy("rules: [{name: two, when: 'true', quorum: 2}]")
	id := f.dueReview("", risk.Costly)
	b.Open(review.Path(id))
	edit := review.Ballot{Choice: review.Approve, Revision: 1, Args: []byte(`{"amount": 9001}`)}
	f.do(f.Reviews.Decide(t.Context(), f.owner, id, edit))
	b.Sees(".decide .changed", "has changed")
	b.Sees(".vote", "just now (1 of 2)")

	b.Click(".decide button", "Approve")
	b.Until(`document.activeElement.matches(".changed")`)
	awaitPatch(b)
	if b.Eval(`document.activeElement.matches(".changed:first-child")`) != "true" {
		t.Error("a patch has moved the notice from the top of its form, or taken its focus")
	}

	b.Click(".changed button", "I have read it again")
	b.Click("summary", "Change the arguments")
	b.Fill(editor, smallerArgs)
	b.Follow("Approve")
	if got := b.Text("h1"); got != "Check before you decide" {
		t.Errorf("an edit of the colleague's arguments led to %q: %s", got, b.Text("#messages"))
	}
}

func stormCanBeAcknowledged(_ *testing.T, f *fixture, b *webtest.Browser) {
	id := f.openIncident()
	b.Open("/incidents")
	b.Click("#incident-"+id+" [type=checkbox]", "")
	f.alertOn(id, "Another", incident.Warning)
	b.Sees("main form .changed", "has changed")
	b.Click("button", "Resolve selected")
	b.Until(`document.activeElement.matches(".changed")`)
	b.Follow("Acknowledge selected")
	b.Sees("main", "Acknowledged: 1 of 1")
}

func refusedFormDoesNotGiveBackARole(t *testing.T, f *fixture, b *webtest.Browser) {
	const ticked = `[...document.querySelectorAll("[name=roles]:checked")].map((box) => box.value).sort().join()`
	setRoles := func(roles ...policy.Role) { f.OK(f.Accounts.SetRoles(t.Context(), f.owner, "omar", roles)) }
	f.Person("omar", policy.Admin)
	b.Open(views.PersonPath("omar"))
	b.Click("[name=roles][value=operator]", "")
	stopPatches(b)
	setRoles(policy.Admin, policy.Approver)
	b.Follow("Save the roles")
	b.Sees("#messages", "Not done")
	wantNotHeld(t, b)

	setRoles(policy.Approver)
	b.Click(".changed button", "I have read it again")
	if got := b.Eval(ticked); got != "approver,operator" {
		t.Errorf("the form would give the roles %s", got)
	}
}

func TestFormsOnAPageThatChanges(t *testing.T) {
	t.Parallel()
	browser := webtest.NewBrowser(t, "")
	for name, story := range map[string]func(*testing.T, *fixture, *webtest.Browser){
		"an untouched editor follows a colleague":  untouchedEditorFollowsAColleague,
		"a refused form does not give back a role": refusedFormDoesNotGiveBackARole,
		"a refusal tells of a change once":         refusalTellsOfAChangeOnce,
		"a refused list marks what changed":        refusedListMarksWhatChanged,
		"a form outlasts its session":              formOutlastsItsSession,
		"a storm can be acknowledged":              stormCanBeAcknowledged,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(webtest.SQLite(t))
			story(t, f, f.Reuse(browser, f.Person("dana", policy.Admin)))
		})
	}
}
