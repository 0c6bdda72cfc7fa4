package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

const (
	editor      = ".decide [name=args]"
	noteField   = "main [name=note]"
	smallerArgs = `{"amount": 90.10}`
)

func wantValue(t *testing.T, b *webtest.Browser, selector, want string) {
	t.Helper()
	value := fmt.Sprintf(`(e => e?.checkVisibility() ? e.value : "not in view")(document.querySelector(%q))`, selector)
	if got := b.Eval(value); got != want {
		t.Fatalf("%s holds %q, want %q", selector, got, want)
	}
}

func wantApprovedWith(f *fixture, id, amount string) {
	f.T.Helper()
	if got := f.Review(id); got.State != review.Approved || !strings.Contains(string(got.Content.Args), amount) {
		f.T.Errorf("the review is %s, with %s", got.State, got.Content.Args)
	}
}

// editReview opens a new review, and edits its arguments and its note.
func editReview(f *fixture, b *webtest.Browser) (id string) {
	id = f.dueReview("", risk.Costly)
	b.Open(review.Path(id))
	b.Click("summary", "Change the arguments")
	b.Fill(editor, smallerArgs)
	b.Fill(noteField, "a typing slip")
	return id
}

func editOutlastsOtherButtons(t *testing.T, f *fixture, b *webtest.Browser) {
	id := editReview(f, b)
	b.Follow("Claim")
	wantValue(t, b, editor, smallerArgs)
	wantValue(t, b, noteField, "a typing slip")

	b.Follow("Add as a comment")
	b.Sees(".timeline", "a typing slip")
	wantValue(t, b, editor, smallerArgs)
	wantValue(t, b, noteField, "")

	b.Follow("Approve")
	b.Fill(noteField, "on second thoughts")
	b.Follow("Go back")
	wantValue(t, b, editor, smallerArgs)
	wantValue(t, b, noteField, "on second thoughts")

	b.Follow("Approve")
	b.Follow("with my changes")
	wantApprovedWith(f, id, "90.10")
	b.Open(review.Path(id))
	if b.Eval(`document.querySelector(".unsent") !== null`) == "true" {
		t.Errorf("what was accepted is still a draft: %s", b.Text(".unsent"))
	}
}

func restoredEditorIsHeldIfStale(t *testing.T, f *fixture, b *webtest.Browser) {
	f.Policy("rules: [{name: two, when: 'true', quorum: 2}]")
	id := editReview(f, b)
	b.Open(review.Path(id) + "?tab=oldest&agent=maker")
	if b.Eval(`document.querySelector(".changed") !== null`) == "true" {
		t.Error("another tab of the queue counts as a change")
	}

	b.Open("/load")
	edit := review.Ballot{Choice: review.Approve, Revision: 1, Args: []byte(`{"amount": 9001}`)}
	f.do(f.Reviews.Decide(t.Context(), f.owner, id, edit))
	b.Open(review.Path(id))
	wantValue(t, b, editor, smallerArgs)
	b.Click(".decide button", "Approve")
	b.Until(`document.activeElement.matches(".changed")`)
	b.Inspect("draft-stale")

	b.Click(".changed button", "I have read it again")
	b.Open(review.Path(id))
	wantValue(t, b, ".decide [name=note]", "a typing slip")
	if b.Eval(`document.querySelector(".changed") !== null`) == "true" {
		t.Error("a change that has been read still holds the form")
	}
	b.Follow("Discard them")
	b.Follow("Approve")
	wantApprovedWith(f, id, "9001")
}

func typingGoesOnWhenTheReviewCloses(t *testing.T, f *fixture, b *webtest.Browser) {
	id := editReview(f, b)
	b.Eval(`document.querySelector("` + noteField + `").focus()`)
	f.Decide(f.owner, id, review.Reject)
	b.Sees(".unsent", "Not sent")
	b.Press(", jack")
	b.Inspect("draft-unsent")

	const texts = `[...document.querySelectorAll(".unsent textarea")].map((text) => text.value).join(" | ")`
	b.Open(review.Path(id))
	if got := b.Eval(texts); got != smallerArgs+" | a typing slip, jack" {
		t.Errorf("the page has kept %q", got)
	}
	b.Click(".unsent button", "Discard")
	b.Open(review.Path(id))
	if got := b.Eval(texts); got != "a typing slip, jack" {
		t.Errorf("after one is discarded, the page has kept %q", got)
	}
}

