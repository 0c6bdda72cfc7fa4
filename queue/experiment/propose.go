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
			return nil, problem.New(problem.Invalid, "unknown_format",
				"the file is a report; send it to /reports, or with sluice report send")
		}
	}
	return p, err
}

// SendPlan asks people to approve a plan's file. Content that was sent before creates nothing,
// except that a superseded revision goes back to the queue: that is how a change is undone.
func (s *Service) SendPlan(
	ctx context.Context, actor policy.Actor, file []byte,
) (proposal Proposal, created bool, err error) {
	// Reading is slow, so it is done outside the transaction. Its error waits until the guard has checked the actor.
	p, readErr := ReadPlan(file)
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
		if err != nil {
			return err
		}
		created = revision == nil
		if created || revision.State == PlanSuperseded {
			revision, err = propose(tx, p)
			if err != nil {
				return err
			}
		}
		if err := recordComparisons(tx, early); err != nil {
			return err
		}
		proposal, err = r.proposal(*revision)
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
	proposed.ReviewID, err = askForApproval(tx, p, proposed, changes)
	if err != nil {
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
	waivers := p.Waivers() // all that can weaken a plan with no approved revision
	next.Weakenings = len(waivers)
	last, err := r.lastRevision(p.ID)
	if err != nil {
		return Proposed{}, nil, err
	}
	if last == nil {
		return next, waivers, nil
	}
	next.Number = last.Number + 1
	approved, err := r.revisionIn(p.ID, PlanApproved)
	if err != nil {
		return Proposed{}, nil, err
	}
	if approved == nil {
		return next, waivers, nil
	}
	changes, err := r.changesSince(*approved, p)
	if err != nil {
		return Proposed{}, nil, err
	}
	next.Replaces = approved.Number
	next.Weakenings = 0
	for _, change := range changes {
		if change.Weakening != "" {
			next.Weakenings++
		}
	}
	return next, changes, nil
}

func askForApproval(tx *store.Tx, p *plan.Plan, proposed Proposed, changes []plan.Change) (reviewID string, err error) {
	pending, err := recordsIn(tx).revisionIn(p.ID, PlanPending)
	if err != nil {
		return "", err
	}
	if pending != nil {
		reason := fmt.Sprintf("revision %d took its place", proposed.Number)
		if err := review.Withdraw(tx, pending.ReviewID, reason); err != nil {
			return "", err
		}
	}
	metadata, err := exactjson.Marshal(map[string]any{
		"plan_id":  p.ID,
		"revision": proposed.Number,
		"digest":   proposed.Digest,
		"changes":  changes,
	})
	if err != nil {
		return "", err
	}
	terms := review.Terms{
		Kind:     review.Plan,
		Key:      fmt.Sprintf("%s/%d", p.ID, proposed.Number),
		About:    p.ID,
		Category: Category,
		Title:    proposed.reviewTitle(),
	}
	asked, err := review.Ask(tx, terms, review.Content{Metadata: metadata})
	return asked.ID, err
}

func (e Proposed) reviewTitle() string {
	switch {
	case e.Weakenings > 0:
		return fmt.Sprintf("Approve a plan with %s: %s", words.Count(e.Weakenings, "weakening"), e.Title)
	case e.Replaces > 0:
		return "Approve a changed plan: " + e.Title
	default:
		return "Approve a plan: " + e.Title
	}
}

// earlyReport is a report that arrived before its plan did, with how it compares with that plan.
type earlyReport struct {
	id string
	Comparison
}

// compareEarlyReports compares a plan with the last few reports that named it before it arrived. It reads their
// evidence, so it runs outside the project's lock. A report that it misses is compared when it is sent again.
func (r records) compareEarlyReports(p *plan.Plan) (early []earlyReport, err error) {
	const most = 20
	reports, err := selectAll[Report](r, "reports", "plan_digest = ? ORDER BY seq DESC LIMIT ?", p.Digest(), most)
	if err != nil {
		return nil, err
	}
	for _, sent := range reports {
		if sent.Comparison != nil {
			continue
		}
		evidence, err := r.evidence(sent)
		if err != nil {
			return nil, err
		}
		early = append(early, earlyReport{sent.ID, compare(evidence, p)})
	}
	return early, nil
}

func recordComparisons(tx *store.Tx, early []earlyReport) error {
	for _, e := range early {
		r, err := recordsIn(tx).report(e.id)
		if err != nil {
			return err
		}
		if r.Comparison != nil { // Another command compared it in the meantime.
			continue
		}
		if err := tx.AppendAs(store.SystemActor, e.id, e.Comparison); err != nil {
			return err
		}
	}
	return nil
}
