package api

import (
	"net/url"

	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/store"
)

const experimentsTag = "Experiments"

// experimentFiles are the media types of a plan or a report. The content decides, whatever is declared.
var experimentFiles = []string{"application/json", yamlType, "multipart/form-data"}

func (a *API) routeExperiments() {
	a.routePlans()
	a.routeReports()
	a.routeReleases()
	a.routeSigningKeys()
	a.routeSchemas()
}

// file is the body, or the one file in it if it is a form.
func (c *call) file(body rawBody) ([]byte, error) {
	_, content, err := unwrapForm(c.request.Header.Get("Content-Type"), body)
	return content, err
}

// unescaped undoes the escapes that Echo leaves in a path parameter when the path has an unusual one, such as %2F.
func (c *call) unescaped(param string) string {
	if plain, err := url.PathUnescape(param); err == nil && c.request.URL.RawPath != "" {
		return plain
	}
	return param
}

func (a *API) console(c *call) experiment.Console {
	return experiment.Console{URL: a.q.PublicURL, Project: c.actor.Project}
}

// documented is a thing whose public shape links to its page.
type documented[D any] interface {
	Document(experiment.Console) D
}

func documentOf[D any](console experiment.Console, thing documented[D], err error) (document D, _ error) {
	if err != nil {
		return document, err
	}
	return thing.Document(console), nil
}

func documentsOf[D any, T documented[D]](console experiment.Console, page store.Page[T], err error) (list[D], error) {
	if err != nil {
		return list[D]{}, err
	}
	return listOf(page, func(thing T) D { return thing.Document(console) }), nil
}
