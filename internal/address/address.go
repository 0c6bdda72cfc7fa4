// Package address makes a link to the console name its project.
package address

import (
	"net/url"
	"strings"
)

// InProject returns link with the project in its query. A link that already names a project is returned as it is,
// and so is any link if project is empty.
func InProject(link, project string) string {
	if project == "" || Project(link) != "" {
		return link
	}
	path, query, fragment := split(link)
	query.Set("project", project)
	return path + "?" + query.Encode() + fragment
}

// Project is the project that link names, or "".
func Project(link string) string {
	_, query, _ := split(link)
	return query.Get("project")
}

// split takes a link apart. The fragment keeps its "#".
func split(link string) (path string, query url.Values, fragment string) {
	if at := strings.IndexByte(link, '#'); at >= 0 {
		link, fragment = link[:at], link[at:]
	}
	path, encoded, _ := strings.Cut(link, "?")
	query, _ = url.ParseQuery(encoded) // A malformed pair is left out, as the server would ignore it.
	return path, query, fragment
}
