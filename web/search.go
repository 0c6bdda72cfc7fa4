package web

import (
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

// resultsOfEachKind is how many a search of everything shows, so that no kind pushes the others out of sight.
const resultsOfEachKind = 5

func (s *Server) routeSearch() {
	s.get("/search", s.showSearch)
	s.get("/runs", s.showRuns)
}

func (s *Server) showSearch(v *visit) (err error) {
	var page views.Search
	page.Text = v.field("q")
	page.Kind = search.Kind(v.field("kind"))
	page.Cursor = v.field("cursor")
	if page.Kind == "" {
		page.Limit = resultsOfEachKind
	}
	page.Found, err = s.q.Search(v.ctx, v.actor, page.SearchRequest)
	if err != nil {
		return err
	}
	v.frame.Searched = page.Text
	return v.render(views.SearchPage(page))
}

func (s *Server) showRuns(v *visit) (err error) {
	page := views.Runs{Words: v.field("q"), Cursor: v.field("cursor")}
	page.Page, err = s.q.Runs(v.ctx, v.actor, page.Words, store.Paging{Cursor: page.Cursor})
	if err != nil {
		return err
	}
	return v.render(views.RunsPage(page))
}
