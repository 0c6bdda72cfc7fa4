package web

import (
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

// largestEventShown is the most data of one event that the audit page loads. It links to a larger one.
const largestEventShown = 256 << 10

// alertBatches starts the types of the events that record alerts as they come and go, which can be most of a log.
const alertBatches = "alerts."

func (s *Server) routeAudit() {
	s.get("/audit", s.showAudit)
	s.get("/audit/decisions", s.showDecisions)
	s.get("/audit/decisions.csv", s.exportDecisions)
}

func (s *Server) showAudit(v *visit) error {
	page := views.Audit{Before: int64(v.number("before"))}
	err := s.readAudit(v, &page)
	page.Fault, err = v.filterFault(err, isSpanField)
	if err != nil {
		return err
	}
	page.LastCheckpoint, err = s.q.LastCheckpoint(v.ctx, v.actor)
	if err != nil {
		return err
	}
	for _, kind := range s.q.Store.Schema().Kinds() {
		page.Types = append(page.Types, kind.Type)
	}
	page.Types = slices.Compact(page.Types)
	return v.render(views.AuditPage(page))
}

// readAudit fills in the page's filter and its events. The filter is set even if it has a mistake.
func (s *Server) readAudit(v *visit, page *views.Audit) error {
	filter, search, err := v.auditSearch()
	page.Filter = filter
	if err != nil {
		return err
	}
	search.Before = page.Before
	search.Limit = store.DefaultLimit
	search.MaxData = largestEventShown
	if filter.HidesAlerts() {
		search.ExceptPrefix = alertBatches
	}
	read := s.q.SearchLogByKey
	if filter.Log == views.AccountsLog {
		read = s.q.SearchAccountLog
	}
	page.Entries, page.Next, err = read(v.ctx, v.actor, search)
	if err != nil {
		return err
	}
	page.Reviews, err = v.reviewsOf(page.Entries)
	return err
}

// reviewsOf reads the reviews that entries are about, by ID.
func (v *visit) reviewsOf(entries []queue.Entry) (map[string]review.Review, error) {
	reviews := map[string]review.Review{}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Type, "review.") && reviews[entry.Subject].ID == "" {
			about, err := v.server.q.Reviews.Find(v.ctx, v.actor, entry.Subject)
			if err != nil {
				return nil, err
			}
			reviews[entry.Subject] = about
		}
	}
	return reviews, nil
}

// auditSearch reads the audit page's filter. Its last day is included.
func (v *visit) auditSearch() (filter views.AuditFilter, search store.Search, err error) {
	filter = views.AuditFilter{
		Log:     v.field("log"),
		Type:    v.field("type"),
		Actor:   v.field("actor"),
		Subject: v.field("subject"),
		From:    v.field("from"),
		To:      v.field("to"),
		Alerts:  v.field("alerts"),
	}
	search = store.Search{TypePrefix: filter.Type, ActorName: filter.Actor, Subject: filter.Subject}
	search.From, err = v.day("from", 0)
	if err != nil {
		return filter, search, err
	}
	search.Until, err = v.day("to", 1)
	return filter, search, err
}

// day reads a date field as the start of that day in UTC plus some days, or the zero time if it is empty.
func (v *visit) day(name string, plus int) (time.Time, error) {
	if v.field(name) == "" {
		return time.Time{}, nil
	}
	day, err := time.Parse(time.DateOnly, v.field(name))
	if err != nil {
		return day, problem.Field(name, "must be a date such as 2027-01-05")
	}
	return day.AddDate(0, 0, plus), nil
}
