package web

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

const batchPage = 60

// batch reads which grid the address or the form is about. With no lane, it is that of the team's own reviews.
func (v *visit) batch() views.Batch {
	page := views.Batch{
		Category: v.FormValue("category"),
		Lane:     review.Lane(v.FormValue("lane")),
		Team:     v.field("team"),
		Cursor:   v.field("cursor"),
		Files:    views.Files{},
	}
	if _, isTeam := v.frame.Policy.Teams[page.Team]; isTeam && page.Lane == "" {
		page.Lane = review.Lane(page.Team)
	}
	return page
}

func (s *Server) showBatch(v *visit) (err error) {
	page := v.batch()
	v.frame.ShowTeam(page.Team)
	if page.Category == "" {
		return problem.Field("category", "is required: open a batch from its row in the queue")
	}
	paging := store.Paging{Cursor: page.Cursor, Limit: batchPage}
	filter := review.Filter{Fold: page.Category, Lane: &page.Lane, Paging: paging}
	if err := store.ReserveMemory(v.ctx, store.PageBytes); err != nil {
		return err
	}
	page.Candidates, err = s.q.Reviews.ListDetails(v.ctx, v.actor, filter)
	if err != nil {
		return err
	}
	idOf := func(r review.Detail) string { return r.ID }
	page.Candidates.Items, err = withDeparted(v, page.Candidates.Items, idOf, func(id string) (review.Detail, error) {
		return s.q.Reviews.Get(v.ctx, v.actor, id, 0)
	})
	if err != nil {
		return err
	}
	v.dropOutdatedMarks(page.Candidates.Items)
	page.Total, err = s.q.Reviews.LaneFoldSize(v.ctx, v.actor, page.Lane, page.Category)
	if err != nil {
		return err
	}
	for _, candidate := range page.Candidates.Items {
		if err := v.describeFiles(page.Files, candidate.Content.Evidence); err != nil {
			return err
		}
	}
	return v.render(views.BatchPage(page))
}

// decideBatch touches only the reviews that the form showed, at the revisions that it showed.
func (s *Server) decideBatch(v *visit) error {
	if err := v.actor.Need(policy.Approve); err != nil {
		return err
	}
	batch := v.markedBatch()
	if len(batch.Reviews) == 0 {
		return problem.New(problem.Invalid, "invalid",
			"nothing was marked. Approve or reject at least one, or choose what to do with the unmarked")
	}
	results, err := s.q.Reviews.DecideBatch(v.ctx, v.actor, batch)
	if err != nil {
		return err
	}
	summary, refusal := v.summarize(results)
	if refusal != nil {
		if v.changes.Any() {
			v.frame.Flash = summary
		}
		return refusal
	}
	v.ifUnchanged("Your decisions were already recorded.")
	// The decisions stand even if this count fails, and the person then goes to the queue.
	page := v.batch()
	if left, _ := s.q.Reviews.LaneFoldSize(v.ctx, v.actor, page.Lane, page.Category); left > 0 {
		return v.redirect(page.Path(), summary)
	}
	return v.redirect(page.QueuePath(), summary)
}

// markedBatch reads the form. It also turns the choice for the unmarked into a mark on each of them. If the form is
// refused and shown again, that choice then stays with the reviews that it was made for, and covers no newcomer.
func (v *visit) markedBatch() review.Batch {
	form := v.Request().PostForm
	batch := review.Batch{Note: v.field("note")}
	for _, id := range form["review"] {
		choice := cmp.Or(v.field("choice-"+id), v.field("rest"))
		if choice == "" {
			continue
		}
		form.Set("choice-"+id, choice)
		batch.Reviews = append(batch.Reviews, review.BatchItem{ID: id, Revision: v.number("revision-" + id), Choice: choice})
		batch.NoteIsReason = batch.NoteIsReason || choice == review.Reject
	}
	form.Del("rest")
	return batch
}

// dropOutdatedMarks keeps a refused form from bringing back a mark that was made on another revision.
func (v *visit) dropOutdatedMarks(candidates []review.Detail) {
	for _, candidate := range candidates {
		if v.number("revision-"+candidate.ID) != candidate.Revision {
			v.Request().PostForm.Del("choice-" + candidate.ID)
		}
	}
}

func (v *visit) summarize(results []review.BatchResult) (summary string, refusal error) {
	done := map[review.State]int{}
	var refused []review.BatchResult
	for _, result := range results {
		if result.Code != "" {
			refused = append(refused, result)
		} else {
			done[result.State]++
		}
	}
	summary = fmt.Sprintf("%d approved and %d rejected.", done[review.Approved], done[review.Rejected])
	if done[review.Pending] > 0 {
		summary += " " + strconv.Itoa(done[review.Pending]) + " have your vote and need more."
	}
	if len(refused) > 0 {
		refusal = problem.New(problem.Conflict, refused[0].Code, "%d could not be decided. The first%s: %s",
			len(refused), v.whichReview(refused[0].ID), refused[0].Detail)
		if refused[0].Code == "self_approval" || refused[0].Code == "forbidden" {
			refusal = problem.New(problem.Forbidden, refused[0].Code, "%s", refusal)
		}
	}
	return summary, refusal
}

// whichReview continues a sentence with a review's title. It is empty if the person cannot read the review.
func (v *visit) whichReview(id string) string {
	r, err := v.server.q.Reviews.Get(v.ctx, v.actor, id, 0)
	if err != nil {
		return ""
	}
	return " is “" + r.Title + "”"
}
