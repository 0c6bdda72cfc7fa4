package experiment

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/store"
)

func registerPlans(schema *store.Schema) {
	schema.Tables("plans", "plan_revisions")
	store.Project(schema, applyProposal)
	store.Project(schema, func(w store.Writer, e store.Event, a RevisionApproved) error {
		if err := supersede(w, e, PlanApproved); err != nil {
			return err
		}
		return decideRevision(w, e, a.Number, PlanApproved, a.Note)
	})
	store.Project(schema, func(w store.Writer, e store.Event, r RevisionRejected) error {
		return decideRevision(w, e, r.Number, PlanRejected, r.Note)
	})
}

func planOf(e store.Event) string { return strings.TrimPrefix(e.Subject, planPrefix) }

func ensurePlan(w store.Writer, project, id string) error {
	return w.Exec("INSERT INTO plans VALUES (?, ?) ON CONFLICT DO NOTHING", project, id)
}

func applyProposal(w store.Writer, e store.Event, p Proposed) error {
	r := Revision{Proposed: p, PlanID: planOf(e), State: PlanPending, SentBy: policy.NameOf(e.Actor), SentAt: e.Time}
	if err := ensurePlan(w, e.Stream, r.PlanID); err != nil {
		return err
	}
	if err := supersede(w, e, PlanPending); err != nil {
		return err
	}
	const insert = "INSERT INTO plan_revisions VALUES (?, ?, ?, ?, ?, ?)"
	return w.Exec(insert, e.Stream, r.PlanID, r.Number, r.Digest, r.State, store.JSON(r))
}

// supersede marks as superseded the plan's revision that is in this state, if there is one.
func supersede(w store.Writer, e store.Event, state PlanState) error {
	earlier, err := recordsAt(w, e).revisionIn(planOf(e), state)
	if err != nil {
		return err
	}
	if earlier == nil {
		return nil
	}
	earlier.State = PlanSuperseded
	return saveRevision(w, e, *earlier)
}

func decideRevision(w store.Writer, e store.Event, number int, state PlanState, note string) error {
	r, err := recordsAt(w, e).revision(planOf(e), number)
	if err != nil {
		return err
	}
	r.State = state
	r.Decision = actOf(e, note)
	return saveRevision(w, e, r)
}

func saveRevision(w store.Writer, e store.Event, r Revision) error {
	return w.Exec("UPDATE plan_revisions SET state = ?, record = ? WHERE project = ? AND plan_id = ? AND number = ?",
		r.State, store.JSON(r), e.Stream, r.PlanID, r.Number)
}

func (r records) revision(planID string, number int) (Revision, error) {
	found, err := selectFirst[Revision](r, "plan_revisions", "plan_id = ? AND number = ?", planID, number)
	if err != nil {
		return Revision{}, err
	}
	if found == nil {
		return Revision{}, problem.Missing(fmt.Sprintf("revision %d of plan", number), planID)
	}
	return *found, nil
}

// revisionIn finds the plan's pending or approved revision. The state is spelt out for the partial indexes.
func (r records) revisionIn(planID string, state PlanState) (*Revision, error) {
	return selectFirst[Revision](r, "plan_revisions", "plan_id = ? AND state = '"+string(state)+"'", planID)
}

// revisionWith finds the last revision that had a digest. Only that one can be pending or approved.
func (r records) revisionWith(planID, digest string) (*Revision, error) {
	return selectFirst[Revision](r, "plan_revisions", "plan_id = ? AND digest = ? ORDER BY number DESC", planID, digest)
}

func (r records) lastRevision(planID string) (*Revision, error) {
	return selectFirst[Revision](r, "plan_revisions", "plan_id = ? ORDER BY number DESC", planID)
}

func (r records) planAt(revision Revision) (*plan.Plan, error) {
	p := &plan.Plan{}
	return p, r.decodeBody(PlanSubject(revision.PlanID), revision.Digest, p)
}

func (r records) changesSince(earlier Revision, p *plan.Plan) ([]plan.Change, error) {
	before, err := r.planAt(earlier)
	if err != nil {
		return nil, err
	}
	return plan.Diff(before, p), nil
}

func (r records) proposal(revision Revision) (Proposal, error) {
	p, err := r.planAt(revision)
	if err != nil {
		return Proposal{}, err
	}
	proposal := Proposal{Revision: revision, Plan: p}
	if revision.Replaces == 0 {
		proposal.Changes = p.Waivers()
		return proposal, nil
	}
	replaced, err := r.revision(revision.PlanID, revision.Replaces)
	if err != nil {
		return Proposal{}, err
	}
	proposal.Changes, err = r.changesSince(replaced, p)
	return proposal, err
}

func (r records) revisionNamed(planID, digestOrNumber string) (Revision, error) {
	if number, err := strconv.Atoi(digestOrNumber); err == nil {
		return r.revision(planID, number)
	}
	found, err := r.revisionWith(planID, digestOrNumber)
	if err != nil {
		return Revision{}, err
	}
	if found == nil {
		return Revision{}, problem.Missing("revision with that digest of plan", planID)
	}
	return *found, nil
}
