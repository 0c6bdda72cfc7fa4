package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/web/webtest"
)

// ask starts an agent that waits for a decision.
func ask(t *testing.T, agent *client.Client, request client.ReviewRequest) <-chan client.Review {
	answer := make(chan client.Review, 1)
	go func() {
		review, err := agent.Ask(t.Context(), request)
		if err != nil {
			review.Reason = err.Error() // which the test prints, since there is no decision
		}
		answer <- review
	}()
	return answer
}

func TestAReviewArrivesLiveAndIsApprovedByKeyboard(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		_, err := s.Accounts.AddMember(t.Context(), s.Local(), account.NewMember{
			Name:     "dana",
			Roles:    []policy.Role{policy.Approver},
			Password: "correct horse",
		})
		s.OK(err)
		b := webtest.NewBrowser(t, s.URL)
		b.BeforeEachPage(`window.Notification = class {
			static permission = "default";
			static requestPermission = async () => (this.permission = "granted");
			constructor(title) { window.told = title }
		}`)
		b.Open("/")
		b.Loads(func() { b.Press("dana" + webtest.Tab + "correct horse" + webtest.Enter) })
		b.Sees("main", "Nothing is waiting")

		b.Eval(`document.hasFocus = () => false`)
		b.Click("#notify", "")
		b.Sees("#notify", "Stop notifying me")

		answer := ask(t, s.Client(s.MachineToken("render-agent", policy.Agent)), client.ReviewRequest{
			Key:   "k",
			Title: "Re-render scene 3",
		})
		b.Sees("tr", "Re-render scene 3")
		b.Until(`document.title.startsWith("(1) ") && window.told === "Re-render scene 3"`)
		b.Loads(func() { b.Press("j" + webtest.Enter) })
		b.Press("alooks right")
		b.Loads(b.PressCtrlEnter)
		b.Sees("[role=status]", "Approved: Re-render scene 3")

		if got := <-answer; !got.Approved() || got.Decision.By != "dana" || got.Decision.Note != "looks right" {
			t.Errorf("the agent got %+v", got)
		}
	})
}

func release(key string) client.ReviewRequest {
	return client.ReviewRequest{
		Key:             key,
		Title:           "Publish episode 4 to the main channel",
		RunID:           "ep004",
		Category:        "release",
		Irreversibility: client.Irreversible,
		Action: &client.Action{
			Name: "episode.publish",
			Args: map[string]any{"episode": 4, "channel": "main", "cut": "ep004-final-v7"},
		},
		Timeout:    client.Duration(18 * time.Minute),
		Blocks:     12,
		BudgetRisk: "4200",
		Summary:    "The **final score** is in. See [the screening notes](https://example.org/notes).",
		Evidence: []client.Evidence{
			{
				Label:   "Since the last screening",
				Type:    "diff",
				Content: "- runtime 11:42, temp score\n+ runtime 11:38, final score",
			},
		},
	}
}

// submit puts a review in the queue through the API.
func submit(s *webtest.Site, agent *client.Client, request client.ReviewRequest) client.Review {
	s.T.Helper()
	review, err := agent.Submit(s.T.Context(), request)
	s.OK(err)
	return review
}

func submitPrevis(s *webtest.Site, agent *client.Client, count int) {
	s.T.Helper()
	for i := range count {
		const picture = `<svg xmlns="http://www.w3.org/2000/svg" width="320" height="180">` +
			`<rect width="320" height="180" fill="hsl(%d 40%% 55%%)"/><circle cx="%d" cy="60" r="20" fill="#fff"/></svg>`
		file, err := agent.Upload(s.T.Context(), "shot.svg", fmt.Appendf(nil, picture, i*37, 40+i*53%240))
		s.OK(err)
		submit(s, agent, client.ReviewRequest{
			Key: fmt.Sprint("shot-", i), Title: fmt.Sprint("Shot ", i+1), Category: "previs", Irreversibility: client.Reversible,
			Evidence: []client.Evidence{{Type: "file", Content: file}},
		})
	}
}

func TestTwoPeopleReachAQuorumAndSeeEachOthersVotes(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	s.Policy("rules:\n- {name: releases, when: category == 'release', quorum: 2}")
	agent := s.Client(s.MachineToken("release-agent", policy.Agent))
	submitPrevis(s, agent, 5)
	submit(s, agent, client.ReviewRequest{
		Key:        "render",
		Title:      "Re-render scene 3 in 4K",
		Blocks:     2,
		BudgetRisk: "86",
		Timeout:    client.Duration(3 * time.Hour),
	})
	review := submit(s, agent, release("ep4"))
	s.Advance(16 * time.Minute)
	dana := s.Browser(s.Person("dana", policy.Approver))
	omar := s.Browser(s.Person("omar", policy.Approver))

	omar.Follow("Approve…")
	omar.Until(`document.activeElement.matches("h1")`)
	omar.Inspect("check")
	omar.Follow("Approve episode.publish")
	omar.Sees("[role=status]", "Your vote is in, 1 of 2")
	omar.Open(review.URL)

	dana.Sees(".vote", "omar voted to approve")
	dana.Sees("tr", "1 of 2 approvals")
	dana.Inspect("queue")
	dana.Open(review.URL)
	dana.Inspect("review")
	dana.Follow("Approve…")
	dana.Follow("Approve episode.publish")

	omar.Sees(".review .notice", "Approved by")
	omar.Sees(".timeline", "dana approved")
	if got := s.Review(review.ID); got.State != "approved" || len(got.Votes) != 2 {
		t.Errorf("the review is %s with %d votes", got.State, len(got.Votes))
	}
}

