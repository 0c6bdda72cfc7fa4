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

// States for a Filter that stand for several.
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
	Words    string // each must occur in the title, key, action name, category, run or submitter

	// These apply to pending reviews only.
	ClaimedBy string
	Fold      string    // only those that can be batched under this category
	DueBy     time.Time // only those with a deadline up to then, soonest first
	Oldest    bool      // longest wait first
	unfolded  bool      // only those that are in no fold

	store.Paging
}

// List returns one page of reviews.
func (s *Service) List(ctx context.Context, actor policy.Actor, filter Filter) (page store.Page[Review], err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		reviews, err := filter.read(r, actor.Project, s.guard.Store().Now())
		page = store.PageOf(reviews, filter.Paging, filter.CursorAt)
		return err
	})
	return page, err
}

// maxPageContent ends a page early, so that 500 large reviews are never in memory at once.
const maxPageContent = 8 << 20

// ListDetails is List with each review's content.
func (s *Service) ListDetails(ctx context.Context, actor policy.Actor, filter Filter) (store.Page[Detail], error) {
	page, err := s.List(ctx, actor, filter)
	details, size := store.Page[Detail]{Next: page.Next}, 0
	for i := 0; i < len(page.Items) && err == nil; i++ {
		if size > maxPageContent {
			details.Next = filter.CursorAt(page.Items[i-1])
			break
		}
		var detail Detail
		detail, err = page.Items[i].WithContent(s.guard.Store().Read(ctx))
		details.Items, size = append(details.Items, detail), size+detail.Content.size()
	}
	return details, err
}

func (c Content) size() int {
	size := len(c.Summary) + len(c.Args) + len(c.Metadata)
	for _, e := range c.Evidence {
		size += len(e.Content)
	}
	return size
}

func (f Filter) state() State { return cmp.Or(f.State, Pending) }

func (f Filter) takes(kind KindName) bool { return len(f.Kinds) == 0 || slices.Contains(f.Kinds, kind) }

// read returns up to one more review than the page holds.
func (f Filter) read(r store.Reader, project string, now time.Time) ([]Review, error) {
	if err := check.OneOf("state", f.state(), slices.Concat(States, []State{AnyClosed, AnyState})...); err != nil {
		return nil, err
	}
	var where store.Where
	if err := cmp.Or(f.narrow(&where, now), f.ordering().resume(&where, f.Cursor)); err != nil {
		return nil, err
	}
	args := append(where.Args(), f.Size()+1)
	if !f.walksBothHalves() {
		return selectReviews(r, project, where.SQL()+" ORDER BY "+f.ordering().by+" LIMIT ?", args...)
	}
	half := func(fold string) string {
		return "SELECT * FROM (SELECT record, position FROM reviews WHERE project = ? AND " + fold + " AND " + where.SQL() + " ORDER BY position LIMIT ?) half"
	}
	return store.All(r, scanReview, "SELECT record FROM ("+half("fold = ''")+" UNION ALL "+half("fold <> ''")+") halves ORDER BY position LIMIT ?",
		slices.Concat([]any{project}, args, []any{project}, args, []any{f.Size() + 1})...)
}

// walksBothHalves reports whether the list is in queue order, and no narrower index serves it.
func (f Filter) walksBothHalves() bool {
	return f.ordering().by == inQueueOrder.by && !f.unfolded && f.takes(Approval) && f.Fold+f.ClaimedBy+f.Key+f.RunID == ""
}

// narrow spells out the conditions of the partial indexes, since neither planner infers them from arguments.
func (f Filter) narrow(where *store.Where, now time.Time) error {
	where.If(f.state() == Pending, "state = 'pending'")
	where.If(f.state() != Pending && f.state() != AnyState, "state <> 'pending'")
	where.If(slices.Contains(States[1:], f.State), "state = ?", f.State)
	where.If(f.Category != "", "category = ?", f.Category)
	where.If(f.RunID != "", "run_id = ?", f.RunID)
	where.If(f.Key != "", "kind IN ('approval', 'budget', 'outcome', 'plan', 'report') AND key = ?", f.Key)
	where.If(f.ClaimedBy != "", "claimed_by <> '' AND claimed_by = ? AND claimed_until > ?", f.ClaimedBy, now)
	where.If(f.Fold != "", "fold <> '' AND fold = ?", f.Fold)
	where.If(f.unfolded && f.takes(Approval), "fold = ''")
	where.If(f.unfolded && !f.takes(Approval), "fold || '' = ''") // || keeps the planner on the index by kind
	where.If(!f.DueBy.IsZero(), "deadline > 0 AND deadline <= ?", f.DueBy)
	for _, word := range strings.Fields(strings.ToLower(f.Words)) {
		where.And(`words LIKE ? ESCAPE '\'`, "%"+store.EscapeLike(word)+"%")
	}
	kinds := make([]any, len(f.Kinds))
	for i, kind := range f.Kinds {
		if err := check.OneOf("kind", kind, KindNames...); err != nil {
			return err
		}
		kinds[i] = kind
	}
	where.If(len(kinds) > 0, "kind IN ("+store.Placeholders(len(kinds))+")", kinds...)
	where.If(!f.takes(Approval), "kind <> 'approval'")
	return check.Text("q", f.Words, check.MaxKey)
}
