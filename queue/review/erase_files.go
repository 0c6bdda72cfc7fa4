package review

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// ownFiles is the uploads that one review names and no other does. Only a review's content says which uploads it
// names, so finding them reads all the content of a project. Inside a command, that would hold up every other write.
// So search runs before the command, and the command calls catchUp.
type ownFiles struct {
	ids []string
	// namesNone is set once the review is known to name no upload at all. Its evidence never changes.
	namesNone bool
	asOf      int64 // The search has seen every event up to this sequence number.
}

// selectContents reads every version of the content of some reviews. A condition must follow it.
const selectContents = "SELECT b.data FROM reviews r JOIN bodies b ON b.stream = r.project AND b.owner = r.id " +
	"WHERE r.project = ? AND "

// search lists the uploads that the review names, and then drops those that another review names.
func (f *ownFiles) search(r store.Reader, project, id string) error {
	lastSeq, err := store.LastSeq(r, project)
	if err != nil {
		return err
	}
	*f = ownFiles{asOf: lastSeq}
	if err := eachUpload(r, f.add, selectContents+"r.id = ?", project, id); err != nil {
		return err
	}
	f.namesNone = len(f.ids) == 0
	if f.namesNone {
		return nil
	}
	slices.Sort(f.ids)
	f.ids = slices.Compact(f.ids)
	return eachUpload(r, f.drop, selectContents+"r.id <> ?", project, id)
}

var errSearchAgain = problem.New(problem.Unavailable, "overloaded",
	"this review or others kept changing while its uploads were looked for; try again").After(time.Second)

// catchUp drops the uploads that other reviews have named since the search. The list can also have grown, if this
// review has changed or another was erased. Then it returns errSearchAgain.
func (f *ownFiles) catchUp(r store.Reader, project, id string) error {
	if f.namesNone {
		return nil
	}
	const laterEvents = "FROM events WHERE stream = ? AND seq > ?"
	mayHaveGrown, err := store.Value[bool](r, "SELECT 1 "+laterEvents+" AND (subject = ? OR type = ?) LIMIT 1",
		project, f.asOf, id, Erased{}.EventType())
	if err != nil {
		return err
	}
	if mayHaveGrown {
		return store.Refuse(errSearchAgain) // What the command has observed of the review is kept.
	}
	return eachUpload(r, f.drop, selectContents+"r.id IN (SELECT subject "+laterEvents+")", project, project, f.asOf)
}

func (f *ownFiles) add(file string) { f.ids = append(f.ids, file) }

func (f *ownFiles) drop(file string) {
	f.ids = slices.DeleteFunc(f.ids, func(id string) bool { return id == file })
}

// eachUpload calls visit with the ID of every upload that is named by the contents that a query selects.
func eachUpload(r store.Reader, visit func(file string), query string, args ...any) error {
	return r.Each(func(row store.Row) error {
		data, err := store.Column[[]byte](row)
		if err != nil {
			return err
		}
		if !bytes.Contains(data, []byte(`"file"`)) {
			return nil // Most content names no upload, and need not be decoded.
		}
		var content Content
		if err := json.Unmarshal(data, &content); err != nil {
			return err
		}
		for _, file := range content.Uploads() {
			visit(file)
		}
		return nil
	}, query, args...)
}
