package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) routeQueue() {
	s.get("/", s.showQueue)
	s.get("/reviews/:id", s.showReview)
	s.post("/reviews/:id/decision", s.decide, s.showReview)
	s.post("/reviews/:id/comments", s.comment, s.showReview)
	s.post("/reviews/:id/claim", s.claim, s.showReview)
	s.post("/reviews/:id/unclaim", s.unclaim, s.showReview)
	s.post("/reviews/:id/escalate", s.escalate, s.showReview)
	s.post("/reviews/:id/cancel", s.cancel, s.showReview)
	s.post("/reviews/:id/reopen", s.reopen, s.showReview)
	s.post("/reviews/:id/erase", s.erase, s.showReview)
	s.get("/audit/export", s.exportAudit)
	s.get("/batch", s.showBatch)
	s.post("/batch", s.decideBatch, s.showBatch)
	s.echo.GET("/live", s.visiting(s.signedIn(s.serveSocket)))
}

func (s *Server) showQueue(v *visit) error {
	page, err := s.readQueue(v)
	if err != nil {
		return err
	}
	if len(page.Rows.Items) > 0 {
		// A refresh is for the review that is already open, whichever is first by now.
		page.Open, err = s.readReview(v, cmp.Or(v.field("open"), page.Rows.Items[0].ID))
		if err != nil {
			return err
		}
		v.frame.Refresh = page.Place.Link("/", "tab", page.Tab, "open", page.Open.ID)
	}
	return v.render(views.QueuePage(page))
}

func (s *Server) showReview(v *visit) error {
	id := v.param("id")
	_, err := readInAnyProject(v, func(actor policy.Actor) (review.Review, error) {
		return s.q.Reviews.Find(v.ctx, actor, id)
	})
	if err != nil {
		return err
	}
	page, err := s.readQueue(v)
	if err != nil {
		return err
	}
	page.Open, err = s.readReview(v, id)
	if err != nil {
		return err
	}
	staleFields := v.setAsideStaleFields(page.Open.Detail)
	page.Open.StaleArgs = strings.TrimSpace(staleFields + "\n" + v.setAsideStaleArgs(page.Open.Review))
	v.sayWhatChanged(page.Open)
	page.Chosen = true
	v.frame.Page = page.Place.Link(review.Path(id))
	return v.render(views.QueuePage(page))
}

func (s *Server) readQueue(v *visit) (page views.Queue, err error) {
	page = views.Queue{Place: v.place()}
	v.frame.ShowTeam(page.Place.Team)
	page.Pressure, err = s.shownPressure(v)
	if err != nil {
		return page, err
	}
	page.Counts, err = s.tabCounts(v)
	if err != nil {
		return page, err
	}
	page.Halts, err = s.q.Gate.HaltsOn(v.ctx, v.actor, gate.Target{})
	if err != nil {
		return page, err
	}
	var filter review.Filter
	page.Tab, filter = s.queueFilter(v, page.Place)
	if err := s.readRows(v, &page, filter); err != nil {
		return page, err
	}
	page.Rows.Items, err = withDeparted(v, page.Rows.Items, singleReviewID, func(id string) (review.Row, error) {
		found, err := s.q.Reviews.Find(v.ctx, v.actor, id)
		return review.Row{Review: found}, err
	})
	return page, err
}

// singleReviewID is empty for a folded row, which stands for no one review.
func singleReviewID(row review.Row) string {
	if row.Folded > 0 {
		return ""
	}
	return row.ID
}

// forYou counts the pending reviews that the person can decide, and reports whether others are mixed in with them.
func (s *Server) forYou(v *visit) (count int, narrows bool) {
	for _, kind := range s.q.Reviews.KindsFor(v.actor) {
		count += v.frame.Counts.ByKind[kind]
	}
	return count, count > 0 && count < v.frame.Counts.Queue
}

func (s *Server) queueFilter(v *visit, place views.Place) (tab string, filter review.Filter) {
	filter = review.Filter{Words: place.Words, Paging: store.Paging{Cursor: place.Cursor}}
	filter.Teams = v.shownTeams()
	filter.Category = place.Filter.Category
	filter.Criteria = place.Filter.Criteria
	_, narrows := s.forYou(v)
	tab = place.Tab
	switch {
	case tab == views.TabMine:
		filter.ClaimedBy = v.actor.Name
	case tab == views.TabDueSoon:
		filter.DueBy = v.frame.Now.Add(v.frame.Policy.Reviews.DueSoon.Std())
	case tab == views.TabOldest:
		filter.Oldest = true
	case tab == views.TabDecided:
		filter.State = review.AnyClosed
	case narrows && slices.Contains([]string{"", views.TabForYou}, tab):
		tab = views.TabForYou
		filter.Kinds = s.q.Reviews.KindsFor(v.actor)
	default:
		tab = views.TabAll
	}
	return tab, filter
}

func (s *Server) tabCounts(v *visit) (counts views.TabCounts, err error) {
	now := v.frame.Now
	rules := v.frame.Policy
	teams := v.shownTeams()
	counts.ForYou, counts.OffersForYou = s.forYou(v)
	counts.Mine, err = s.q.Reviews.CountClaimed(v.ctx, v.actor, now, teams...)
	if err != nil {
		return counts, err
	}
	counts.DueSoon, err = s.q.Reviews.CountDueBy(v.ctx, v.actor, now.Add(rules.Reviews.DueSoon.Std()), teams...)
	if err != nil {
		return counts, err
	}
	counts.OverTarget, err = s.q.Reviews.CountOverTarget(v.ctx, v.actor, now, teams...)
	return counts, err
}
