package web

import (
	"github.com/sluice-console/sluice/queue/spend"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) routeSpend() {
	s.get("/spend", s.showSpend)
	s.get("/spend.csv", s.exportSpend)
}

func (v *visit) spendFilter() spend.Filter {
	return spend.Filter{
		From:   v.field("from"),
		To:     v.field("to"),
		Budget: v.field("budget"),
		Agent:  v.field("agent"),
		Vendor: v.field("vendor"),
	}
}

func (s *Server) showSpend(v *visit) error {
	overview, err := s.q.Spend.Overview(v.ctx, v.actor, v.spendFilter())
	fault, err := v.filterFault(err, isSpanField)
	if err != nil {
		return err
	}
	if fault != nil {
		overview.Totals.Filter = v.spendFilter()
	}
	return v.render(views.SpendPage(views.Spend{Overview: overview, Fault: fault}))
}

func (s *Server) exportSpend(v *visit) error {
	report, err := s.q.Spend.Report(v.ctx, v.actor, v.spendFilter(), spend.ParseDimensions(v.field("by"))...)
	if err != nil {
		return err
	}
	file, err := report.CSV()
	if err != nil {
		return err
	}
	return v.sendCSV(report.Filename(), file)
}
