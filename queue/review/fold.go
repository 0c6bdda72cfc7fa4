package review

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// A fold is a group of similar pending reviews that the queue's page shows as one row. It holds either the approvals
// of one category that can be decided in a batch, or the unknown outcomes of one vendor. It never spans two lanes.
const (
	// minFoldSize is how many reviews a fold must have before they are shown as one row.
	minFoldSize = 3
	// maxFolds bounds the queries behind one page. With more folds than this, every review has its own row.
	maxFolds = 40
	// vendorFoldPrefix tells a vendor's fold from a category's. A category cannot contain a tab.
	vendorFoldPrefix = "\t"
)

// fold names the fold that the review belongs to while it is pending. It is empty if there is none.
func (r Review) fold() string {
	switch {
	case r.Kind == Outcome && r.Vendor != "":
		return vendorFoldPrefix + r.Vendor
	case r.WhySingle() == "":
		return r.Category
	default:
		return ""
	}
}

func kindOfFold(fold string) KindName {
	if strings.HasPrefix(fold, vendorFoldPrefix) {
		return Outcome
	}
	return Approval
}

// laneFold tells a fold from those of the same name in other lanes.
type laneFold struct {
	lane Lane
	name string
}

// Row is a line of the queue's page: one review, or a fold in the place of its most urgent review.
type Row struct {
	Review
	Folded int // This is the number of reviews in the fold, or 0 if the row is a single review.
}

// StandsFor reports whether the row is this review's, or the one that it folds into.
func (row Row) StandsFor(r Review) bool {
	return row.ID == r.ID || (row.Folded > 0 && row.fold() == r.fold() && row.Lane() == r.Lane())
}

// Rows is List for the console. In queue order, and with no filter but Kinds and Teams, it shows each fold as
// one row.
func (s *Service) Rows(ctx context.Context, actor policy.Actor, filter Filter) (store.Page[Row], error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (store.Page[Row], error) {
		return filter.readRows(r, actor.Project, s.guard.Store().Now())
	})
}

// readRows merges a page of the reviews that are in no fold with the rows of the folds that fall within that page.
func (f Filter) readRows(r store.Reader, project string, now time.Time) (store.Page[Row], error) {
	sizes, err := f.foldSizes(r, project)
	if err != nil {
		return store.Page[Row]{}, err
	}
	f.unfolded = len(sizes) > 0
	reviews, err := f.page(r, project, now)
	if err != nil {
		return store.Page[Row]{}, err
	}
	rows := asRows(reviews.Items)
	if len(sizes) == 0 {
		return store.Page[Row]{Items: rows, Next: reviews.Next}, nil
	}
	for fold, size := range sizes {
		folded, err := f.rowsOfFold(r, project, fold, int(size)-f.exceptionsIn(fold), now)
		if err != nil {
			return store.Page[Row]{}, err
		}
		for _, row := range folded {
			if row.Position() > f.Cursor && (reviews.Next == "" || row.Position() <= reviews.Next) {
				rows = append(rows, row)
			}
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.Position(), b.Position()) })
	page := store.PageOf(rows, f.Paging, Row.Position)
	page.Next = cmp.Or(page.Next, reviews.Next)
	return page, nil
}

// foldSizes counts the reviews in each fold that the list shows. It is empty if the list is not to be folded.
func (f Filter) foldSizes(r store.Reader, project string) (map[laneFold]int64, error) {
	narrowed := cmp.Or(f.Category, f.RunID, f.Key, f.Words, f.ClaimedBy, f.Fold) != "" || f.Criteria != Criteria{}
	if narrowed || !f.isInQueueOrder() {
		return nil, nil
	}
	lanes, err := f.lanes(r, project)
	if err != nil {
		return nil, err
	}
	sizes := map[laneFold]int64{}
	for _, lane := range lanes {
		inLane, err := store.Counters(r, project, foldCounters(lane), maxFolds+1)
		if err != nil {
			return nil, err
		}
		for name, size := range inLane {
			if f.includes(kindOfFold(name)) {
				sizes[laneFold{lane, name}] = size
			}
		}
		if max(len(inLane), len(sizes)) > maxFolds {
			return nil, nil
		}
	}
	return sizes, nil
}

// rowsOfFold returns one row for the whole fold, or one for each of its reviews if it has too few.
func (f Filter) rowsOfFold(r store.Reader, project string, fold laneFold, size int, now time.Time) ([]Row, error) {
	filter := Filter{Fold: fold.name, Lane: &fold.lane, except: f.except, Paging: store.Paging{Limit: minFoldSize - 1}}
	mostUrgent, err := filter.page(r, project, now)
	if err != nil {
		return nil, err
	}
	// The size also counts private reviews, so only a Next says that this reader has enough of them to fold.
	if mostUrgent.Next != "" && len(mostUrgent.Items) > 0 {
		return []Row{{Review: mostUrgent.Items[0], Folded: max(size, minFoldSize)}}, nil
	}
	return asRows(mostUrgent.Items), nil
}

func asRows(reviews []Review) []Row {
	rows := make([]Row, len(reviews))
	for i, review := range reviews {
		rows[i].Review = review
	}
	return rows
}

// BatchSize counts the pending reviews that could be compared with this one, itself included.
func BatchSize(r store.Reader, review Review) (int64, error) {
	if review.State != Pending || review.Kind != Approval || review.fold() == "" {
		return 0, nil
	}
	return review.Lane().foldSize(r, review.Project, review.fold())
}

// FoldSize counts the pending reviews with no team that can be batched under a category.
func FoldSize(r store.Reader, project, category string) (int64, error) {
	return Lane("").foldSize(r, project, category)
}

func (l Lane) foldSize(r store.Reader, project, fold string) (int64, error) {
	return store.Counter(r, project, foldCounters(l)+fold)
}
