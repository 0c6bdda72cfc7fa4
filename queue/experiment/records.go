package experiment

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Act is who did something, when, and what they said of it.
type Act struct {
	By   string    `json:"by"`
	At   time.Time `json:"at"`
	Note string    `json:"note,omitempty"`
}

func actOf(e store.Event, note string) *Act {
	return &Act{By: policy.NameOf(e.Actor), At: e.Time, Note: note}
}

// selectAll reads a table's records that meet a condition, which may end in ORDER BY and LIMIT.
// Records are stored as JSON, so a new field must be omitted when empty, or old rows would no longer verify.
func selectAll[T any](r records, table, condition string, args ...any) ([]T, error) {
	statement := "SELECT record FROM " + table + " WHERE project = ? AND " + condition
	return store.All(r, store.Record[T], statement, append([]any{r.project}, args...)...)
}

// selectFirst is selectAll for the first record, which is nil if there is none.
func selectFirst[T any](r records, table, condition string, args ...any) (*T, error) {
	found, err := selectAll[T](r, table, condition+" LIMIT 1", args...)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, nil
	}
	return &found[0], nil
}

// selectByID reads a record that must be there. Another project's is not found.
func selectByID[T any](r records, table, what, id string) (record T, err error) {
	found, err := selectFirst[T](r, table, "id = ?", id)
	switch {
	case err != nil:
		return record, err
	case found == nil:
		return record, problem.Missing(what, id)
	default:
		return *found, nil
	}
}

func (r records) body(owner, digest string) ([]byte, error) {
	data, found, err := store.Body(r, r.project, owner, digest)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, problem.New(problem.Conflict, "erased", "the content of %s was erased", owner)
	}
	return data, nil
}

func (r records) decodeBody(owner, digest string, into any) error {
	data, err := r.body(owner, digest)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// resumeBefore continues a list that runs from high numbers to low.
func resumeBefore(where *store.Where, column string, paging store.Paging) error {
	number, err := paging.CursorNumber()
	if err != nil {
		return err
	}
	where.If(number > 0, column+" < ?", number)
	return nil
}

// through returns the same records, to be read through another Reader.
func (r records) through(reader store.Reader) records {
	r.Reader = reader
	return r
}

// loadPage is store.LoadPage for records.
func loadPage[T, U any](
	r records, page store.Page[T], cursor func(T) string, load func(records, T) (U, error),
) (store.Page[U], error) {
	return store.LoadPage(r.Reader, page, cursor, func(reader store.Reader, item T) (U, error) {
		return load(r.through(reader), item)
	})
}

// truncate keeps the first twenty sentences of a list, and says how many more there are.
func truncate(sentences []string) []string {
	const most = 20
	if len(sentences) <= most {
		return sentences
	}
	return append(sentences[:most:most], fmt.Sprintf("And %d more.", len(sentences)-most))
}
