package web

import (
	"net/http"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/views"
)

func (v *visit) ledgerSpan() (budget.Span, error) {
	span, err := budget.ParseSpan(v.field("from"), v.field("to"))
	if err != nil {
		return budget.Span{}, err
	}
	span.Month = v.field("month")
	return span, nil
}

// isSpanField reports whether a problem's field is one end of a filter's span of time.
func isSpanField(name string) bool { return name == "from" || name == "to" }

func (s *Server) readLedger(v *visit) (budget.Ledger, error) {
	span, err := v.ledgerSpan()
	if err != nil {
		return budget.Ledger{}, err
	}
	span.NewestFirst = true
	span.ByMonth = true
	span.Cursor = v.field("cursor")
	return s.q.Budgets.Ledger(v.ctx, v.actor, v.param("name"), span)
}

func (s *Server) showLedger(v *visit) error {
	page := views.Ledger{
		Name:   v.param("name"),
		From:   v.field("from"),
		To:     v.field("to"),
		Month:  v.field("month"),
		Cursor: v.field("cursor"),
	}
	var err error
	page.Ledger, err = s.readLedger(v)
	page.Fault, err = v.filterFault(err, isSpanField)
	if err != nil {
		return err
	}
	if len(page.Months) == 1 { // The span itself may end in a month that is still to come.
		page.Opening = page.Months[0].Opening
		page.Closing = page.Months[0].Closing
	}
	return v.render(views.LedgerPage(page))
}

func (s *Server) exportLedger(v *visit) error {
	span, err := v.ledgerSpan()
	if err != nil {
		return err
	}
	file, err := s.q.Budgets.Export(v.ctx, v.actor, v.param("name"), span)
	if err != nil {
		return err
	}
	return v.sendCSV(budget.Filename(v.param("name"), span.Month, "ledger"), file)
}

func (s *Server) showCosts(v *visit) (err error) {
	var page views.Costs
	page.Costs, err = s.q.Budgets.Costs(v.ctx, v.actor, v.param("name"), v.field("month"))
	if err != nil {
		return err
	}
	for _, id := range page.Holding[:min(len(page.Holding), budgetPageItems)] {
		a, err := s.q.Gate.Find(v.ctx, v.actor, id)
		if problem.Is(err, problem.NotFound) {
			continue // It is private. The sums still count what it holds.
		}
		if err != nil {
			return err
		}
		page.Holds = append(page.Holds, a)
	}
	return v.render(views.CostsPage(page))
}

func (s *Server) exportCosts(v *visit) error {
	costs, err := s.q.Budgets.Costs(v.ctx, v.actor, v.param("name"), v.field("month"))
	if err != nil {
		return err
	}
	file, err := costs.CSV()
	if err != nil {
		return err
	}
	return v.sendCSV(budget.Filename(costs.Name, costs.Month, "costs"), file)
}

func (v *visit) sendCSV(filename string, file []byte) error {
	const mediaType = "text/csv; charset=utf-8"
	v.attach(filename, mediaType)
	return v.Blob(http.StatusOK, mediaType, file)
}
