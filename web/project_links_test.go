package web_test

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// twoTabs is a person whose other tab is always the one last used, and is on the project "studio".
type twoTabs struct {
	*webtest.Caller
	t    *testing.T
	site *url.URL
}

func (c twoTabs) do(method, path string, form any) webtest.Response {
	c.t.Helper()
	c.Jar.SetCookies(c.site, []*http.Cookie{{Name: "sluice_project", Value: "studio"}})
	return c.Do(method, path, form)
}

// staysInDefault makes a request and follows its redirects. It fails if any answer belongs to another project.
func (c twoTabs) staysInDefault(method, path string, form any) webtest.Response {
	c.t.Helper()
	answer := c.do(method, path, form)
	if next := answer.Header.Get("Location"); next != "" {
		return c.staysInDefault(http.MethodGet, next, nil)
	}
	if answer.Status >= 500 || (method == http.MethodGet && answer.Status == http.StatusNotFound) {
		c.t.Errorf("%s %s: status %d", method, path, answer.Status)
	}
	// The server remembers the project of each page and download.
	for _, cookie := range c.Jar.Cookies(c.site) {
		if cookie.Name == "sluice_project" && cookie.Value != "default" {
			c.t.Errorf("%s %s went to the project %s", method, path, cookie.Value)
		}
	}
	return answer
}

func attribute(element *html.Node, name string) string {
	for _, a := range element.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// send presses each button of a form, with the hidden fields as they are and a word in every text field.
func (c twoTabs) send(form *html.Node) {
	fields := url.Values{}
	var buttons []*html.Node
	for element := range form.Descendants() {
		switch {
		case attribute(element, "type") == "hidden":
			fields.Add(attribute(element, "name"), attribute(element, "value"))
		case element.Data == "textarea", attribute(element, "type") == "text":
			fields.Add(attribute(element, "name"), cmp.Or(attribute(element, "value"), "word"))
		case element.Data == "button":
			buttons = append(buttons, element)
		}
	}
	if attribute(form, "method") != "post" {
		c.staysInDefault(http.MethodGet, attribute(form, "action")+"?"+fields.Encode(), nil)
		return
	}
	for _, button := range buttons {
		if strings.Contains(attribute(button, "class"), "danger") && !strings.Contains(button.LastChild.Data, "default") {
			c.t.Errorf("the button %q does not name its project", button.LastChild.Data)
		}
		fields.Set(attribute(button, "name"), attribute(button, "value"))
		c.staysInDefault(http.MethodPost, cmp.Or(attribute(button, "formaction"), attribute(form, "action")), fields)
	}
}

// leavesProject is true for the links and forms that are meant to, or that belong to no project.
func leavesProject(target string) bool {
	for _, prefix := range []string{"#", "http", "/static/", "/api/", "/logout"} {
		if strings.HasPrefix(target, prefix) {
			return true
		}
	}
	return target == "" || strings.HasSuffix(target, "?project=studio")
}

func TestEveryLinkAndFormStaysInItsProject(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it follows every link of every page")
	for _, p := range pages {
		t.Run(p.route, func(t *testing.T) {
			f := newPageFixture(t)
			path, _ := p.open(f)
			studio := f.AddProject("studio")
			studio.Person("dana", policy.Admin)
			site, err := url.Parse(f.URL)
			f.OK(err)
			dana := twoTabs{f.SignedIn(f.Person("dana", policy.Admin)), t, site}
			dana.Get("/?project=default")
			document, err := html.Parse(strings.NewReader(dana.Get(path).Want(http.StatusOK).Body))
			f.OK(err)

			var forms []*html.Node
			for element := range document.Descendants() {
				link := cmp.Or(attribute(element, "href"), attribute(element, "src"), attribute(element, "data-page"))
				if !leavesProject(link) {
					dana.staysInDefault(http.MethodGet, link, nil)
				}
				// Creating a project is the one form that leads to another.
				if action := attribute(element, "action"); !leavesProject(action) && action != "/settings/projects" {
					forms = append(forms, element)
				}
			}
			for _, form := range forms {
				dana.send(form)
			}
			if events := studio.Events(""); len(events) > 0 {
				t.Errorf("the other project has %d events", len(events))
			}
		})
	}
}

func TestALinkThatNamesAProjectNeverMoves(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	path := review.Path(f.pendingReview())
	f.AddProject("studio").Person("dana", policy.Admin)
	dana := f.SignedIn(f.Person("dana", policy.Admin))

	dana.Get(path+"?project=studio").Want(http.StatusNotFound, `href="/?project=studio"`)
	dana.Get("/?project=studio")
	dana.Get("/budgets").Want(http.StatusOK, `data-page="/budgets?project=studio"`)
	dana.Get(path).Want(http.StatusOK, `data-page="`+path+`?project=default"`)
}

func TestTheAPINamesTheProjectWhereAnIDIsNotEnough(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		f := newFixture(s)
		owner := f.WithToken(f.PersonalToken(f.owner))
		created := owner.Post("/api/v1/budgets", budget.Request{Name: "renders", Ceiling: new(money.Unit)})
		page := `"url":"` + f.URL + `/budgets/renders?project=default"`
		created.Want(http.StatusCreated, page)
		owner.Get("/api/v1/budgets").Want(http.StatusOK, page)
		owner.Post("/api/v1/budgets/renders/top-ups", `{"key": "more", "amount": "1", "reason": "more shots"}`).
			Want(http.StatusCreated, page)

		id := f.pendingReview()
		owner.Get("/api/v1/reviews/"+id).Want(http.StatusOK, `"url":"`+f.URL+review.Path(id)+`"`)
	})
}

func TestTwoTabsOnTwoProjectsNeverCross(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	studio := f.AddProject("studio")
	studio.Person("dana", policy.Admin)
	f.halt(gate.Target{RunID: "nightly"})
	b := f.Browser(f.Person("dana", policy.Admin))
	useOtherTab := func() {
		b.Eval(`void (window.other = open("/?project=studio"))`)
		b.Until(`window.other.document.body?.dataset.project === "studio"`)
		b.Eval(`window.other.close()`)
	}

	b.Open("/outcomes")
	useOtherTab()
	b.Loads(func() { b.Eval("void setTimeout(() => location.reload())") })
	b.Sees(".project", "default")
	useOtherTab()
	b.Follow("Halts")
	useOtherTab()
	b.Follow("Lift")
	b.Sees("#messages", "is lifted. (project default)")
	b.Inspect("two-projects")
	if len(studio.Events("")) > 0 {
		t.Error("something was done in the other project")
	}
}

func TestSigningOutFromAProjectThatOneIsNotIn(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		dana := s.SignedIn(s.Person("dana", policy.Approver))
		dana.Submit("/logout", url.Values{"project": {"left"}}).Want(http.StatusOK, "Sign in")
		dana.Get("/").Want(http.StatusSeeOther)
	})
}
