package review

import "github.com/sluice-console/sluice/store"

// EarlierInRun lists up to limit reviews that the review's run asked for before it, latest first.
func (r Review) EarlierInRun(reader store.Reader, limit int) ([]Review, error) {
	if r.RunID == "" {
		return nil, nil
	}
	const earlier = "run_id <> '' AND run_id = ? AND id < ? ORDER BY id DESC LIMIT ?" // IDs grow with time.
	return selectReviews(reader, r.Project, earlier, r.RunID, r.ID, limit)
}

// Precedents lists up to limit closed reviews of the same action on which somebody voted, latest first.
// What a rule or an allowance approved is left out, since it says nothing of what people think.
func (r Review) Precedents(reader store.Reader, limit int) ([]Review, error) {
	if r.Action == "" {
		return nil, nil
	}
	const decided = `state <> 'pending' AND voters <> '' AND under_allowance = 0
		AND action_name = ? ORDER BY moved_seq DESC LIMIT ?`
	return selectReviews(reader, r.Project, decided, r.Action, limit)
}
