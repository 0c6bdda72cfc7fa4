package review

import (
	"context"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Decide casts a person's vote. The review stays pending while a quorum lacks votes.
func (s *Service) Decide(ctx context.Context, actor policy.Actor, id string, ballot Ballot) (Detail, error) {
	return s.decide(ctx, actor, id, ballot, func(tx *store.Tx) error { return requireConsequence(tx, id) })
}

// decide casts a ballot. If accept then refuses what it has done, it is undone.
func (s *Service) decide(
	ctx context.Context, actor policy.Actor, id string, ballot Ballot, accept func(*store.Tx) error,
) (Detail, error) {
	return s.change(ctx, actor, id, func(tx *store.Tx, actor policy.Actor, review Review) error {
		if err := s.Cast(tx, actor, review, ballot); err != nil {
			return err
		}
		if err := s.giveAllowance(tx, actor, review, ballot.Allow); err != nil {
			return err
		}
		return accept(tx)
	})
}

// Cast is Decide inside a command, for a review from Reroute. If it returns an error that
// is not a store.Refuse, the command must fail too, since an edit may be half done.
func (s *Service) Cast(tx *store.Tx, actor policy.Actor, review Review, ballot Ballot) error {
	kind, err := s.requireDecider(tx, actor, review)
	if err != nil {
		return err
	}
	if review.Kind == Question && ballot.Revision == 0 {
		ballot.Revision = review.Revision // A form never changes, so nobody can have read an older one.
	}
	if err := ballot.validate(); err != nil {
		return err
	}
	review, err = withdrawIfOutdated(tx, kind, review)
	if err != nil {
		return err
	}
	digest, err := ballot.digest(review)
	if err != nil {
		return err
	}
	if err := requireSameAnswer(tx, review, ballot); err != nil {
		return err
	}
	if ballot.repeats(review, actor.Name, digest) {
		completes, err := ballot.completesQuorum(tx, kind, review, actor.Name)
		if err != nil || !completes {
			return err
		}
	}
	if review.State != Pending {
		return store.Refuse(review.tooLate()) // Refuse commits an expiry that FindCurrent has just recorded.
	}
	if !review.declines(ballot.Choice) {
		review, err = s.tighten(tx, review)
		if err != nil {
			return err
		}
	}
	if err := checkBallot(tx, kind, actor, review, ballot); err != nil {
		return store.Refuse(err) // Refuse commits the stricter demands, so that the page can show them.
	}
	if digest != review.Digest {
		review, err = s.edit(tx, actor, review, ballot, digest)
		if err != nil || !review.IsFor(actor) {
			return err // An edit that hands the review to another team stands, but it is no vote.
		}
	}
	if err := storeAnswer(tx, review, ballot); err != nil {
		return err
	}
	return recordVote(tx, kind, actor, review, ballot)
}

// withdrawIfOutdated lets a Withdrawer act, and returns the review as it then is.
func withdrawIfOutdated(tx *store.Tx, kind Kind, review Review) (Review, error) {
	withdrawer, ok := kind.(Withdrawer)
	if !ok {
		return review, nil
	}
	if err := withdrawer.WithdrawIfOutdated(tx, review); err != nil {
		return Review{}, err
	}
	return Find(tx, tx.Stream(), review.ID)
}

// completesQuorum reports whether a repeated ballot would now decide the review. That happens when another vote had
// stopped counting and counts again. Taken for a mere repeat, it would leave the review waiting with all its votes.
func (b Ballot) completesQuorum(tx *store.Tx, kind Kind, review Review, person string) (bool, error) {
	if review.State != Pending || b.Revision != review.Revision {
		return false, nil
	}
	standing, err := review.StandingVotes(tx, kind.Permission(), tx.Now())
	return countAgreeing(standing, Vote{Choice: b.Choice, By: person, Amount: b.Amount}) >= review.Quorum, err
}

// checkBallot refuses a ballot unless it is for the current revision, and its choice is open to this person.
func checkBallot(tx *store.Tx, kind Kind, actor policy.Actor, review Review, ballot Ballot) error {
	if ballot.Revision != review.Revision {
		return review.revisionChanged()
	}
	if withholder, ok := kind.(Withholder); ok {
		if err := withholder.Withheld(tx, review, ballot.Choice); err != nil {
			return err
		}
	}
	options, err := kind.Options(tx, review, tx.Now())
	if err != nil {
		return err
	}
	option, err := ballot.Option(options)
	if err != nil {
		return err
	}
	if option.Grants && !option.OpenToAsker {
		return review.MayGrant(actor)
	}
	return nil
}

// edit replaces the arguments and runs the rules on the result.
func (s *Service) edit(tx *store.Tx, actor policy.Actor, review Review, ballot Ballot, digest string) (Review, error) {
	if !review.Editable || ballot.Choice != Approve {
		return review, problem.Field("args", "can be changed only to approve a review that is editable")
	}
	content, err := requireContent(tx, review)
	if err != nil {
		return review, err
	}
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return review, err
	}
	content.Args = ballot.Args
	ruling, err := ruleAgain(rules, review, content)
	if err != nil {
		return review, err
	}
	body, err := putContent(tx, review.ID, content)
	if err != nil {
		return review, err
	}
	edited := Edited{Demands: demandsOf(ruling, rules.Version), Version: Version{Digest: digest, Body: body}}
	review, err = record(tx, review.ID, edited)
	if err != nil {
		return review, err
	}
	review, err = reprice(tx, review, ruling.Terms, review.statedRisk())
	if err != nil {
		return review, err
	}
	routed := review.routedBy(rules.Policy, ruling.Route, tx.Now())
	routed.Moved = routed.Team != review.Team
	review, err = s.routeAgain(tx, review, routed)
	if err != nil || !review.IsFor(actor) {
		return review, err
	}
	return review, review.MayGrant(actor)
}

// recordVote records the vote. If the vote completes the quorum, it is recorded as the decision.
func recordVote(tx *store.Tx, kind Kind, actor policy.Actor, review Review, ballot Ballot) error {
	vote := Vote{
		Choice:   ballot.Choice,
		By:       actor.Name,
		At:       tx.Now(),
		Note:     ballot.Note,
		Amount:   ballot.Amount,
		Revision: ballot.Revision,
	}
	quorum, err := kind.Quorum(tx, review, vote)
	if err != nil {
		return err
	}
	earlier, err := review.StandingVotes(tx, kind.Permission(), tx.Now())
	if err != nil {
		return err
	}
	voted := Voted{Choice: vote.Choice, Note: vote.Note, Amount: vote.Amount, Revision: vote.Revision, Quorum: quorum}
	if countAgreeing(earlier, vote) < quorum {
		return tx.Append(review.ID, voted)
	}
	decided := Decided{Voted: voted}
	if review.Kind == Approval && vote.Choice == Approve {
		decided.ValidUntil = tx.Now().Add(review.ValidFor.Std())
	}
	review, err = record(tx, review.ID, decided)
	if err != nil {
		return err
	}
	return kind.Close(tx, review)
}