func TestFortyCandidatesAreSettledInOneBatch(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	agent := s.Client(s.MachineToken("shot-agent", policy.Agent))
	submitPrevis(s, agent, 40)
	b := s.Browser(s.Person("dana", policy.Approver))
	b.Follow("40 previs reviews")
	b.Until(`document.querySelector(".candidate img").naturalWidth > 0`)
	b.Press("jjarkuj") // approves the second, and rejects the third only to unmark it
	b.Sees("#record", "Approve 1")
	b.Phone()
	b.Until(`(([a, b]) => a.offsetTop === b.offsetTop)(document.querySelectorAll(".candidate"))`)
	for _, n := range []int{7, 30} {
		b.Click(fmt.Sprintf(".candidate:nth-child(%d) label", n), "Approve")
	}
	b.Fill("[name=rest]", "approve")
	b.Sees("#record", "Approve 40")
	submit(s, agent, release("urgent"))
	b.Sees("#urgent", "1 irreversible: Publish episode 4")

	b.Loads(func() { b.Eval("void setTimeout(() => location.reload())") })
	if got := b.Text("#record"); got != "Approve 3" {
		t.Errorf("a reload must keep the marks, and drop what was said of the others; the button says %q", got)
	}
	b.Fill("[name=rest]", "reject")
	b.Follow("Approve 3, reject 37")
	b.Sees("[role=alert]", "Note is required to reject")
	b.Inspect("batch")

	late := submit(s, agent, client.ReviewRequest{
		Key:             "late",
		Title:           "Never shown",
		Category:        "previs",
		Irreversibility: client.Reversible,
	})
	b.Fill("[name=note]", "Too bright")
	b.Loads(b.PressCtrlEnter)
	b.Sees("[role=status]", "3 approved and 37 rejected")
	if decisions := len(s.Events("review.decided")); decisions != 40 || s.Review(late.ID).State != "pending" {
		t.Errorf("%d decisions, and the late one is %s", decisions, s.Review(late.ID).State)
	}
}

func TestEveryFormOfTheQueueWorksByKeyboardWithNoScript(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	agent := s.Client(s.MachineToken("agent", policy.Agent))
	request := release("ep4")
	request.Editable = true
	asked := submit(s, agent, request)
	submitPrevis(s, agent, 3)
	b := s.Browser(s.Person("dana", policy.Admin))
	b.WithoutScripts()
	b.Open("/")
	write := func(label, text string) {
		b.TabTo(label)
		b.Press(text)
	}

	b.Loads(func() { write("Search the queue", "publish"+webtest.Enter) })
	b.FollowByKeys("Publish episode 4")
	b.FollowByKeys("Claim")
	b.FollowByKeys("Remove my claim")
	write("Note", "Is the score final?")
	b.FollowByKeys("Add as a comment")
	b.Sees(".timeline", "Is the score final?")
	b.FollowByKeys("Reject")
	b.Press("Not yet") // the refusal has put the cursor in the note
	b.FollowByKeys("Reject")
	b.FollowByKeys("Decided")
	b.FollowByKeys("Publish episode 4")
	b.FollowByKeys("Put it back in the queue")

	b.Open(asked.URL)
	write("Change the arguments", webtest.Enter)
	b.Fill("[name=args]", `{"episode": 5}`)
	b.FollowByKeys("Approve…")
	b.FollowByKeys("with my changes")

	b.Sees("h1", "Compare 3 previs reviews") // what comes next is a batch, so it opens as one
	write("Unmark", webtest.Down)
	write("Unmarked on this page", webtest.Down)
	write("Note", "Too dark"+webtest.Enter) // which must not send the form
	b.FollowByKeys("Record the decisions")
	b.Sees("[role=status]", "1 approved and 2 rejected")

	b.Open(asked.URL)
	b.Sees(".action", "5")
	b.FollowByKeys("Withdraw the approval")
	write("Technical details", webtest.Enter)
	write("Why", "A leak")
	write("I understand", " ")
	b.FollowByKeys("Erase for good")
	b.Sees(".notice", "were erased")

	b.FollowByKeys("Load")
	b.Loads(func() { write("Reason", "Lunch"+webtest.Enter) })
	b.FollowByKeys("Resume new work")
	b.FollowByKeys("Audit")
	b.Loads(func() { write("About (an ID or a key)", asked.ID+webtest.Enter) })
	for _, done := range []string{
		"Not yet",
		"reopened the review · Publish episode 4",
		"changed the arguments",
		"withdrawn by dana",
	} {
		b.Sees(".events", done)
	}
	b.FollowByKeys("Sign out")
	b.Sees("h1", "Sign in")
}
