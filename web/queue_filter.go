package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
)

// place reads the view of the queue that a link or a form came from.
func (v *visit) place() views.Place {
	query := v.QueryParams()
	if v.Request().Method == http.MethodPost {
		query, _ = url.ParseQuery(v.FormValue("filter")) // The page wrote it, and whatever can be read is kept.
	}
	filter := views.ReadQueueFilter(query)
	tab := v.field("tab")
	if tab == "" && filter != filter.On(tab) {
		tab = views.TabDecided
	}
	return views.Place{
		Team: query.Get("team"),
		Tab:  tab, Words: v.field("q"), Filter: filter.On(tab), Cursor: v.field("cursor"), Incident: v.fromIncident(),
	}
}

// readRows reads the queue's rows. A mistake in the filter is shown in the filter's form, and is no error.
func (s *Server) readRows(v *visit, page *views.Queue, filter review.Filter) (err error) {
	listing, err := s.q.Reviews.RowsOwnFirst(v.ctx, v.actor, filter)
	page.Rows = listing.Page
	page.Own = listing.Own
	page.MoreOwn = listing.MoreOwn
	page.FilterFault, err = v.filterFault(err, views.IsFilterField)
	return err
}

// filterFault returns a list's error as a fault if it is about one of the filter's fields, and otherwise as it is.
func (v *visit) filterFault(err error, isField func(name string) bool) (*problem.Error, error) {
	fault, isProblem := problem.As(err)
	if !isProblem || !isField(fault.Field) {
		return nil, err
	}
	if !v.isRefresh() { // A refresh that fails makes the browser load the page again.
		v.status = fault.Status()
	}
	return fault, nil
}

// pageQuery is the query of the page that was asked for, or that a form was sent from.
func (v *visit) pageQuery() url.Values {
	_, query, _ := strings.Cut(v.frame.Page, "?")
	values, _ := url.ParseQuery(query) // Whatever can be read is kept.
	return values
}
