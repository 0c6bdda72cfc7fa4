package web_test

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"testing"

	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestARuleOfferedToOneTeamLeavesTheOthersTheirWork(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	f.Policy(`teams: {support: {}, finance: {}, legal: {}}
rules:
  - name: large
    when: |
      action.args.amount > 100 // This one's for finance.
        && action.name == 'refund'
    team: finance
  - {name: small, when: 'action.args.amount > 0', team: support}
  - {name: the-rest, when: 'true', team: legal}
`)
	owner := f.SetTeams(f.owner, "support")
	refund := func(amount any) review.Detail {
		args := json.RawMessage(fmt.Sprintf(`{"amount": %v}`, amount))
		action := &review.Action{Name: "refund", Args: args}
		return f.Submit(f.agent, review.Request{Key: f.name(), Category: "refunds", Action: action})
	}
	for range 12 {
		f.Decide(owner, refund(5).ID, review.Approve)
	}

	admin := f.SignedIn(owner)
	page := admin.Get("/load?team=support").Want(http.StatusOK, "unless a rule gives it to another team")
	preview := admin.Post("/load/offer", page.Filled("/load/offer")).Want(http.StatusOK)
	editor := regexp.MustCompile(`(?s)<textarea[^>]*>\n(.*?)</textarea>`)
	f.Policy(html.UnescapeString(editor.FindStringSubmatch(preview.Body)[1]))

	for amount, want := range map[any]review.State{
		5: review.Approved, 5000: review.Pending, -5: review.Pending, `"5000"`: review.Pending,
	} {
		if got := refund(amount); got.State != want {
			t.Errorf("a refund of %v is %s with the team %s, want it %s", amount, got.State, got.Team, want)
		}
	}
	admin.Get("/load?team=support").Want(http.StatusOK).Lacks("Preview this rule")
}
