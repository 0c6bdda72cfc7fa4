package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/web/webtest"
)

// newJobsFixture has a bank whose URL ends in a key.
func newJobsFixture(t *testing.T) (f *bankFixture, vendor, gateway string) {
	const basePath = "/api/k3y4Zq81xT0p"
	f = newBankFixture(t, webtest.SQLite(t))
	f.useRoutes(basePath, `{match: "POST /v1/refunds", action: refund.issue}`, `{match: "GET /{a...}", read_only: true}`)
	f.Policy(noBreaker + approveRefunds)
	return f, f.bank.URL + basePath, f.URL + "/gateway/bank"
}

func (b *bank) answerWithHeader(status int, name string, values ...string) {
	b.failWith(func(w http.ResponseWriter, _ *http.Request, _ func()) {
		w.Header()[name] = values
		w.WriteHeader(status)
	})
}

func TestTheAddressOfAJobLeadsThroughTheGateway(t *testing.T) {
	t.Parallel()
	f, vendor, gateway := newJobsFixture(t)
	for i, c := range []struct{ given, want string }{
		{vendor + "/v1/jobs/7?a=b%20c", gateway + "/v1/jobs/7?a=b%20c"},
		{strings.TrimPrefix(vendor, f.bank.URL) + "/v1/jobs/7", gateway + "/v1/jobs/7"},
		{"jobs/7", gateway + "/v1/jobs/7"},
		{vendor + "/v1/jobs/7?key=" + bankKey, gateway + "/v1/jobs/7?key=[hidden]"},
		{vendor + "2/v1/jobs/7", ""},
		{vendor + "/../jobs/7", ""},
		{vendor + "/%2e%2e/%2e%2e/api/v1/reviews", ""},
		{"/v1/jobs/7", ""},
		{strings.Replace(vendor, f.bank.URL, "//elsewhere.example", 1) + "/v1/jobs/7", ""},
		{strings.Replace(vendor, f.bank.URL, f.bank.URL+"@elsewhere.example", 1) + "/v1/jobs/7", ""},
		{"javascript:alert(1)", ""},
		{"%", ""},
		{"", ""},
	} {
		for _, name := range []string{"Location", "Operation-Location", "Azure-Asyncoperation"} {
			status := http.StatusCreated + i%2
			f.bank.answerWithHeader(status, name, c.given)
			caller := f.withKey(fmt.Sprint(name, i))
			for _, which := range []string{"the answer", "the stored answer"} {
				if got := caller.Post(refunds, twenty).Want(status).Header.Get(name); got != c.want {
					t.Errorf("in %s, %s: %s became %q, want %q", which, name, c.given, got, c.want)
				}
			}
		}
	}
}

func TestOnlyACreatedOrAcceptedAnswerKeepsItsLocation(t *testing.T) {
	t.Parallel()
	f, vendor, _ := newJobsFixture(t)
	statuses := []int{200, 301, 302, 303, 304, 307, 308, 401}
	for _, status := range statuses {
		f.bank.answerWithHeader(status, "Location", vendor+"/v1/jobs/7")
		if got := f.agent.Get(charge).Header.Get("Location"); got != "" {
			t.Errorf("status %d came with the location %s", status, got)
		}
	}
	f.wantBank(len(statuses), 0)
}

func TestAClientThatFollowsLinksStaysAtTheGateway(t *testing.T) {
	t.Parallel()
	f, vendor, gateway := newJobsFixture(t)
	f.bank.answerWithHeader(http.StatusOK, "Link",
		`<`+vendor+`/v1/charges?page=2&ids=1,2>; rel="next"; title="a, b", <https://docs.example/>; rel="help"`,
		`<?page=9>; rel="last"`)
	want := `<` + gateway + `/v1/charges?page=2&ids=1,2>; rel="next"; title="a, b", ` +
		`<` + gateway + `/v1/charges/ch_1?page=9>; rel="last"`
	for _, answer := range []webtest.Response{f.agent.Get(charge), f.agent.Post(refunds, twenty)} {
		if got := answer.Header.Values("Link"); len(got) != 1 || got[0] != want {
			t.Errorf("the links are %q, want %s", got, want)
		}
		want = strings.Replace(want, "/charges/ch_1?", "/refunds?", 1)
	}

	f.bank.answerWithHeader(http.StatusOK, "Link", `<https://elsewhere.example/>; rel="next"`, "https://a.example/")
	if got := f.agent.Get(charge).Header.Values("Link"); len(got) > 0 {
		t.Errorf("links to other hosts were passed on: %q", got)
	}
}
