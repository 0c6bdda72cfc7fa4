package web

import (
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) showOutcomes(v *visit) (err error) {
	query := v.pageQuery() // A refused form shows the list that it was on.
	page := views.Outcomes{Vendor: strings.TrimSpace(query.Get("vendor")), Cursor: query.Get("cursor")}
	page.Sought = v.field("key")
	if page.Sought != "" {
		a, found, err := s.q.Gate.FindByKey(v.ctx, v.actor, page.Sought)
		if err != nil {
			return err
		}
		if found {
			return v.redirect(views.Link(gate.Path(a.ActionID), "incident", v.fromIncident()), "")
		}
	}
	if id := v.fromIncident(); id != "" {
		err = s.readIncidentOutcomes(v, &page, id)
	} else {
		err = s.readOutcomes(v, &page)
	}
	if err != nil {
		return err
	}
	idOf := func(a gate.Action) string { return a.ActionID }
	page.Items, err = withDeparted(v, page.Items, idOf, func(id string) (gate.Action, error) {
		return s.q.Gate.Find(v.ctx, v.actor, id)
	})
	if err != nil {
		return err
	}
	page.Briefs, err = s.q.Gate.Briefs(v.ctx, v.actor, page.Items)
	if err != nil {
		return err
	}
	page.Upstream, err = s.findUpstream(v, page.Vendor)
	if err != nil {
		return err
	}
	return v.render(views.OutcomesPage(page))
}

func (s *Server) readOutcomes(v *visit, page *views.Outcomes) (err error) {
	filter := gate.Filter{InDoubt: true, Vendor: page.Vendor, Oldest: true, Paging: store.Paging{Cursor: page.Cursor}}
	page.Page, err = s.q.Gate.List(v.ctx, v.actor, filter)
	if err != nil {
		return err
	}
	return s.describeVendors(v, page)
}

// fromIncident is the ID of the incident whose outcomes the person is working through, if they came from one.
// The address of each page on the way names it, and a form says which page it was on.
func (v *visit) fromIncident() string { return v.pageQuery().Get("incident") }

// readIncidentOutcomes leaves out the vendors' sums, since those count other work too.
func (s *Server) readIncidentOutcomes(v *visit, page *views.Outcomes, id string) error {
	if err := check.Key("incident", id); err != nil {
		return err
	}
	i, err := s.q.Incidents.Find(v.ctx, v.actor, id)
	if err != nil {
		return err
	}
	page.Vendor = ""
	page.Within = &i
	page.Page, err = s.q.Incidents.Outcomes(v.ctx, v.actor, id, store.Paging{Cursor: page.Cursor})
	return err
}

// backToOutcomesOf returns the list of an incident's unknown outcomes while it has any, and then its own page.
func (s *Server) backToOutcomesOf(v *visit, id string) string {
	left, err := s.q.Incidents.Outcomes(v.ctx, v.actor, id, store.Paging{Limit: 1})
	switch {
	case err != nil: // The outcome has been settled, and must not look failed.
		return "/outcomes"
	case len(left.Items) > 0:
		return views.Link("/outcomes", "incident", id)
	default:
		return incident.Path(id)
	}
}

// describeVendors adds what is in doubt at the page's vendor, or at each, and what stops calls to them.
func (s *Server) describeVendors(v *visit, page *views.Outcomes) error {
	elsewhere := func(vendor string) bool { return page.Vendor != "" && vendor != page.Vendor }
	doubts, err := s.q.Gate.DoubtsByVendor(v.ctx, v.actor)
	if err != nil {
		return err
	}
	breakers, err := s.q.Gate.Breakers(v.ctx, v.actor)
	if err != nil {
		return err
	}
	page.Doubts = slices.DeleteFunc(doubts, func(d gate.Doubts) bool { return elsewhere(d.Vendor) })
	page.Breakers = slices.DeleteFunc(breakers, func(b gate.Breaker) bool { return elsewhere(b.Vendor) })
	page.Doubts = page.Doubts[:min(len(page.Doubts), views.VendorsShown)]
	targets := []gate.Target{{}, {Vendor: page.Vendor}}
	for _, d := range page.Doubts {
		targets = append(targets, gate.Target{Vendor: d.Vendor})
	}
	page.Halts, err = s.q.Gate.HaltsOn(v.ctx, v.actor, targets...)
	if err != nil {
		return err
	}
	// A halted vendor's breaker is not shown: under a halt, not even a probe goes out.
	page.Breakers = slices.DeleteFunc(page.Breakers, func(b gate.Breaker) bool {
		return slices.ContainsFunc(page.Halts, func(h gate.Halt) bool { return h.Vendor == "" || h.Vendor == b.Vendor })
	})
	page.Incident, err = s.q.Incidents.AtVendor(v.ctx, v.actor, page.Vendor)
	return err
}

func (s *Server) exportOutcomes(v *visit) error {
	file, err := s.q.Gate.Worksheet(v.ctx, v.actor, v.field("vendor"))
	if err != nil {
		return err
	}
	return v.sendCSV("unknown-outcomes.csv", file)
}

// afterSettling returns the page to open next: the vendor's unknown outcomes while it has any, and then its incident.
// It ignores errors, because the outcomes have been settled and must not look failed.
func (s *Server) afterSettling(v *visit, vendor string) string {
	if id := v.fromIncident(); id != "" {
		return s.backToOutcomesOf(v, id)
	}
	left, _ := s.q.Gate.List(v.ctx, v.actor, gate.Filter{InDoubt: true, Vendor: vendor, Paging: store.Paging{Limit: 1}})
	if len(left.Items) > 0 {
		return views.Link("/outcomes", "vendor", vendor)
	}
	if i, _ := s.q.Incidents.AtVendor(v.ctx, v.actor, vendor); i != nil {
		return incident.Path(i.ID)
	}
	return "/outcomes"
}

// afterAction is the next outcome in doubt of the same incident, or else at the same vendor,
// so that an operator goes down the list once.
func (s *Server) afterAction(v *visit, a gate.Action) string {
	id := v.fromIncident()
	beyond := store.Paging{Cursor: a.Cursor(), Limit: 1}
	var next store.Page[gate.Action]
	if id != "" {
		next, _ = s.q.Incidents.Outcomes(v.ctx, v.actor, id, beyond)
	} else {
		next, _ = s.q.Gate.List(v.ctx, v.actor, gate.Filter{InDoubt: true, Vendor: a.Vendor, Oldest: true, Paging: beyond})
	}
	if len(next.Items) == 0 {
		return s.afterSettling(v, a.Vendor)
	}
	return views.Link(gate.Path(next.Items[0].ActionID), "incident", id)
}
