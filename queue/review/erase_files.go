package review

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/sluice-console/sluice/store"
)

// ownFiles is the uploads that one review names and no other does. Only content says which review names
// which, so finding them reads all of a project's. That is done before the command, which would hold up every writer.
type ownFiles struct {
	ids  []string
	asOf int64 // the event up to which this is known
}

const selectContents = "SELECT b.data FROM reviews r JOIN bodies b ON b.stream = r.project AND b.owner = r.id WHERE r.project = ? AND "

func (f *ownFiles) survey(r store.Reader, project, id string) (err error) {
	if f.asOf, err = store.LastSeq(r, project); err != nil {
		return err
	}
	f.ids = nil
	err = eachUpload(r, func(file string) { f.ids = append(f.ids, file) }, selectContents+"r.id = ?", project, id)
	if err != nil || len(f.ids) == 0 {
		return err
	}
	slices.Sort(f.ids)
	f.ids = slices.Compact(f.ids)
	return eachUpload(r, f.drop, selectContents+"r.id <> ?", project, id)
}

// catchUp takes in what has happened since the survey, or starts again if that could have added a file.
func (f *ownFiles) catchUp(r store.Reader, project, id string) error {
	const since = "FROM events WHERE stream = ? AND seq > ?"
	outdated, err := store.Value[bool](r, "SELECT 1 "+since+" AND (subject = ? OR type = ?) LIMIT 1", project, f.asOf, id, Erased{}.EventType())
	switch {
	case err != nil:
		return err
	case outdated:
		return f.survey(r, project, id)
	default:
		return eachUpload(r, f.drop, selectContents+"r.id IN (SELECT subject "+since+")", project, project, f.asOf)
	}
}

func (f *ownFiles) drop(file string) {
	f.ids = slices.DeleteFunc(f.ids, func(id string) bool { return id == file })
}

func eachUpload(r store.Reader, visit func(file string), query string, args ...any) error {
	return r.Each(func(row store.Row) error {
		data, err := store.Column[[]byte](row)
		if err != nil || !bytes.Contains(data, []byte(`"type":"file"`)) {
			return err
		}
		var content Content
		err = json.Unmarshal(data, &content)
		for _, e := range content.Evidence {
			if e.Type == Upload {
				visit(e.Text())
			}
		}
		return err
	}, query, args...)
}
