package review

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/store"
)

// ClosedBetween lists closed reviews in the order of the events that last moved them, with after < MovedSeq < before.
func ClosedBetween(r store.Reader, project string, after, before int64, limit int) ([]Review, error) {
	const condition = "state <> 'pending' AND moved_seq > ? AND moved_seq < ? ORDER BY moved_seq LIMIT ?"
	return selectReviews(r, project, condition, after, before, limit)
}

// NeedsContent reports whether the content must stay, when that of a closed review is kept this long.
// An approval needs it for as long as the gate accepts it, used or not, since rules read its facts at each attempt.
func (r Review) NeedsContent(keep time.Duration, now time.Time) bool {
	isValid := r.State == Approved && now.Before(r.ValidUntil)
	return r.State == Pending || isValid || now.Before(r.ClosedAt.Add(keep))
}

// ErasureGroup erases the content of many closed reviews, over several commands. It is ownFiles for a group: the costly
// search for uploads that other reviews name is made once, before the commands.
type ErasureGroup struct {
	project string
	// named has the uploads of each review in the group.
	named map[string][]string
	// namedBy has the reviews of each upload that no review outside the group names.
	namedBy map[string][]string
	asOf    int64 // The search has seen every event up to this sequence number.
}

// NewErasureGroup searches for the uploads that only these reviews name.
func NewErasureGroup(r store.Reader, project string, ids []string) (*ErasureGroup, error) {
	lastSeq, err := store.LastSeq(r, project)
	if err != nil {
		return nil, err
	}
	g := &ErasureGroup{project: project, named: map[string][]string{}, namedBy: map[string][]string{}, asOf: lastSeq}
	for _, id := range ids {
		g.named[id] = nil
		add := func(file string) {
			if !slices.Contains(g.named[id], file) {
				g.named[id] = append(g.named[id], file)
				g.namedBy[file] = append(g.namedBy[file], id)
			}
		}
		if err := eachUpload(r, add, selectContents+"r.id = ?", project, id); err != nil {
			return nil, err
		}
	}
	return g, g.dropNamedOutside(r, "TRUE")
}

// dropNamedOutside forgets the uploads that are named by a review which meets a condition and is not in the group.
func (g *ErasureGroup) dropNamedOutside(r store.Reader, condition string, args ...any) error {
	if len(g.namedBy) == 0 {
		return nil
	}
	query := selectContents + condition + " AND r.id NOT IN (" + store.Placeholders(len(g.named)) + ")"
	args = append([]any{g.project}, args...)
	for id := range g.named {
		args = append(args, id)
	}
	return eachUpload(r, func(file string) { delete(g.namedBy, file) }, query, args...)
}

// CatchUp takes in what has happened since the search. Each command calls it before Erase. If another review has been
// erased meanwhile, each erasure could leave a shared upload to the other, so it fails and the search must be repeated.
func (g *ErasureGroup) CatchUp(tx *store.Tx) error {
	if !g.namesUploads() {
		return nil
	}
	const laterSubjects = "SELECT subject FROM events WHERE stream = ? AND seq > ?"
	erased, err := store.All(tx, store.Column[string], laterSubjects+" AND type = ?",
		g.project, g.asOf, Erased{}.EventType())
	if err != nil {
		return err
	}
	for _, id := range erased {
		if _, inGroup := g.named[id]; !inGroup {
			return errSearchAgain
		}
	}
	return g.dropNamedOutside(tx, "r.id IN ("+laterSubjects+")", g.project, g.asOf)
}

func (g *ErasureGroup) namesUploads() bool {
	for _, files := range g.named {
		if len(files) > 0 {
			return true
		}
	}
	return false
}

// Erase erases one review of the group, with the uploads that it is the last to name. A repeat records nothing.
// Unlike Service.Erase it leaves the state alone, so the caller must have checked NeedsContent.
func (g *ErasureGroup) Erase(tx *store.Tx, id, reason string) error {
	left, err := store.OwnersWithBodies(tx, g.project, id)
	if err != nil {
		return err
	}
	if !left[id] {
		return nil
	}
	erased := Erased{Reason: reason}
	for _, file := range g.named[id] {
		left, err := store.OwnersWithBodies(tx, g.project, g.namedBy[file]...)
		if err != nil {
			return err
		}
		if len(left) == 1 {
			erased.Files = append(erased.Files, file)
		}
	}
	return eraseBodies(tx, id, erased)
}
