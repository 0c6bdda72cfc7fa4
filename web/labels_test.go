package web_test

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/web/webtest"
)

var (
	// wordForPrograms matches a name such as run_id, or a record's ID.
	wordForPrograms = regexp.MustCompile(`\b[A-Za-z]+(_[a-z]+)+\b|\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`)
	markedAsCode    = regexp.MustCompile(`(?s)<code\b.*?</code>|<pre\b.*?</pre>|<datalist\b.*?</datalist>`)
	labelElement    = regexp.MustCompile(`(?s)<(?:label|legend|button|summary|option|dt|th|h[1-3])\b[^>]*>` +
		`(.*?)</(?:label|legend|button|summary|option|dt|th|h[1-3])>`)
	labelledField = regexp.MustCompile(`<label for="[^"]*">([^<]*)</label>\s*<(?:input|textarea)[^>]* name="([^"]*)"`)
	refusalNotice = regexp.MustCompile(`(?s)<b>Not done\.</b>(.*?)</p>`)
	formElement   = regexp.MustCompile(`(?s)<form method="post" action="([^"?]*)(.*?)</form>`)
)

func textOf(markup string) string {
	return strings.TrimSpace(html.UnescapeString(markupOrSpace.ReplaceAllString(markup, " ")))
}

func TestNoFieldNameOrIDStandsInForALabel(t *testing.T) {
	t.Parallel()
	f := newPageFixture(t)
	admin := f.SignedIn(f.owner)
	for _, p := range pages {
		if p.route == "/connect/api" {
			continue // The API's reference is about the names that programs use.
		}
		f.do(f.Reviews.CancelAgent(t.Context(), f.owner, f.agent.Name, "the next page starts afresh"))
		f.Policy("{}")
		path, _ := p.open(f)
		body := markedAsCode.ReplaceAllString(admin.Get(path).Want(http.StatusOK).Body, "")
		body = strings.ReplaceAll(body, "reply_lost", "") // The sample plan's author wrote this word.
		for _, label := range labelElement.FindAllStringSubmatch(body, -1) {
			if text := textOf(label[1]); wordForPrograms.MatchString(text) {
				t.Errorf("%s has the label %q", p.route, text)
			}
		}
	}
}

// Each form is sent once for each of its fields, with text in that field that nothing accepts.
func TestEveryRefusedFormNamesItsFieldByItsLabel(t *testing.T) {
	t.Parallel()
	f := newPageFixture(t)
	admin := f.SignedIn(f.owner)
	named := 0
	for _, typed := range typedForms {
		if typed.route == "/settings/account" {
			continue // Checking passwords is slow.
		}
		f.do(f.Reviews.CancelAgent(t.Context(), f.owner, f.agent.Name, "the next form starts afresh"))
		path, accepted := typed.open(f)
		page := admin.Get(path)
		for _, form := range formElement.FindAllStringSubmatch(page.Body, -1) {
			if regexp.MustCompile(routePattern(typed.route)).MatchString(form[1]) && !strings.Contains(form[2], "enctype") {
				named += spoilEachField(t, admin, page, form[1], form[2], accepted)
				break
			}
		}
	}
	if named < 30 {
		t.Errorf("only %d refusals named a field, so the walk has lost its way", named)
	}
}

// spoilEachField returns how many of the refusals started with the field's label.
func spoilEachField(
	t *testing.T, caller *webtest.Caller, page webtest.Response, action, markup string, accepted edits,
) (named int) {
	t.Helper()
	for _, field := range labelledField.FindAllStringSubmatch(markup, -1) {
		label, name := html.UnescapeString(field[1]), field[2]
		form := page.Filled(action)
		for other, value := range accepted {
			form.Set(other, value)
		}
		form.Set(name, "? \x00")
		notice := refusalNotice.FindStringSubmatch(caller.Post(action, form).Body)
		if notice == nil {
			continue
		}
		said := textOf(notice[1])
		firstWord, _, _ := strings.Cut(strings.TrimPrefix(said, "“"), " ")
		switch {
		case wordForPrograms.MatchString(said):
			t.Errorf("%s refuses %q with: %s", action, label, said)
		case strings.HasPrefix(label, strings.TrimSuffix(firstWord, "”")):
			named++
		case strings.EqualFold(firstWord, name):
			t.Errorf("%s calls %q by its name: %s", action, label, said)
		}
	}
	return named
}
