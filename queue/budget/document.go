package budget

import (
	"net/url"
	"time"

	"github.com/sluice-console/sluice/internal/address"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
)

// Figures is a balance as programs see it.
type Figures struct {
	Balance
	Available money.Amount `json:"available" doc:"authorized − spent − held."`
}

// Figures adds what is available.
func (b Balance) Figures() Figures { return Figures{b, b.Available()} }

// Document is a budget as programs see it.
type Document struct {
	Terms
	Figures
	Pace
	Team           string    `json:"team,omitempty" doc:"The team whose budget owners answer for it."`
	Upcoming       *Upcoming `json:"upcoming,omitempty" doc:"The ceilings that take over in a later month."`
	ClosedAt       time.Time `json:"closed_at,omitzero" doc:"Set if the budget is closed, and takes no more calls."`
	URL            string    `json:"url"`
	Month          string    `json:"month,omitempty" doc:"That the figures are for, if the budget has months."`
	ReviewID       string    `json:"review_id,omitempty" doc:"The escalation, if the budget's own ceiling has been hit and not raised since."`
	CreatedBy      string    `json:"created_by"`
	CreatedAt      time.Time `json:"created_at"`
	Authorizations []Entry   `json:"authorizations,omitempty" doc:"The ceiling, then the latest 200 top-ups, adjustments and changes of terms. Not in lists."`

	OnExhausted OnExhausted `json:"on_exhausted" enum:"ask,refuse" doc:"What happens at a run's ceiling."`
}

// Path is the address of a budget's page.
func Path(name string) string { return "/budgets/" + url.PathEscape(name) }

// Document gives the budget its public shape.
func (s Summary) Document(publicURL string) Document {
	doc := Document{
		Terms:     s.Terms,
		Figures:   s.Figures(),
		Pace:      s.Pace,
		Team:      s.Team(),
		Upcoming:  s.Upcoming,
		ClosedAt:  s.ClosedAt(),
		URL:       address.InProject(publicURL+Path(s.Name), s.Project),
		Month:     s.Month,
		CreatedBy: policy.NameOf(s.CreatedBy),
		CreatedAt: s.CreatedAt,
	}
	doc.OnExhausted = s.OnExhausted()
	if s.Escalation != nil {
		doc.ReviewID = s.Escalation.ReviewID
	}
	return doc
}

// Document adds the authorizations.
func (d Detail) Document(publicURL string) Document {
	doc := d.Summary.Document(publicURL)
	doc.Authorizations = d.Authorizations
	return doc
}
