package web

import (
	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
)

// panel is what a later slice shows on the page of one kind of review. It may return nil.
type panel func(v *visit, r review.Detail) (templ.Component, error)

func (s *Server) readReview(v *visit, id string) (_ *views.Review, err error) {
	r := &views.Review{Files: views.Files{}}
	r.Detail, err = s.q.Reviews.Get(v.ctx, v.actor, id, 0)
	if err != nil {
		return nil, err
	}
	r.Standing, err = s.q.Reviews.Standing(v.ctx, v.actor, r.Review)
	if err != nil {
		return nil, err
	}
	r.History, err = s.q.History(v.ctx, v.actor, id)
	if err != nil {
		return nil, err
	}
	if err := v.describeAround(r); err != nil {
		return nil, err
	}
	r.BatchSize, err = s.q.Reviews.BatchSize(v.ctx, v.actor, r.ID)
	if err != nil {
		return nil, err
	}
	if err := s.q.Reviews.CheckInputs(v.ctx, v.actor, r.Inputs); problem.Is(err, problem.Conflict) && r.CanStillAct() {
		r.StaleInput = err
	}
	if show := s.panels[r.Kind]; show != nil {
		r.Panel, err = show(v, r.Detail)
		if err != nil {
			return nil, err
		}
	}
	r.Rounds, err = s.q.Reviews.EarlierRounds(v.ctx, v.actor, r.Review)
	if err != nil {
		return nil, err
	}
	if err := v.describeOptionFiles(r.Files, r.Content); err != nil {
		return nil, err
	}
	return r, v.describeFiles(r.Files, r.Content.Evidence)
}

// describeFiles adds the uploads that evidence names to files.
func (v *visit) describeFiles(files views.Files, evidence []review.Evidence) error {
	for _, e := range evidence {
		if e.Type != review.Upload {
			continue
		}
		file, err := v.server.q.Reviews.FindFile(v.ctx, v.actor, e.Text())
		if err != nil {
			return err
		}
		files[e.Text()] = file
	}
	return nil
}

func (s *Server) comment(v *visit) error {
	if v.field("note") == "" {
		return invalidAt("note", "write your comment in the note first")
	}
	return v.backToReview(s.q.Reviews.Comment(v.ctx, v.actor, v.param("id"), v.field("note")))
}

func (s *Server) claim(v *visit) error {
	return v.backToReview(s.q.Reviews.Claim(v.ctx, v.actor, v.param("id")))
}

func (s *Server) unclaim(v *visit) error {
	return v.backToReview(s.q.Reviews.Unclaim(v.ctx, v.actor, v.param("id")))
}

func (s *Server) cancel(v *visit) error {
	return v.backToReview(s.q.Reviews.Cancel(v.ctx, v.actor, v.param("id"), "withdrawn by "+v.actor.Name))
}

func (s *Server) reopen(v *visit) error {
	return v.backToReview(s.q.Reviews.Reopen(v.ctx, v.actor, v.param("id"), review.Reopening{}))
}

func (v *visit) backToReview(r review.Detail, err error) error {
	if err != nil {
		return err
	}
	return v.redirect(v.place().Link(review.Path(r.ID)), "")
}
