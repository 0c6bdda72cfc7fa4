package review

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// In a Filter, each of these stands for several states.
const (
	AnyClosed State = "closed"
	AnyState  State = "all"
)

// Filter picks reviews. The zero value is everything pending, in queue order.
// Closed reviews come latest first.
type Filter struct {
	State    State
	Kinds    []KindName
	Category string
	RunID    string
	Key      string
	Words    string // Each word must occur in the title, key, action name, category, run or submitter.
	// Teams picks the reviews that belong to any of these, or were escalated to one. The empty name stands for no team.
	Teams []string
	Criteria

	// These apply to pending reviews only.
	ClaimedBy string
	Fold      string    // It picks the reviews that can be batched under this category.
	Lane      *Lane     // It narrows Fold to one lane, in the place of Teams.
	DueBy     time.Time // It picks the reviews with a deadline up to this time, soonest first.
	Oldest    bool      // It puts the longest wait first.
	unfolded  bool      // It picks the reviews that are in no fold.
	except    []Review  // It leaves out these few reviews.

	store.Paging
}

// List returns one page of reviews. A page of large reviews ends early.
func (s *Service) List(ctx context.Context, actor policy.Actor, filter Filter) (store.Page[Review], error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (store.Page[Review], error) {
		return filter.page(r, actor.Project, s.guard.Store().Now())
	})
}

// page reads a page of the reviews that the reader may see.
func (f Filter) page(r store.Reader, project string, now time.Time) (store.Page[Review], error) {
	return store.FillPage(r, f.Paging, f.CursorAt, func(r store.Reader, paging store.Paging) ([]Review, error) {
		further := f
		further.Paging = paging
		return further.read(r, project, now)
	})
}

// ListDetails is List with each review's content.
func (s *Service) ListDetails(ctx context.Context, actor policy.Actor, filter Filter) (store.Page[Detail], error) {
	page, err := s.List(ctx, actor, filter)
	if err != nil {
		return store.Page[Detail]{}, err
	}
	load := func(r store.Reader, review Review) (Detail, error) { return review.WithContent(r) }
	return store.LoadPage(s.guard.Store().Read(ctx), page, filter.CursorAt, load)
}

func (f Filter) state() State { return cmp.Or(f.Outcome, f.State, f.impliedState()) }

func (f Filter) includes(kind KindName) bool {
	return len(f.Kinds) == 0 || slices.Contains(f.Kinds, kind)
}

func (f Filter) validate() error {
	states := slices.Concat(States, []State{AnyClosed, AnyState})
	if err := check.OneOf("state", cmp.Or(f.State, Pending), states...); err != nil {
		return err
	}
	for _, kind := range f.Kinds {
		if err := check.OneOf("kind", kind, KindNames...); err != nil {
			return err
		}
	}
	for _, team := range f.Teams {
		if err := check.Name("team", team); team != "" && err != nil {
			return err
		}
	}
	return cmp.Or(check.Text("q", f.Words, check.MaxKey), check.Text("category", f.Category, check.MaxKey))
}

// read returns up to one more review than the page holds, which tells store.PageOf that there is a next page.
func (f Filter) read(r store.Reader, project string, now time.Time) ([]Review, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	where := f.conditions(now)
	if err := f.addCriteria(r, project, where); err != nil {
		return nil, err
	}
	order := f.ordering()
	if f.Cursor != "" {
		if err := order.resume(where, f.Paging); err != nil {
			return nil, err
		}
	}
	limit := f.Size() + 1
	if f.goesByLane() {
		return f.mergeLanes(r, project, where, limit)
	}
	addTeams(where, f.Teams)
	return selectReviews(r, project, where.SQL()+" ORDER BY "+order.by+" LIMIT ?", append(where.Args(), limit)...)
}

// conditions turns the filter into SQL. Some conditions look redundant, such as a fold's not being empty. They are
// those of the partial indexes, which neither database infers from a query's arguments.
func (f Filter) conditions(now time.Time) *store.Where {
	where := &store.Where{}
	switch f.state() {
	case AnyState:
	case Pending:
		where.And("state = 'pending'")
		where.If(f.RunID != "", "run_id <> ''")
	case AnyClosed:
		where.And("state <> 'pending'")
	default:
		// Appending '' hides the state from the planner, which keeps it on the narrower index of runs or keys.
		hasNarrowerIndex := f.RunID != "" || f.Key != ""
		where.If(hasNarrowerIndex, "state || '' = ?", f.state())
		where.If(!hasNarrowerIndex, "state <> 'pending' AND state = ?", f.state())
	}
	where.If(f.Category != "", "category = ?", f.Category)
	where.If(f.RunID != "", "run_id = ?", f.RunID)
	if f.Key != "" {
		// The index of keys starts with the kind, so the query must name every kind.
		addKinds(where, KindNames)
		where.And("key = ?", f.Key)
	}
	where.If(f.ClaimedBy != "", "claimed_by <> '' AND claimed_by = ? AND claimed_until > ?", f.ClaimedBy, now)
	where.If(f.Fold != "", "fold <> '' AND fold = ?", f.Fold)
	where.If(f.unfolded && f.includes(Approval), "fold = ''")
	// Appending '' hides the column from the planner, which keeps it on the index by kind.
	where.If(f.unfolded && !f.includes(Approval), "fold || '' = ''")
	where.If(!f.DueBy.IsZero(), "deadline > 0 AND deadline <= ?", f.DueBy)
	for _, word := range strings.Fields(strings.ToLower(f.Words)) {
		where.And(`words LIKE ? ESCAPE '\'`, "%"+store.EscapeLike(word)+"%")
	}
	if len(f.Kinds) > 0 {
		addKinds(where, f.Kinds)
	}
	where.If(!f.includes(Approval), "kind <> 'approval'")
	f.addExceptions(where)
	return where
}

func addKinds(where *store.Where, kinds []KindName) {
	args := make([]any, len(kinds))
	for i, kind := range kinds {
		args[i] = kind
	}
	where.And("kind IN ("+store.Placeholders(len(kinds))+")", args...)
}
