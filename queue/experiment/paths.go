package experiment

import (
	"net/url"
	"strconv"

	"github.com/sluice-console/sluice/internal/address"
)

// Console is where one project's pages are served.
type Console struct{ URL, Project string }

// link names the project, since another may have a plan or a release of the same name.
func (c Console) link(path string) string {
	return address.InProject(c.URL+path, c.Project)
}

// PlanPath is the address of a plan's page.
func PlanPath(id string) string { return "/experiments/plans/" + url.PathEscape(id) }

// RevisionPath is the address of the page of one revision.
func RevisionPath(planID string, number int) string {
	return PlanPath(planID) + "/revisions/" + strconv.Itoa(number)
}

// ReportPath is the address of a report's page.
func ReportPath(id string) string { return "/experiments/reports/" + id }

// FindingPath is the address of a finding's page.
func FindingPath(id string) string { return "/experiments/findings/" + id }

// ReleasePath is the address of a release's page.
func ReleasePath(name string) string { return "/experiments/releases/" + url.PathEscape(name) }
