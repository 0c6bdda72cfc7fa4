package incident

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
)

// Outcomes gives a page of an incident's actions whose outcomes are unknown, oldest first.
func (s *Service) Outcomes(
	ctx context.Context, actor policy.Actor, id string, paging store.Paging,
) (page store.Page[gate.Action], err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		i, err := Find(r, actor.Project, id)
		if err != nil {
			return err
		}
		actions, err := selectionOf(r, i)
		if err != nil {
			return err
		}
		// An action with no trace, run or vendor has only its alert's name and service to be gathered by.
		hasOrphans := i.Scope == unknownOutcomeAlert(gate.Ref{}, Warning).scope
		page, err = actions.InDoubt(r, i.Project, hasOrphans, paging)
		return err
	})
	return page, err
}

// selectionOf picks the same actions as readFootprint, without summing them up.
func selectionOf(r store.Reader, i Incident) (gate.Selection, error) {
	switch {
	case i.RootTraceID != "":
		traces, _, err := tracesUnder(r, i.Project, i.RootTraceID)
		return gate.Selection{Traces: traces}, err
	case i.Vendor != "":
		return gate.Selection{Vendor: i.Vendor}, nil
	default:
		runs, err := readTies(r, i, runTie)
		return gate.Selection{Runs: runs}, err
	}
}
