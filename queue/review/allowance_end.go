package review

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// MayRevoke reports whether the actor may revoke the allowance. That only ever sends more to people, so its giver,
// any approver and any operator may.
func (a Allowance) MayRevoke(actor policy.Actor) bool {
	isGiver := actor.IsPerson() && actor.Name == a.By
	return isGiver || actor.Can(policy.Approve) || actor.Can(policy.Operate)
}

// RevokeAllowance ends an allowance, and the approvals that it gave and that have not passed the gate.
// If the allowance is over already, it changes nothing.
func (s *Service) RevokeAllowance(ctx context.Context, actor policy.Actor, id string) (AllowanceDetail, error) {
	var detail AllowanceDetail
	var done closing
	err := s.guard.Do(ctx, actor, policy.Read, func(tx *store.Tx, actor policy.Actor) (err error) {
		detail, err = readAllowance(tx, actor, id)
		if err != nil {
			return err
		}
		if !detail.MayRevoke(actor) {
			return policy.Require(tx, actor, policy.Approve, trace.Origin{RunID: detail.RunID})
		}
		if !detail.InForce(tx.Now()) {
			return nil
		}
		done, err = detail.end(tx, AllowanceEnded{Reason: "revoked by " + actor.Name, Revoked: true})
		if err != nil {
			return err
		}
		detail, err = readAllowance(tx, actor, id)
		return err
	})
	if err != nil {
		return AllowanceDetail{}, err
	}
	_, err = s.finish(ctx, actor.Project, done)
	return detail, err
}

// end records the end of an allowance, and lapses its unused approvals. If the caller does not finish a bulk change
// that this starts, the sweeper does.
func (a Allowance) end(tx *store.Tx, ended AllowanceEnded) (closing, error) {
	ended.ID = a.ID
	if err := tx.Append(a.ReviewID, ended); err != nil {
		return closing{}, err
	}
	if a.Used == 0 {
		return closing{}, nil
	}
	unused := BulkChangeStarted{RunID: a.RunID, Allowance: a.ID, Reason: "its allowance is over: " + ended.Reason}
	return unused.changeInRun(tx, policy.LocalActor(a.Project))
}

// endAllowancesOfRun is part of cancelling a run. It reaches the allowances whose reviews the actor could cancel.
func endAllowancesOfRun(tx *store.Tx, actor policy.Actor, runID string) error {
	allowances, err := allowancesOfRun(tx, tx.Stream(), runID, tx.Now())
	if err != nil {
		return err
	}
	for _, a := range allowances {
		first, err := Find(tx, a.Project, a.ReviewID)
		if err != nil {
			return err
		}
		if !actor.InScope(a.Action) || first.MayCancel(actor) != nil {
			continue
		}
		if _, err := a.end(tx, AllowanceEnded{Reason: "its run was cancelled"}); err != nil {
			return err
		}
	}
	return nil
}

// EndAllowances ends every allowance in force. A restore needs this, because the backup cannot know how much of each
// was used, or which were revoked, after it was made. The caller also calls LapseUnused.
func EndAllowances(tx *store.Tx, reason string) error {
	allowances, err := allowancesInForce(tx, tx.Stream(), tx.Now())
	if err != nil {
		return err
	}
	for _, a := range allowances {
		if err := tx.Append(a.ReviewID, AllowanceEnded{ID: a.ID, Reason: reason}); err != nil {
			return err
		}
	}
	return nil
}

// endAllowancesPastPolicy ends the allowances that were given for longer than a new policy allows.
// They stay ended if a later policy allows more again.
func (s *Service) endAllowancesPastPolicy(tx *store.Tx, _ store.Event, _ policy.Applied) error {
	allowances, err := allowancesInForce(tx, tx.Stream(), tx.Now())
	if err != nil || len(allowances) == 0 {
		return err
	}
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	longest := rules.Reviews.AllowFor
	reason := fmt.Sprintf("the policy now allows at most %s", longest)
	if longest == 0 {
		reason = "the policy has turned allowances off"
	}
	for _, a := range allowances {
		if a.For <= longest {
			continue
		}
		if _, err := a.end(tx, AllowanceEnded{Reason: reason}); err != nil {
			return err
		}
	}
	return nil
}

// endAllowancesOfErased ends the allowances of a review whose arguments are gone, since nobody can see any more what
// they cover.
func endAllowancesOfErased(tx *store.Tx, e store.Event, _ Erased) error {
	return endAllowancesFrom(tx, e.Subject, "the review that it came from was erased")
}

// endAllowancesOfWithdrawn ends the allowance of an approval that a person has taken back. Otherwise the agent could
// ask for the same again, and get it unread. An agent that cancels an approval says nothing about the allowance.
func endAllowancesOfWithdrawn(tx *store.Tx, e store.Event, _ Withdrawn) error {
	if !strings.HasPrefix(e.Actor, string(policy.Person)+":") {
		return nil
	}
	return endAllowancesFrom(tx, e.Subject, policy.NameOf(e.Actor)+" cancelled the approval that it came from")
}

// endAllowancesFrom ends the allowances that were given with a review. One that was reopened may have several.
func endAllowancesFrom(tx *store.Tx, reviewID, reason string) error {
	first, err := Find(tx, tx.Stream(), reviewID)
	if err != nil {
		return err
	}
	allowances, err := allowancesOfRun(tx, tx.Stream(), first.RunID, tx.Now())
	if err != nil {
		return err
	}
	for _, a := range allowances {
		if a.ReviewID != reviewID {
			continue
		}
		if _, err := a.end(tx, AllowanceEnded{Reason: reason}); err != nil {
			return err
		}
	}
	return nil
}
