package review

import (
	"errors"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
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
func draftOf(actor policy.Actor, terms Terms, content Content, digest string, ruling policy.Ruling) Detail {
	terms.BudgetRisk = ruling.Terms.AtRisk(terms.BudgetRisk)
	opened := Opened{Terms: terms, Demands: demandsOf(ruling, 0), Version: Version{Digest: digest}}
	draft := opened.review(store.Event{Stream: actor.Project, Actor: actor.String()})
	draft.Routing = Routing{Team: ruling.Route.Team, Private: ruling.Route.Private}
	return Detail{Review: draft, Content: content}
}

// findCover looks for the oldest allowance that covers a review which is about to be opened. If some are for the same
// token, run, action and values but none covers it, it says why the latest does not. It writes nothing.
func (s *Service) findCover(tx *store.Tx, draft Detail, ruling policy.Ruling) (cover, error) {
	if ruling.AutoApprove || draft.TokenID == "" {
		return cover{}, nil
	}
	allowances, err := allowancesOfRun(tx, draft.Project, draft.RunID, tx.Now())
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
		found = cover{allowance: a, whyNot: a.whyNotCover(draft)}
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
	if a.TokenID != d.TokenID || a.Action != d.Action || a.Team != d.Team || a.Private != d.Private {
		return false, nil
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
	could, err := s.giverCouldApprove(tx, a, draft.Review)
	if err != nil {
		return "", err
	}
	if !could {
		return a.By + " could not approve it now", nil
	}
	return whyInDoubt(tx, draft)
}

func (s *Service) giverCouldApprove(tx *store.Tx, a Allowance, draft Review) (bool, error) {
	members, err := account.MembersOf(tx, a.Project)
	if err != nil {
		return false, err
	}
	i := slices.IndexFunc(members, func(m account.Member) bool { return m.Name == a.By && !m.Disabled })
	if i < 0 {
		return false, nil
	}
	giver := members[i].ActorAt(tx.Now())
	inTeam := draft.Team == "" || giver.InTeam(draft.Team)
	return inTeam && giver.Can(policy.Approve) && draft.MayGrant(giver) == nil, nil
}

// whyInDoubt looks for a person's no to the same action in the same work, whether before or after the allowance.
func whyInDoubt(tx *store.Tx, draft Detail) (string, error) {
	const refused = "somebody has turned down the same action"
	_, found, err := draft.Asker().findObjection(tx, draft.Project, draft.Digest, tx.Now().Add(-WithoutRun), "refused = 1")
	if err != nil {
		return "", err
	}
	if found {
		return refused, nil
	}

	// Reopening takes a rejection off a review, but it is no yes. Only the new revision shows that there may have been one.
	const sameAction = "run_id = ? AND action_digest = ? LIMIT ?"
	others, err := selectReviews(tx, draft.Project, sameAction, draft.RunID, draft.Digest, mostObjectionsRead+1)
	if err != nil {
		return "", err
	}
	if len(others) > mostObjectionsRead || slices.ContainsFunc(others, func(r Review) bool { return r.Revision > 1 }) {
		return "people were asked about the same action, and have not approved it", nil
	}

	found, err = commandWasRefused(tx, draft)
	if err != nil || !found {
		return "", err
	}
	return refused, nil
}

// commandWasRefused reports whether somebody turned down the same shell command in the run. An agent words the
// command's description anew each time, so the digest alone would not find that.
func commandWasRefused(tx *store.Tx, draft Detail) (bool, error) {
	if describe(draft.Content.Facts).kind != shellCall {
		return false, nil
	}
	const refusedInRun = "run_id = ? AND action_digest > '' AND refused = 1 AND action_name || '' = ? LIMIT ?"
	refusals, err := selectReviews(tx, draft.Project, refusedInRun, draft.RunID, draft.Action, mostObjectionsRead+1)
	if err != nil || len(refusals) > mostObjectionsRead {
		return true, err
	}
	command, err := digestOf(pickArguments(draft.Content.Args, []string{commandArgument}))
	if err != nil {
		return true, err
	}
	for _, refusal := range refusals {
		asked, err := refusal.WithContent(tx)
		if err != nil {
			return true, err
		}
		if asked.Edited() {
			asked.Content.Args = asked.AskedArgs
		}
		other, err := digestOf(pickArguments(asked.Content.Args, []string{commandArgument}))
		if err != nil || other == command {
			return true, err
		}
	}
	return false, nil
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
	giver := policy.Actor{Kind: policy.Person, Name: a.By}
	if err := tx.AppendAs(giver.String(), review.ID, decided); err != nil {
		return Review{}, err
	}
	return Find(tx, tx.Stream(), review.ID)
}

// validUntil keeps an approval from outliving the allowance that gave it.
func (a Allowance) validUntil(review Review, now time.Time) time.Time {
	return clock.Earliest(now.Add(review.ValidFor.Std()), a.Until())
}
