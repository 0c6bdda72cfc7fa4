package experiment

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// ReadPlan reads a plan's file, and says so if it holds a report instead.
func ReadPlan(file []byte) (*plan.Plan, error) {
	p, err := plan.Parse(file)
	if err != nil && len(file) <= plan.MaxSize {
		if other, _ := report.Read(file); other.Report != nil { // if it is no report either, the first error stands
			return nil, problem.New(problem.Invalid, "unknown_format", "the file is a report; send it to /reports, or with sluice report send")
		}
	}
	return p, err
}

// SendPlan asks people to approve a plan's file. Content that was sent before creates nothing,
// except that a superseded revision goes back to the queue: that is how a change is undone.
func (s *Service) SendPlan(ctx context.Context, actor policy.Actor, file []byte) (proposal Proposal, created bool, err error) {
	p, readErr := ReadPlan(file) // outside the transaction, since parsing is slow
	var early []earlyReport
	if readErr == nil && actor.Can(policy.SendReports) {
		early, readErr = records{Reader: s.guard.Store().Read(ctx), project: actor.Project}.compareEarlyReports(p)
	}
	err = s.guard.Do(ctx, actor, policy.SendReports, func(tx *store.Tx, _ policy.Actor) error {
		if readErr != nil {
			return readErr
		}
		r := recordsIn(tx)
		revision, err := r.revisionWith(p.ID, p.Digest())
		if created = revision == nil; err == nil && (created || revision.State == PlanSuperseded) {
			revision, err = propose(tx, p)
		}
		if err == nil {
			err = recordComparisons(tx, early)
		}
		if err == nil {
			proposal, err = r.proposal(*revision)
		}
		return err
	})
	return proposal, created, err
}

func propose(tx *store.Tx, p *plan.Plan) (*Revision, error) {
	r := recordsIn(tx)
	proposed, changes, err := r.nextRevision(p)
	if err != nil {
		return nil, err
	}
	if _, err := tx.PutBody(PlanSubject(p.ID), p.JSON()); err != nil {
		return nil, err
	}
	if proposed.ReviewID, err = askForApproval(tx, p, proposed, changes); err != nil {
		return nil, err
	}
	if err := tx.Append(PlanSubject(p.ID), proposed); err != nil {
		return nil, err
	}
	return r.lastRevision(p.ID)
}

// nextRevision compares a plan with the approved revision and never with a pending one,
// so a weakening cannot slip through in two steps.
func (r records) nextRevision(p *plan.Plan) (Proposed, []plan.Change, error) {
	next := Proposed{Number: 1, Digest: p.Digest(), Title: cmp.Or(p.Title, p.ID)}
	last, err := r.lastRevision(p.ID)
	if last == nil {
		return next, nil, err
	}
	next.Number = last.Number + 1
	approved, err := r.revisionIn(p.ID, PlanApproved)
	if approved == nil {
		return next, nil, err
	}
	changes, err := r.changesSince(*approved, p)
	next.Replaces = approved.Number
	for _, change := range changes {
		if change.Weakening != "" {
			next.Weakenings++
		}
	}
	return next, changes, err
}

func askForApproval(tx *store.Tx, p *plan.Plan, proposed Proposed, changes []plan.Change) (reviewID string, err error) {
	pending, err := recordsIn(tx).revisionIn(p.ID, PlanPending)
	if pending != nil {
		err = review.Withdraw(tx, pending.ReviewID, fmt.Sprintf("revision %d took its place", proposed.Number))
	}
	if err != nil {
		return "", err
	}
	metadata, _ := exactjson.Marshal(map[string]any{"plan_id": p.ID, "revision": proposed.Number, "digest": proposed.Digest, "changes": changes}) // plain data
	asked, err := review.Ask(tx, review.Terms{
		Kind: review.Plan, Key: fmt.Sprintf("%s/%d", p.ID, proposed.Number), About: p.ID, Category: Category, Title: proposed.question(),
	}, review.Content{Metadata: metadata})
	return asked.ID, err
}

func (e Proposed) question() string {
	switch {
	case e.Weakenings > 0:
		return fmt.Sprintf("Approve a plan with %s: %s", words.Count(e.Weakenings, "weakening"), e.Title)
	case e.Replaces > 0:
		return "Approve a changed plan: " + e.Title
	default:
		return "Approve a plan: " + e.Title
	}
}

// earlyReport is a report that came before its plan, held against it.
type earlyReport struct {
	id string
	Comparison
}

// compareEarlyReports takes the last few, and reads their evidence, so it runs outside the project's lock.
// One that it misses is compared when it is sent again.
func (r records) compareEarlyReports(p *plan.Plan) (early []earlyReport, err error) {
	const most = 20
	reports, err := selectAll[Report](r, "reports", "plan_digest = ? ORDER BY seq DESC LIMIT ?", p.Digest(), most)
	for i := 0; i < len(reports) && err == nil; i++ {
		if reports[i].Comparison == nil {
			var evidence *report.Report
			if evidence, err = r.evidence(reports[i]); err == nil {
				early = append(early, earlyReport{reports[i].ID, compare(evidence, p)})
			}
		}
	}
	return early, err
}

func recordComparisons(tx *store.Tx, early []earlyReport) error {
	for _, e := range early {
		r, err := recordsIn(tx).report(e.id)
		if err == nil && r.Comparison == nil {
			err = tx.AppendAs(store.SystemActor, e.id, e.Comparison)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