func formSentAfterTheSessionEndsIsKept(t *testing.T, f *fixture, b *webtest.Browser) {
	id := editReview(f, b)
	b.Eval(`Object.defineProperty(document, "hidden", {value: true})`) // The page must not find out first.
	b.DropCookies()
	b.Follow("Add as a comment")
	b.Sees("h1", "Sign in")
	b.Open(f.SignInLink(policy.Actor{Project: f.Project, Name: "dana"}))
	b.Open(review.Path(id))
	wantValue(t, b, noteField, "a typing slip")
}

func noteOutlastsAcknowledging(t *testing.T, f *fixture, b *webtest.Browser) {
	b.Open(incident.Path(f.openIncident()))
	b.Fill(noteField, "the disk is full")
	b.Follow("Acknowledge")
	wantValue(t, b, noteField, "the disk is full")
}

func resentTopUpCountsOnce(t *testing.T, f *fixture, b *webtest.Browser) {
	path, _ := onBudget("", "", nil)(f)
	b.Open(path)
	b.Fill("[action*=top-ups] [name=amount]", "5")
	b.Fill("[action*=top-ups] [name=reason]", "more")
	// The server gets the form, and the browser gets no receipt.
	b.Eval(`(form => {
		const body = new URLSearchParams(new FormData(form));
		body.set("drafts", "");
		return fetch(form.action, {method: "POST", body});
	})(document.querySelector("[action*=top-ups]"))`)
	b.Open(path)
	b.Click(".changed button", "I have read it again") // The page now shows a top-up that it had not shown.
	b.Follow("Authorize the top-up")
	b.Sees("main", "$6.00")
	wantValue(t, b, "[action*=top-ups] [name=amount]", "")
}

func TestDraftsInUse(t *testing.T) {
	t.Parallel()
	browser := webtest.NewBrowser(t, "")
	for name, story := range map[string]func(*testing.T, *fixture, *webtest.Browser){
		"an edit outlasts other buttons":        editOutlastsOtherButtons,
		"a restored editor is held if stale":    restoredEditorIsHeldIfStale,
		"typing goes on when the review closes": typingGoesOnWhenTheReviewCloses,
		"a form sent too late is kept":          formSentAfterTheSessionEndsIsKept,
		"a note outlasts acknowledging":         noteOutlastsAcknowledging,
		"a top-up sent again counts once":       resentTopUpCountsOnce,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(webtest.SQLite(t))
			story(t, f, f.Reuse(browser, f.Person("dana", policy.Admin)))
		})
	}
	t.Run("an edit outlasts other buttons with no scripts", func(t *testing.T) {
		f := newFixture(webtest.SQLite(t))
		b := f.Reuse(browser, f.Person("dana", policy.Admin))
		b.WithoutScripts()
		editOutlastsOtherButtons(t, f, b)
	})
}

func TestAnEmptiedEditorApprovesNothing(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		id := f.dueReview("", risk.Costly)
		form := url.Values{"choice": {"approve"}, "revision": {"1"}, "args": {" \r\n"}}
		f.SignedIn(f.owner).Post(review.Path(id)+"/decision", form).Want(http.StatusUnprocessableEntity, "The JSON is empty")
		if state := f.Review(id).State; state != review.Pending {
			t.Errorf("the review is %s", state)
		}
	})
}

func TestWithNoScriptsAClaimKeepsTheRevisionThatWasEdited(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		f.Policy("rules: [{name: two, when: 'true', quorum: 2}]")
		id := f.dueReview("", risk.Costly)
		edit := review.Ballot{Choice: review.Approve, Revision: 1, Args: []byte(`{"amount": 9001}`)}
		f.do(f.Reviews.Decide(t.Context(), f.owner, id, edit))
		form := url.Values{"sent_form": {review.Path(id) + "/decision"}, "revision": {"1"}, "args": {"[90.10]"}}
		f.SignedIn(f.Person("dana", policy.Approver)).Post(review.Path(id)+"/claim", form).
			Want(http.StatusOK, "[90.10]", `name="revision" value="1"`, "Remove my claim")
	})
}

func TestResolveKeepsItsNoteIfTheIncidentWasResolvedMeanwhile(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		id := f.openIncident()
		page := f.SignedIn(f.owner).Get(incident.Path(id) + "/resolve").Body
		seen := regexp.MustCompile(`name="seen" value="([^"]+)"`).FindStringSubmatch(page)[1]
		f.OK(f.Incidents.Resolve(t.Context(), f.owner, id, ""))
		dana := f.SignedIn(f.Person("dana", policy.Operator))
		dana.Post(incident.Path(id)+"/resolve", url.Values{"seen": {seen}, "note": {"the disk was full"}})
		dana.Get(incident.Path(id)).Want(http.StatusOK, "the disk was full")
	})
}
