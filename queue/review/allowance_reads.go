package review

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// AllowanceDetail is an allowance with the values that it holds fixed, which are read from its review.
type AllowanceDetail struct {
	Allowance
	Title string          // It is the title of that review.
	Args  json.RawMessage // It is nil if no value is fixed, or if the review was erased.

	seenBy store.Audience // It is that of the review.
}

// The values of AllowanceFilter.State.
const (
	AllowancesInForce = "in_force"
	AllAllowances     = "all"
)

// AllowanceFilter narrows a list of allowances.
type AllowanceFilter struct {
	State string // It is AllowancesInForce by default.
	RunID string
	Words string // Each must be in the action's name, the run, the agent, the giver or the first review's title.
	store.Paging
}

// Allowances lists allowances, latest first. With Words, a page may be short and still have a next.
func (s *Service) Allowances(
	ctx context.Context, actor policy.Actor, filter AllowanceFilter,
) (store.Page[AllowanceDetail], error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (store.Page[AllowanceDetail], error) {
		found, err := filter.read(r, actor.Project, s.guard.Store().Now())
		if err != nil {
			return store.Page[AllowanceDetail]{}, err
		}
		cursor := func(a Allowance) string { return store.NumberCursor(a.Seq) }
		page, err := store.LoadPage(r, store.PageOf(found, filter.Paging, cursor), cursor, withValues)
		if err != nil {
			return page, err
		}
		// A review that was reopened may have turned private since its allowance was given.
		page.Items = slices.DeleteFunc(page.Items, func(a AllowanceDetail) bool {
			return !actor.Sees(a.seenBy) || !filter.matches(a)
		})
		return page, nil
	})
}

func (f AllowanceFilter) read(r store.Reader, project string, now time.Time) ([]Allowance, error) {
	err := cmp.Or(
		check.OneOf("state", cmp.Or(f.State, AllowancesInForce), AllowancesInForce, AllAllowances),
		check.Line("run_id", f.RunID, check.MaxKey),
		check.Text("q", f.Words, check.MaxKey),
	)
	if err != nil {
		return nil, err
	}
	before, err := f.CursorNumber()
	if err != nil {
		return nil, err
	}
	where := store.WhereVisible(r, project, "allowances.id")
	where.If(f.RunID != "", "run_id = ?", f.RunID)
	order := " ORDER BY seq DESC LIMIT ?"
	if f.State == AllAllowances {
		where.If(before > 0, "seq < ?", before)
	} else {
		where.And(inForce, now)
		where.If(before > 0, "seq + 0 < ?", before)
		order = byAge + " DESC LIMIT ?"
	}
	return selectAllowances(r, project, where.SQL()+order, append(where.Args(), f.Size()+1)...)
}

func (f AllowanceFilter) matches(a AllowanceDetail) bool {
	text := strings.ToLower(strings.Join([]string{a.Action, a.RunID, policy.NameOf(a.Agent), a.By, a.Title}, "\n"))
	isMissing := func(word string) bool { return !strings.Contains(text, word) }
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(f.Words)), isMissing)
}

// Allowance reads one allowance.
func (s *Service) Allowance(ctx context.Context, actor policy.Actor, id string) (AllowanceDetail, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (AllowanceDetail, error) {
		return readAllowance(r, actor, id)
	})
}

func readAllowance(r store.Reader, actor policy.Actor, id string) (AllowanceDetail, error) {
	a, err := findAllowance(r, actor.Project, id)
	if err != nil {
		return AllowanceDetail{}, err
	}
	detail, err := withValues(r, a)
	if err == nil && !actor.Sees(detail.seenBy) {
		return AllowanceDetail{}, problem.Missing("allowance", id)
	}
	return detail, err
}

// withValues reads the allowance's review whoever asks, so the caller must check seenBy.
func withValues(r store.Reader, a Allowance) (AllowanceDetail, error) {
	r = store.Unrestricted(r)
	first, err := Find(r, a.Project, a.ReviewID)
	if err != nil {
		return AllowanceDetail{}, err
	}
	// The review may have been reopened and edited since, so this reads the version that was approved then.
	content, found, err := readContent(r, first, a.Body)
	if err != nil {
		return AllowanceDetail{}, err
	}
	detail := AllowanceDetail{Allowance: a, Title: first.Title, seenBy: first.SeenBy()}
	switch {
	case found && !a.Frees:
		detail.Args = content.Args
	case found && len(a.Same) > 0:
		detail.Args, err = exactjson.Marshal(pickArguments(content.Args, a.Same))
	}
	return detail, err
}

// AllowanceDocument is an allowance as programs see it.
type AllowanceDocument struct {
	ID       string         `json:"id"`
	State    AllowanceState `json:"state" enum:"active,used_up,expired,revoked,ended"`
	By       string         `json:"by" doc:"The person who gave it."`
	ReviewID string         `json:"review_id" doc:"The review that was approved with it."`

	Agent  string          `json:"agent" doc:"The name of the token whose reviews it covers."`
	RunID  string          `json:"run_id"`
	Action string          `json:"action"`
	Same   []string        `json:"same,omitzero" doc:"The arguments that must keep their values. Absent if all must, and [] if none."`
	Args   json.RawMessage `json:"args,omitempty" doc:"Those values, unless the review was erased."`

	Count     int           `json:"count,omitempty" doc:"Absent if there is no limit."`
	Used      int           `json:"used"`
	CountLeft *int          `json:"count_left,omitempty"`
	Total     *money.Amount `json:"total,omitempty"`
	TotalLeft *money.Amount `json:"total_left,omitempty"`

	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	EndedAt   time.Time `json:"ended_at,omitzero" doc:"Set if it was ended before it expired."`
	Reason    string    `json:"reason,omitempty" doc:"What ended it."`
}

// Document gives the allowance its public shape.
func (a AllowanceDetail) Document(now time.Time) AllowanceDocument {
	doc := AllowanceDocument{
		ID:        a.ID,
		State:     a.State(now),
		By:        a.By,
		ReviewID:  a.ReviewID,
		Agent:     policy.NameOf(a.Agent),
		RunID:     a.RunID,
		Action:    a.Action,
		Args:      a.Args,
		Count:     a.Count,
		Used:      a.Used,
		Total:     a.Total,
		CreatedAt: a.GivenAt,
		ExpiresAt: a.Until(),
		EndedAt:   a.EndedAt,
		Reason:    a.Ending,
	}
	if a.Frees {
		doc.Same = append([]string{}, a.Same...)
	}
	if a.Count > 0 {
		doc.CountLeft = new(a.Count - a.Used)
	}
	if a.Total != nil {
		doc.TotalLeft = new(*a.Total - a.Spent)
	}
	return doc
}
