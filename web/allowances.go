package web

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) routeAllowances() {
	s.get("/allowances", s.showAllowances)
	s.post("/allowances/:id/revoke", s.revokeAllowance, s.showAllowances)
}

func (s *Server) showAllowances(v *visit) (err error) {
	var page views.Allowances
	page.Filter.State = v.QueryParam("state")
	page.Filter.RunID = v.QueryParam("run_id")
	page.Filter.Words = strings.TrimSpace(v.QueryParam("q"))
	page.Filter.Cursor = v.QueryParam("cursor")
	page.Page, err = s.q.Reviews.Allowances(v.ctx, v.actor, page.Filter)
	if err != nil {
		return err
	}
	return v.render(views.AllowancesPage(page))
}

func (s *Server) revokeAllowance(v *visit) error {
	revoked, err := s.q.Reviews.RevokeAllowance(v.ctx, v.actor, v.param("id"))
	if err != nil {
		return err
	}
	v.ifUnchanged("That allowance had already ended: %s.", cmp.Or(revoked.Ending, "it expired"))
	return v.back("The allowance for " + revoked.Action + " is revoked. Its unused approvals are no longer valid.")
}

// describeAround adds to a review's page its allowance and its surroundings.
func (v *visit) describeAround(r *views.Review) (err error) {
	r.Surroundings, err = v.server.q.Surroundings(v.ctx, v.actor, r.Review)
	if err != nil {
		return err
	}
	id := cmp.Or(r.Allowance.ID, r.GaveAllowance)
	if id == "" {
		return nil
	}
	allowance, err := v.server.q.Reviews.Allowance(v.ctx, v.actor, id)
	if problem.Is(err, problem.NotFound) {
		return nil // The review that it came from is private.
	}
	r.RelatedAllowance = &allowance
	return err
}

// allowing is what the decision form's allowance fields hold. They count as used whichever button was pressed,
// since they mean nothing once the review is decided.
func (v *visit) allowing() views.Allowing {
	typed := views.Allowing{}
	for _, name := range views.AllowFields {
		typed[name] = v.fields(name)
	}
	return typed
}

// readAllow reads the allowance that goes with an approval. It is nil if the person asked for none.
func (v *visit) readAllow(choice string) (*review.Allow, error) {
	if choice != review.Approve || v.field("allow") == "" {
		return nil, nil
	}
	same, err := v.readSame()
	if err != nil {
		return nil, err
	}
	length, err := duration.Parse(v.field("allow.for"))
	if err != nil {
		return nil, invalidAt("allow.for", "choose how long the allowance lasts")
	}
	allow := &review.Allow{For: length, Same: same}
	if text := v.field("allow.count"); text != "" {
		count, err := strconv.Atoi(text)
		if err != nil || count < 1 || count > review.MaxAllowanceCount {
			const format = "how many more must be a whole number from 1 to %d, or empty for any number"
			return nil, invalidAt("allow.count", format, review.MaxAllowanceCount)
		}
		allow.Count = &count
	}
	if text := v.field("allow.total"); text != "" {
		total, err := money.Parse(text)
		if err != nil || total <= 0 {
			return nil, invalidAt("allow.total", "the total limit must be an amount above zero, such as 12.50")
		}
		allow.Total = &total
	}
	return allow, nil
}

// readSame gives Allow.Same for the choice that the person made.
func (v *visit) readSame() ([]string, error) {
	scope, ticked := v.field("allow"), v.fields("allow.same")
	name, isOne := strings.CutPrefix(scope, views.AllowSame)
	switch {
	case scope == views.AllowExact:
		return nil, nil
	case scope == views.AllowAny:
		return []string{}, nil
	case isOne:
		return []string{name}, nil
	case scope == views.AllowPicked && len(ticked) > 0:
		return ticked, nil
	case scope == views.AllowPicked:
		return nil, invalidAt("allow.same", "select at least one argument that must stay the same")
	default:
		return nil, invalidAt("allow", "choose what to allow")
	}
}

// invalidAt is a problem with a field whose name would mean nothing to a person.
func invalidAt(field, format string, args ...any) error {
	return problem.New(problem.Invalid, "invalid", format, args...).At(field)
}
