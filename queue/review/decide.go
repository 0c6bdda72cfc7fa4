package review

import (
	"context"
	"slices"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// Decide casts a person's vote. The review stays pending while a quorum lacks votes.
func (s *Service) Decide(ctx context.Context, actor policy.Actor, id string, ballot Ballot) (Detail, error) {
	return s.change(ctx, actor, id, func(tx *store.Tx, actor policy.Actor, review Review) error {
		return s.Cast(tx, actor, review, ballot)
	})
}

// Cast is Decide inside a command, for a review from FindCurrent. If it returns an error that
// is not a store.Refuse, the command must fail too, since an edit may be half done.
func (s *Service) Cast(tx *store.Tx, actor policy.Actor, review Review, ballot Ballot) error {
	kind, err := s.requireDecider(tx, actor, review)
	if err != nil {
		return err
	}
	if err := ballot.validate(); err != nil {
		return err
	}
	digest, err := ballot.digest(review)
	if err != nil || ballot.repeats(review, actor.Name, digest) {
		return err
	}
	if review.State != Pending {
		return store.Refuse(review.tooLate()) // which keeps an expiry that FindCurrent recorded
	}
	if ballot.Choice != Reject {
		if review, err = s.tighten(tx, review); err != nil {
			return err
		}
	}
	if err := admissible(tx, kind, actor, review, ballot); err != nil {
		return store.Refuse(err) // which keeps the tightening, so that the page can show it
	}
	if digest != review.Digest {
		if review, err = s.edit(tx, actor, review, ballot, digest); err != nil {
			return err
		}
	}
	return tally(tx, kind, actor, review, ballot)
}

func (s *Service) requireDecider(tx *store.Tx, actor policy.Actor, review Review) (Kind, error) {
	kind, err := s.kindOf(review)
	if err != nil {
		return nil, err
	}
	if err := policy.Require(tx, actor, kind.Permission(), review.Origin); err != nil {
		return nil, err
	}
	if !actor.IsPerson() {
		return nil, problem.New(problem.Forbidden, "forbidden", "only a person decides")
	}
	return kind, nil
}

func admissible(tx *store.Tx, kind Kind, actor policy.Actor, review Review, ballot Ballot) error {
	if ballot.Revision != review.Revision {
		return review.revisionChanged()
	}
	if kind, ok := kind.(Withholder); ok {
		if err := kind.Withheld(tx, review, ballot.Choice); err != nil {
			return err
		}
	}
	options, err := kind.Options(tx, review, tx.Now())
	if err != nil {
		return err
	}
	option, err := ballot.Option(options)
	if err != nil || !option.Grants {
		return err
	}
	return review.MayGrant(actor)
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
	return review, review.MayGrant(actor)
}

// tally records the vote, as the decision if it completes the quorum.
func tally(tx *store.Tx, kind Kind, actor policy.Actor, review Review, ballot Ballot) error {
	vote := Vote{Choice: ballot.Choice, By: actor.Name, At: tx.Now(), Note: ballot.Note, Amount: ballot.Amount, Revision: ballot.Revision}
	quorum, err := kind.Quorum(tx, review, vote)
	if err != nil {
		return err
	}
	voted := Voted{Choice: vote.Choice, Note: vote.Note, Amount: vote.Amount, Revision: vote.Revision, Quorum: quorum}
	standing, err := review.StandingVotes(tx, kind.Permission())
	if err != nil {
		return err
	}
	if support(standing, vote) < quorum {
		return tx.Append(review.ID, voted)
	}
	decided := Decided{Voted: voted}
	if review.Kind == Approval && vote.Choice == Approve {
		decided.ValidUntil = tx.Now().Add(review.ValidFor.Std())
	}
	if review, err = record(tx, review.ID, decided); err != nil {
		return err
	}
	return kind.Close(tx, review)
}

// StandingVotes leaves out the votes of people who could not cast them now: those who have left, are disabled,
// or have lost the permission to decide this kind of review or a role that its rules ask for.
func (r Review) StandingVotes(reader store.Reader, permission policy.Permission) ([]Vote, error) {
	if len(r.Votes) == 0 {
		return nil, nil
	}
	qualified, err := Qualified(reader, r.Project, permission, r.Roles)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(r.Votes), func(v Vote) bool { return !qualified[v.By] }), nil
}

// Qualified is the set of the names of the people who now have a permission and all of some roles.
func Qualified(r store.Reader, project string, permission policy.Permission, roles []policy.Role) (map[string]bool, error) {
	members, err := account.MembersOf(r, project)
	if err != nil {
		return nil, err
	}
	qualified := map[string]bool{}
	for _, member := range members {
		actor := member.Actor()
		lacksRole := slices.ContainsFunc(roles, func(role policy.Role) bool { return !actor.Holds(role) })
		qualified[member.Name] = !member.Disabled && actor.Can(permission) && !lacksRole
	}
	return qualified, nil
}
