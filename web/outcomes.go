package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

// justSettled is how long a settled outcome is still sent to the pages that list it.
const justSettled = time.Minute

func (s *Server) showOutcomes(v *visit) (err error) {
	page := views.Outcomes{Vendor: v.field("vendor"), Cursor: v.field("cursor"), Sought: v.field("key")}
	if page.Sought != "" {
		switch a, found, err := gate.FindByKey(v.read(), v.actor.Project, page.Sought); {
		case err != nil:
			return err
		case found:
			return v.redirect(gate.Path(a.ActionID), "")
		}
	}
	filter := gate.Filter{InDoubt: true, Vendor: page.Vendor, Oldest: true, Paging: store.Paging{Cursor: page.Cursor}}
	if page.Page, err = s.q.Gate.List(v.ctx, v.actor, filter); err != nil {
		return err
	}
	if v.isRefresh() {
		if page.Items, err = s.withJustSettled(v, page.Items); err != nil {
			return err
		}
	}
	if err := s.describeVendors(v, &page); err != nil {
		return err
	}
	return v.render(views.OutcomesPage(page))
}

// describeVendors adds what is in doubt at the page's vendor, or at each, and what stops calls to them.
func (s *Server) describeVendors(v *visit, page *views.Outcomes) (err error) {
	elsewhere := func(vendor string) bool { return page.Vendor != "" && vendor != page.Vendor }
	doubts, doubtsErr := gate.DoubtsByVendor(v.read(), v.actor.Project)
	breakers, breakersErr := s.q.Gate.Breakers(v.ctx, v.actor)
	if err := cmp.Or(doubtsErr, breakersErr); err != nil {
		return err
	}
	page.Doubts = slices.DeleteFunc(doubts, func(d gate.Doubts) bool { return elsewhere(d.Vendor) })
	page.Breakers = slices.DeleteFunc(breakers, func(b gate.Breaker) bool { return elsewhere(b.Vendor) })
	page.Doubts = page.Doubts[:min(len(page.Doubts), views.VendorsShown)]
	targets := []gate.Target{{}, {Vendor: page.Vendor}}
	for _, d := range page.Doubts {
		targets = append(targets, gate.Target{Vendor: d.Vendor})
	}
	if page.Halts, err = gate.HaltsOn(v.read(), v.actor.Project, targets...); err != nil {
		return err
	}
	page.Breakers = slices.DeleteFunc(page.Breakers, func(b gate.Breaker) bool { // under a halt, not even a probe goes out
		return slices.ContainsFunc(page.Halts, func(h gate.Halt) bool { return h.Vendor == "" || h.Vendor == b.Vendor })
	})
	page.Incident, err = incident.AtVendor(v.read(), v.actor.Project, page.Vendor)
	return err
}

// withJustSettled adds what has lately left the list, so that a row in view can say how it ended.
func (s *Server) withJustSettled(v *visit, actions []gate.Action) ([]gate.Action, error) {
	events, _, err := store.SearchLog(v.read(), v.actor.Project, store.Search{TypePrefix: gate.Settled{}.EventType(), From: v.frame.Now.Add(-justSettled), Limit: store.MaxLimit})
	for i := 0; i < len(events) && err == nil; i++ {
		if !slices.ContainsFunc(actions, func(a gate.Action) bool { return a.ActionID == events[i].Subject }) {
			var a gate.Action
			a, err = gate.Find(v.read(), v.actor.Project, events[i].Subject)
			actions = append(actions, a)
		}
	}
	return actions, err
}

func (s *Server) exportOutcomes(v *visit) error {
	file, err := s.q.Gate.Worksheet(v.ctx, v.actor, v.field("vendor"))
	if err != nil {
		return err
	}
	return v.sendCSV("unknown-outcomes.csv", file)
}

// afterSettling is the vendor's incident once none of its outcomes is unknown, and until then the list of them.
// What was settled stands whatever happens here.
func (s *Server) afterSettling(v *visit, vendor string) string {
	left, _ := s.q.Gate.List(v.ctx, v.actor, gate.Filter{InDoubt: true, Vendor: vendor, Paging: store.Paging{Limit: 1}})
	if len(left.Items) > 0 {
		return views.Link("/outcomes", "vendor", vendor)
	}
	if i, _ := incident.AtVendor(v.read(), v.actor.Project, vendor); i != nil {
		return incident.Path(i.ID)
	}
	return "/outcomes"
}

// afterAction is the next outcome in doubt at the same vendor, so that an operator goes down the list once.
func (s *Server) afterAction(v *visit, a gate.Action) string {
	next, _ := s.q.Gate.List(v.ctx, v.actor, gate.Filter{InDoubt: true, Vendor: a.Vendor, Oldest: true, Paging: store.Paging{Cursor: a.Cursor(), Limit: 1}})
	if len(next.Items) == 0 {
		return s.afterSettling(v, a.Vendor)
	}
	return gate.Path(next.Items[0].ActionID)
}
