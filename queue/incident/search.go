package incident

import (
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/store"
)

// updateSearch keeps an incident's entry in step with it. For a new incident, before is zero.
// A merged incident keeps its entry, which then leads to the one that took it in.
func updateSearch(w store.Writer, e store.Event, before, after Incident) error {
	entry := search.Entry{
		Kind:        search.Incident,
		ID:          after.ID,
		RootTraceID: after.RootTraceID,
		Words:       []string{after.Title, after.Vendor, after.Group},
		MayChange:   true,
	}
	if before.ID == "" {
		return search.Add(w, e, entry)
	}
	if before.Title == after.Title && before.Scope == after.Scope {
		return nil
	}
	return search.Update(w, after.Project, entry)
}

// OnTrace lists the IDs of the incidents that concern a trace, through whichever root it has.
func OnTrace(r store.Reader, project, traceID string) ([]string, error) {
	if traceID == "" {
		return nil, nil
	}
	found, err := Filter{Trace: traceID}.candidates(r, project)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(found))
	for n, i := range found {
		ids[n] = i.ID
	}
	return ids, nil
}

// mostListed is how many incidents a service's name, or an earlier title, adds to a search.
const mostListed = 20

// OfService lists the IDs of the latest incidents whose alerts name a service.
func OfService(r store.Reader, project, service string) ([]string, error) {
	const query = `SELECT incident FROM incident_ties WHERE project = ? AND kind = 'service' AND name = ?
		ORDER BY name DESC, incident DESC LIMIT ?`
	return store.All(r, store.Column[string], query, project, service, mostListed)
}
