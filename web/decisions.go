package web

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
)

// decisionsFilter reads the report's form, and the filter that it stands for.
func (v *visit) decisionsFilter() (views.DecisionsFilter, review.Filter) {
	typed := views.ReadDecisionsFilter(v.QueryParams())
	return typed, review.Filter{Words: typed.Words, Category: typed.Category, Criteria: typed.Criteria}
}

func (s *Server) showDecisions(v *visit) error {
	typed, filter := v.decisionsFilter()
	filter.Cursor = v.field("cursor")
	page := views.Decisions{Filter: typed, Cursor: filter.Cursor}
	var err error
	page.Page, err = s.q.Decisions(v.ctx, v.actor, filter)
	page.Fault, err = v.filterFault(err, views.IsDecisionsField)
	if err != nil {
		return err
	}
	return v.render(views.DecisionsPage(page))
}

func (s *Server) exportDecisions(v *visit) error {
	_, filter := v.decisionsFilter()
	write, err := s.q.ExportDecisions(v.ctx, v.actor, filter)
	if fault, ok := problem.As(err); ok && views.IsDecisionsField(fault.Field) {
		// The form's other button leads to the same mistake, shown beside what was typed.
		return v.redirect("/audit/decisions?"+v.QueryString(), "")
	}
	if err != nil {
		return err
	}
	filename := fmt.Sprintf("%s-decisions-%s.csv", v.actor.Project, v.frame.Now.Format(time.DateOnly))
	return v.download(filename, exportTypes[queue.CSV], write)
}
