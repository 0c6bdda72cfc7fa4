package web_test

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestTheConnectPageHasThisServersAddress(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	dana := s.SignedIn(s.Person("dana", policy.Viewer))
	for _, guide := range views.ConnectGuides {
		page := dana.Get("/connect?from="+guide.ID).Want(http.StatusOK, "SLUICE_URL="+s.URL, guide.Steps[0].Title)
		if strings.Contains(page.Body, views.ExampleURL) {
			t.Errorf("%s shows the example's address", guide.ID)
		}
	}
	dana.Get("/connect?from=cobol").Want(http.StatusOK, "sluice ask", "Ask an admin for one")
}

func TestTheReferenceHasEveryCallAndNoDeadLink(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	dana := s.SignedIn(s.Person("dana", policy.Viewer))
	var all string
	topicLink := regexp.MustCompile(`href="(/connect/api\?project=default&amp;topic=[^"]+)"`)
	for _, topic := range topicLink.FindAllStringSubmatch(dana.Get("/connect/api").Body, -1) {
		page := dana.Get(html.UnescapeString(topic[1])).Want(http.StatusOK)
		for _, link := range regexp.MustCompile(`href="#(type-[^"]+)"`).FindAllStringSubmatch(page.Body, -1) {
			page.Want(http.StatusOK, `id="`+link[1]+`"`)
		}
		all += page.Body
	}
	parameter := regexp.MustCompile(`:(\w+)`)
	for _, route := range s.Server.Routes() {
		method, path, _ := strings.Cut(parameter.ReplaceAllString(route, "{$1}"), " ")
		if path == "/gateway/*" {
			method = http.MethodPost // One entry stands for all of a vendor's methods.
		}
		probe := path == "/mcp" && method != http.MethodPost
		listed := strings.Contains(all, "<b>"+method+"</b> "+path+"</code>")
		if isForPrograms(route) && path != "/api/v1/openapi.json" && !probe && !listed {
			t.Errorf("the reference lacks %s", route)
		}
	}
}

func TestTheConnectPagesInABrowser(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	b := s.Browser(s.Person("dana", policy.Viewer))
	b.Open("/connect")
	b.Follow("Python")
	b.Sees("pre", "@sluice.gated")
	b.Inspect("connect")
	b.Follow("API reference")
	b.Follow("Backpressure")
	b.Click("summary", "Ask before fanning out")
	b.Sees("details[open]", "How many reviews the work will need.")
	b.Inspect("api-reference")
}
