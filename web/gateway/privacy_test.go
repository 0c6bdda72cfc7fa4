package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAPrivateTeamsCallAndItsAnswerAreHiddenFromAnotherAgent(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.Policy(`{teams: {finance: {private: true}}, rules: [{name: all, when: vendor == "bank", team: finance}]}`)
	fay := f.TeamMember("fay", "finance")
	const body = `{"charge":"ch_hush","amount":20}`
	asker := f.withKey("k1")
	id := f.pending(asker.Post(refunds, body))
	f.Decide(fay, id, review.Approve)

	// The same call, in the same run and under the same key, neither takes the approval nor gets the stored answer.
	other := f.WithToken(f.MachineToken("other", policy.Agent))
	other.Header.Set("Sluice-Run-Id", "run-1")
	other.Header.Set("Idempotency-Key", "k1")
	before := f.pending(other.Post(refunds, `{"amount":20,"charge":"ch_hush"}`))
	actionID := asker.Post(refunds, body).Want(http.StatusOK, "re_1").Header.Get("Sluice-Action-Id")
	if after := f.pending(other.Post(refunds, body)); before == id || after != before {
		t.Errorf("the other agent was sent to %s and %s, and the private review is %s", before, after, id)
	}
	f.wantBank(1, 1)

	asker.Get("/api/v1/actions/"+actionID).Want(http.StatusOK, "re_1")
	other.Get("/api/v1/actions/" + actionID).Want(http.StatusNotFound)
	viewer := f.WithToken(f.PersonalToken(f.Person("vera", policy.Viewer)))
	for _, path := range []string{"/actions", "/reviews?state=all", "/events"} {
		told := viewer.Get("/api/v1" + path).Want(http.StatusOK).Body
		if strings.Contains(told, "ch_hush") || strings.Contains(told, "re_1") {
			t.Errorf("%s told an outsider: %s", path, told)
		}
	}
}
