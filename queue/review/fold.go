package review

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

const (
	// foldFrom is how many similar reviews it takes to become one row.
	foldFrom = 3
	// maxFolds bounds the queries behind one page. With more categories and vendors than this, nothing folds.
	maxFolds = 40
	// vendorMark starts the fold of a vendor's unknown outcomes. No category can hold it.
	vendorMark = "\t"
)

// fold names the row into which the queue gathers the review, or is "": a batch's category, or a vendor.
func (r Review) fold() string {
	switch {
	case r.Kind == Outcome && r.Vendor != "":
		return vendorMark + r.Vendor
	case r.WhySingle() == "":
		return r.Category
	default:
		return ""
	}
}

func kindOfFold(fold string) KindName {
	if strings.HasPrefix(fold, vendorMark) {
		return Outcome
	}
	return Approval
}

// Row is a line of the queue: one review, or many that stand where the most urgent of them would.
type Row struct {
	Review
	Folded int // how many reviews the row stands for, or 0 for just this one
}

// StandsFor reports whether the row is this review's, or the one that it folds into.
func (row Row) StandsFor(r Review) bool {
	return row.ID == r.ID || (row.Folded > 0 && row.fold() == r.fold())
}

// Rows is List for the console: in queue order and with no other filter than kinds,
// similar reversible reviews fold into one row, and so do a vendor's unknown outcomes.
func (s *Service) Rows(ctx context.Context, actor policy.Actor, filter Filter) (page store.Page[Row], err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		folds, err := filter.folds(r, actor.Project)
		if err != nil {
			return err
		}
		now := s.guard.Store().Now()
		filter.unfolded = len(folds) > 0
		reviews, err := filter.read(r, actor.Project, now)
		if err != nil {
			return err
		}
		rows := asRows(reviews)
		for fold, count := range folds {
			folded, err := foldRows(r, actor.Project, fold, int(count), now)
			if err != nil {
				return err
			}
			rows = append(rows, slices.DeleteFunc(folded, func(row Row) bool { return row.Position() <= filter.Cursor })...)
		}
		if len(folds) > 0 {
			slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.Position(), b.Position()) })
		}
		page = store.PageOf(rows, filter.Paging, func(row Row) string { return filter.CursorAt(row.Review) })
		return nil
	})
	return page, err
}

// folds counts the reviews in each fold, if this filter folds at all.
func (f Filter) folds(r store.Reader, project string) (map[string]int64, error) {
	if f.Category+f.RunID+f.Key+f.Words+f.ClaimedBy+f.Fold != "" || f.ordering().by != inQueueOrder.by {
		return nil, nil
	}
	counts, err := store.Counters(r, project, foldCounter, maxFolds+1)
	if len(counts) > maxFolds {
		clear(counts)
	}
	maps.DeleteFunc(counts, func(fold string, _ int64) bool { return !f.takes(kindOfFold(fold)) })
	return counts, err
}

func foldRows(r store.Reader, project, fold string, count int, now time.Time) ([]Row, error) {
	first, err := Filter{Fold: fold, Paging: store.Paging{Limit: foldFrom - 1}}.read(r, project, now)
	if count >= foldFrom && len(first) > 0 {
		return []Row{{Review: first[0], Folded: count}}, err
	}
	return asRows(first), err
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
	return FoldSize(r, review.Project, review.fold())
}

// FoldSize counts the pending reviews that can be batched under a category.
func FoldSize(r store.Reader, project, category string) (int64, error) {
	return store.Counter(r, project, foldCounter+category)
}
