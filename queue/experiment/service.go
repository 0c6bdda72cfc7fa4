// Package experiment is the human side of fault experiments: approving plans, judging and
// signing off reports, following findings, and saying whether a release is qualified.
// What a report's evidence shows is computed in package report.
package experiment

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Service is the commands and queries of experiment review.
type Service struct {
	guard    *policy.Guard
	policies *policy.Policies
}

// New registers the slice's events and tables, and its two kinds of review.
func New(guard *policy.Guard, policies *policy.Policies, reviews *review.Service) *Service {
	schema := guard.Store().Schema()
	registerPlans(schema)
	registerReports(schema)
	registerFindings(schema)
	registerKeys(schema)
	store.React(schema, renewSignOff)
	store.React(schema, reopenSignOff)
	store.React(schema, resumeSignOff[ReportWithdrawn])
	store.React(schema, resumeSignOff[ReportReinstated])
	reviews.AddKind(review.Plan, planKind{})
	reviews.AddKind(review.Report, signOffKind{})
	return &Service{guard: guard, policies: policies}
}

// records reads one project's experiments as of one moment.
type records struct {
	store.Reader
	project string
	now     time.Time
}

func recordsIn(tx *store.Tx) records { return records{tx, tx.Stream(), tx.Now()} }

func recordsAt(w store.Writer, e store.Event) records { return records{w, e.Stream, e.Time} }

// query runs read against one state of the database, since an answer here draws on many tables.
func query[T any](
	ctx context.Context, s *Service, actor policy.Actor, read func(records) (T, error),
) (answer T, err error) {
	if err := actor.Need(policy.ReadExperiments); err != nil {
		return answer, err
	}
	st := s.guard.Store()
	err = st.Snapshot(ctx, func(r store.Reader) error {
		answer, err = read(records{r, actor.Project, st.Now()})
		return err
	})
	return answer, err
}

// asReviewer runs a command that takes a person's judgement.
func (s *Service) asReviewer(ctx context.Context, actor policy.Actor, run func(*store.Tx, policy.Actor) error) error {
	return s.guard.Do(ctx, actor, policy.ReviewExperiments, func(tx *store.Tx, actor policy.Actor) error {
		if !actor.IsPerson() {
			return problem.New(problem.Forbidden, "forbidden", "only a person decides")
		}
		return run(tx, actor)
	})
}

func (s *Service) rules(r records) (policy.Experiments, error) {
	current, err := s.policies.Current(r, r.project)
	if err != nil {
		return policy.Experiments{}, err
	}
	return current.Experiments, nil
}
