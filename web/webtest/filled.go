package webtest

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

var (
	inputTag    = regexp.MustCompile(`<input type="(\w+)"[^>]*>`)
	textareaTag = regexp.MustCompile(`(?s)(<textarea[^>]*>)\n?(.*?)</textarea>`)
	selectTag   = regexp.MustCompile(`(?s)(<select[^>]*>).*?</select>`)
	chosenTag   = regexp.MustCompile(`<option[^>]* selected[^>]*>`)
)

// Filled returns what a browser would send for the page's first form with this action, if nobody touched it.
// The pairs are names and values that a person then types or presses.
func (r Response) Filled(action string, pairs ...string) url.Values {
	r.t.Helper()
	start := regexp.MustCompile(`<form method="post" action="` + regexp.QuoteMeta(action) + `["?]`).FindStringIndex(r.Body)
	if start == nil {
		r.t.Fatalf("%s: no form for %s in: %.6000s", r.request, action, r.main())
	}
	form, _, _ := strings.Cut(r.Body[start[0]:], "</form>")
	values := url.Values{}
	for _, input := range inputTag.FindAllStringSubmatch(form, -1) {
		tag, kind := input[0], input[1]
		if (kind != "radio" && kind != "checkbox") || strings.Contains(tag, " checked") {
			values.Add(attributeOf(tag, "name"), attributeOf(tag, "value"))
		}
	}
	for _, textarea := range textareaTag.FindAllStringSubmatch(form, -1) {
		values.Add(attributeOf(textarea[1], "name"), html.UnescapeString(textarea[2]))
	}
	for _, list := range selectTag.FindAllStringSubmatch(form, -1) {
		values.Add(attributeOf(list[1], "name"), attributeOf(chosenTag.FindString(list[0]), "value"))
	}
	for i := 0; i+1 < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return values
}

func attributeOf(tag, name string) string {
	_, rest, _ := strings.Cut(tag, " "+name+`="`)
	value, _, _ := strings.Cut(rest, `"`)
	return html.UnescapeString(value)
}

// Submit posts a form that must be accepted, and returns the page that it leads to.
func (c *Caller) Submit(action string, form url.Values) Response {
	c.t.Helper()
	return c.Get(c.Post(action, form).Want(http.StatusSeeOther).Header.Get("Location"))
}

// Lacks fails the test if the response holds any of the texts.
func (r Response) Lacks(texts ...string) Response {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Body, text) {
			r.t.Fatalf("%s: %q is in: %.6000s", r.request, text, r.main())
		}
	}
	return r
}
