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

func (s *Server) showBatch(v *visit) (err error) {
	page := views.Batch{Category: v.FormValue("category"), Cursor: v.field("cursor"), Files: views.Files{}}
	if page.Category == "" {
		return problem.Field("category", "is required: open a batch from its row in the queue")
	}
	filter := review.Filter{Fold: page.Category, Paging: store.Paging{Cursor: page.Cursor, Limit: batchPage}}
	if page.Candidates, err = s.q.Reviews.ListDetails(v.ctx, v.actor, filter); err != nil {
		return err
	}
	if page.Total, err = review.FoldSize(v.read(), v.actor.Project, page.Category); err != nil {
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
	batch := review.Batch{Note: v.field("note")}
	for _, id := range v.Request().PostForm["review"] {
		if choice := cmp.Or(v.field("choice-"+id), v.field("rest")); choice != "" {
			batch.Reviews = append(batch.Reviews, review.BatchItem{ID: id, Revision: v.number("revision-" + id), Choice: choice})
		}
	}
	if len(batch.Reviews) == 0 {
		return problem.New(problem.Invalid, "invalid", "nothing was marked: approve or reject at least one, or say what to do with the rest")
	}
	results, err := s.q.Reviews.DecideBatch(v.ctx, v.actor, batch)
	if err != nil {
		return err
	}
	summary, refusal := summarize(results)
	if refusal != nil {
		v.Request().PostForm.Del("rest") // it was said of the page just sent, and the next has other candidates
		v.frame.Flash = summary
		return refusal
	}
	if left, _ := review.FoldSize(v.read(), v.actor.Project, v.FormValue("category")); left > 0 {
		return v.redirect(views.BatchPath(v.FormValue("category")), summary)
	}
	return v.redirect("/", summary)
}

func summarize(results []review.BatchResult) (summary string, refusal error) {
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
		refusal = problem.New(problem.Conflict, refused[0].Code, "%d could not be decided. The first: %s", len(refused), refused[0].Detail)
		if refused[0].Code == "self_approval" || refused[0].Code == "forbidden" {
			refusal = problem.New(problem.Forbidden, refused[0].Code, "%s", refusal)
		}
	}
	return summary, refusal
}
