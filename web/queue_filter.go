package web

import (
	"net/http"
	"net/url"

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
	return views.Place{Tab: tab, Words: v.field("q"), Filter: filter.On(tab), Cursor: v.field("cursor")}
}

// readRows reads the queue's rows. A mistake in the filter is shown in the filter's form, and is no error.
func (s *Server) readRows(v *visit, page *views.Queue, filter review.Filter) (err error) {
	page.Rows, err = s.q.Reviews.Rows(v.ctx, v.actor, filter)
	fault, isProblem := problem.As(err)
	if !isProblem || !views.IsFilterField(fault.Field) {
		return err
	}
	page.FilterFault = fault
	if !v.isRefresh() { // A refresh that fails makes the browser load the page again.
		v.status = fault.Status()
	}
	return nil
}
