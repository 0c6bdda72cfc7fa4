package budget

import (
	"time"

	"github.com/sluice-console/sluice/store"
)

// NextDue is when Sweep will next find a question whose month has ended, or the zero time if none is about a month.
func NextDue(r store.Reader, project string) (time.Time, error) {
	const query = `SELECT month FROM budget_questions
		WHERE project = ? AND ` + canBeOutdated + ` AND month > '' ORDER BY month LIMIT 1`
	month, found, err := store.One(r, store.Column[string], query, project)
	if err != nil {
		return time.Time{}, err
	}
	if !found {
		return time.Time{}, nil
	}
	start, err := time.Parse(monthLayout, month)
	if err != nil {
		return time.Time{}, err
	}
	return start.AddDate(0, 1, 0), nil
}
