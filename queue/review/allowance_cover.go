package review

import (
	"errors"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Halted reports whether a halt in force covers the work that a review asks for.
type Halted func(r store.Reader, review Review) (bool, error)

// UseHalts tells the service how to find halts, which a later slice keeps. Call it at start-up.
func (s *Service) UseHalts(halted Halted) { s.halted = halted }

// mostObjectionsRead bounds the search for a refusal in one run. With more to read, a person decides.
const mostObjectionsRead = 200

// cover is what a run's allowances make of a new review. It is zero if none is for that work.
type cover struct {
	allowance Allowance
	whyNot    string
}

func (c cover) approves() bool { return c.allowance.ID != "" && c.whyNot == "" }

// appliedTo is the ruling as backpressure sees it. A covered review needs no person, so it is never turned away.
func (c cover) appliedTo(ruling policy.Ruling) policy.Ruling {
	ruling.AutoApprove = ruling.AutoApprove || c.approves()
	return ruling
}

// draftOf is a new review as it will be once it is opened.
func draftOf(actor policy.Actor, opened RoundOpened, content Content, route policy.Assignment) Detail {
	draft := opened.review(store.Event{Stream: actor.Project, Actor: actor.String()})
	draft.Routing = Routing{Team: route.Team, Private: route.Private}
	return Detail{Review: draft, Content: content}
}

// findCover looks for the oldest allowance that covers a review which is about to be opened. If some are for the same
// token, run, action and values but none covers it, it says why the latest does not. It writes nothing.
func (s *Service) findCover(tx *store.Tx, draft Detail, ruling policy.Ruling, relayed Relayed) (cover, error) {
	if ruling.AutoApprove || draft.Content.TokenID == "" {
		return cover{}, nil
	}
	allowances, err := allowancesOfRun(tx, draft.Project, draft.RunID, tx.Now())
	if err != nil {
		return cover{}, err
	}
	if len(allowances) == 0 {
		return cover{}, nil
	}
	rules, err := s.policies.Current(tx, draft.Project)
	if err != nil {
		return cover{}, err
	}
	var found cover
	for _, a := range allowances {
		matches, err := a.isFor(tx, draft)
		if err != nil {
			return cover{}, err
		}
		if !matches {
			continue
		}
		found = cover{allowance: a, whyNot: a.whyNotCover(draft, rules.Currency)}
		if relayed.NeedsPerson != "" {
			found.whyNot = "the gateway wants a person to see this call"
		}
		if found.approves() {
			found.whyNot, err = s.whyNotNow(tx, a, draft)
		}
		if err != nil || found.approves() {
			return found, err
		}
	}
	return found, nil
}

// isFor reports whether a review has the allowance's token, action and values. It goes by the token's ID, so a new
// token does not inherit the allowances of a revoked one with the same name. It keeps to one team, so that no review
// tells of an allowance, and no allowance counts a review, that its readers may not see.
func (a Allowance) isFor(r store.Reader, d Detail) (bool, error) {
	if a.TokenID != d.Content.TokenID || a.Action != d.Action || a.Team != d.Team || a.Private != d.Private {
		return false, nil
	}
	if a.Vendor != d.Vendor {
		return false, nil // A vendor's sandbox often has the same actions as the vendor.
	}
	values, err := a.hashValues(r, d)
	return values == a.Values, err
}

// whyNotNow makes the checks that depend on what has happened since the allowance was given.
func (s *Service) whyNotNow(tx *store.Tx, a Allowance, draft Detail) (string, error) {
	if s.halted == nil {
		return "", errors.New("allowances cannot check halts: call UseHalts at start-up")
	}
	halted, err := s.halted(tx, draft.Review)
	if err != nil {
		return "", err
	}
	if halted {
		return "the work is halted", nil
	}
	err = s.CouldApprove(tx, a.giver(), draft.Review, tx.Now())
	if problem.Is(err, problem.Forbidden) {
		return a.By + " could not approve it now", nil
	}
	if err != nil {
		return "", err
	}
	return whyInDoubt(tx, draft)
}

// whyInDoubt looks for a person's no to the same action in the same work, whether before or after the allowance.
func whyInDoubt(tx *store.Tx, draft Detail) (string, error) {
	const refused = "somebody has turned down the same action"
	_, found, err := draft.Asker().findObjection(tx, draft.Project, draft.Digest, tx.Now().Add(-WithoutRun), wasRefused)
	if err != nil {
		return "", err
	}
	if found {
		return refused, nil
	}

	// Reopening takes a rejection off a review, but it is no yes.
	// Only the new revision shows that there may have been one.
	const sameAction = "run_id = ? AND action_digest = ? LIMIT ?"
	others, err := selectReviews(tx, draft.Project, sameAction, draft.RunID, draft.Digest, mostObjectionsRead+1)
	if err != nil {
		return "", err
	}
	if len(others) > mostObjectionsRead || slices.ContainsFunc(others, func(r Review) bool { return r.Revision > 1 }) {
		return "people were asked about the same action, and have not approved it", nil
	}

	found, err = refusedInOtherWords(tx, draft)
	if err != nil || !found {
		return "", err
	}
	return refused, nil
}

// refusedInOtherWords looks among the run's refusals for one that the digest of what was asked does not find.
func refusedInOtherWords(tx *store.Tx, draft Detail) (bool, error) {
	const refusedInRun = "refused = 1 AND run_id = ? AND action_name = ? LIMIT ?"
	refusals, err := selectReviews(tx, draft.Project, refusedInRun, draft.RunID, draft.Action, mostObjectionsRead+1)
	if err != nil || len(refusals) > mostObjectionsRead {
		return true, err
	}
	for _, refusal := range refusals {
		if refusal.Digest == draft.Digest && refusal.State != Approved {
			return true, nil // Somebody edited another action into this one, and that does not stand approved.
		}
		same, err := hasSameCommand(tx, draft, refusal)
		if err != nil || same {
			return true, err
		}
	}
	return false, nil
}

// hasSameCommand reports whether a review of a shell line has the command that another review asked for.
// An agent words the command's description anew each time, so their digests may differ.
func hasSameCommand(r store.Reader, draft Detail, other Review) (bool, error) {
	if describe(draft.Content.Facts).kind != shellCall {
		return false, nil
	}
	asked, err := other.WithContent(r)
	if err != nil {
		return false, err
	}
	if asked.Edited() {
		asked.Content.Args = asked.AskedArgs
	}
	command, err := digestOf(pickArguments(draft.Content.Args, []string{commandArgument}))
	if err != nil {
		return false, err
	}
	otherCommand, err := digestOf(pickArguments(asked.Content.Args, []string{commandArgument}))
	return command == otherCommand, err
}

// commandArgument is the argument in which coding agents put a shell line.
const commandArgument = "command"

// record approves a review that was just opened, or notes why the allowance could not.
func (c cover) record(tx *store.Tx, review Review) (Review, error) {
	a := c.allowance
	if a.ID == "" {
		return review, nil
	}
	if c.whyNot != "" {
		return observe(tx, review.ID, AllowanceSkipped{ID: a.ID, By: a.By, Why: c.whyNot})
	}
	used := AllowanceUsed{AllowanceUse: AllowanceUse{ID: a.ID, NoCost: a.Frees && a.Total == nil}, By: a.By}
	if a.Total != nil {
		used.Amount = review.AtRisk()
	}
	if err := tx.AppendAs(store.SystemActor, review.ID, used); err != nil {
		return Review{}, err
	}
	decided := Decided{
		Voted:      Voted{Choice: Approve, Note: UnderAllowanceOf(a.By), Revision: review.Revision, Quorum: 1},
		ValidUntil: a.validUntil(review, tx.Now()),
	}
	if err := tx.AppendAs(a.giver().String(), review.ID, decided); err != nil {
		return Review{}, err
	}
	return Find(tx, tx.Stream(), review.ID)
}

func (a Allowance) giver() policy.Actor { return policy.Actor{Kind: policy.Person, Name: a.By} }

// validUntil keeps an approval from outliving the allowance that gave it.
func (a Allowance) validUntil(review Review, now time.Time) time.Time {
	return clock.Earliest(now.Add(review.ValidFor.Std()), a.Until())
}
