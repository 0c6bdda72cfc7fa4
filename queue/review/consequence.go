package review

import (
	"context"
	"fmt"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Consequence is what a ballot would do. It comes from casting the ballot and rolling that back.
type Consequence struct {
	After Detail // This is the review as the ballot would leave it.
	// Repeat means that the person has cast this ballot already, so it would change nothing.
	Repeat bool
}

// Rehearse is Decide without the commit. It returns the refusal that Decide would.
func (s *Service) Rehearse(ctx context.Context, actor policy.Actor, id string, ballot Ballot) (Consequence, error) {
	rehearsal, changes := store.Rehearse(ctx)
	after, err := s.decide(rehearsal, actor, id, ballot, func(*store.Tx) error { return nil })
	return Consequence{After: after, Repeat: !changes.Any()}, err
}

// Closes reports whether the ballot would decide the review.
func (c Consequence) Closes() bool { return c.After.State != Pending }

// Seen stands for what a check page tells of the consequence. Given it through store.WithSeen, Decide refuses a ballot
// that would now do something else. A colleague's vote changes it only if this ballot then closes the review.
func (c Consequence) Seen() string { return c.After.consequence() }

func (r Review) consequence() string {
	return fmt.Sprintf("%s/%s/%d/%s/%s", r.State, r.Irreversibility, r.Quorum, r.AtRisk(), r.Team)
}

// requireConsequence refuses a ballot that has just been cast, if its caller had been shown another consequence.
func requireConsequence(tx *store.Tx, id string) error {
	if _, said := tx.Seen(); !said {
		return nil
	}
	after, err := Find(tx, tx.Stream(), id)
	if err != nil {
		return err
	}
	return tx.RequireSeen(after.consequence(), "what your decision would do has changed; read the review again")
}
