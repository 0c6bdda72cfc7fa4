package review

import (
	"context"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// MostOwnRows is how many of a person's own reviews are moved to the top of their list. Any more keep their places.
const MostOwnRows = 10

// Listing is a page of the queue as one person sees it.
type Listing struct {
	store.Page[Row]
	Own     int  // This many of the first rows were moved there, because the person's own agents asked for them.
	MoreOwn bool // Their agents may have more than those waiting.
}

// RowsOwnFirst is Rows with the pending reviews of the actor's own agents at the top of the first page. Those are
// the same in every tab, and no later row or fold repeats them. A search, and a list of closed reviews, is just Rows.
func (s *Service) RowsOwnFirst(ctx context.Context, actor policy.Actor, filter Filter) (Listing, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (listing Listing, err error) {
		now := s.guard.Store().Now()
		var own store.Page[Review]
		if actor.IsPerson() && filter.state() == Pending && !filter.isSearch() {
			owned := Filter{Criteria: Criteria{Owner: actor.Name}, Paging: store.Paging{Limit: MostOwnRows}}
			own, err = owned.page(r, actor.Project, now)
			if err != nil {
				return Listing{}, err
			}
		}
		filter.except = own.Items
		listing.Page, err = filter.readRows(r, actor.Project, now)
		if err != nil || filter.Cursor != "" {
			return listing, err
		}
		listing.Items = slices.Concat(asRows(own.Items), listing.Items)
		listing.Own = len(own.Items)
		listing.MoreOwn = own.Next != ""
		return listing, nil
	})
}

func (f Filter) isSearch() bool { return f.Words != "" || f.Category != "" || f.Criteria != Criteria{} }

// addExceptions leaves out the reviews that the page shows elsewhere.
func (f Filter) addExceptions(where *store.Where) {
	if len(f.except) == 0 {
		return
	}
	ids := make([]any, len(f.except))
	for i, review := range f.except {
		ids[i] = review.ID
	}
	where.And("id NOT IN ("+store.Placeholders(len(ids))+")", ids...)
}

// exceptionsIn counts the reviews of a fold that the page shows elsewhere.
func (f Filter) exceptionsIn(fold laneFold) (count int) {
	for _, review := range f.except {
		if review.Lane() == fold.lane && review.fold() == fold.name {
			count++
		}
	}
	return count
}
