package review

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
)

// Ballot is a person's answer to the revision that they read.
type Ballot struct {
	Choice   string          `json:"choice" doc:"approve, reject, or another of the review's choices."`
	Revision int             `json:"revision" doc:"The revision that you read."`
	Note     string          `json:"note,omitempty" doc:"Required to reject."`
	Args     json.RawMessage `json:"args,omitempty" doc:"Changed arguments, to approve an editable review with."`
	Amount   *money.Amount   `json:"amount,omitempty" doc:"For a choice that takes one, such as add_budget."`
}

func (b Ballot) validate() error {
	if b.Revision < 1 {
		return problem.Field("revision", "is required: send the revision of the review that you read")
	}
	if b.Amount != nil && *b.Amount < 0 {
		return problem.Field("amount", "cannot be negative")
	}
	return cmp.Or(check.Key("choice", b.Choice), check.Text("note", b.Note, check.MaxNote))
}

// Option finds the ballot's choice among those that are open, and checks that it has what that needs.
func (b Ballot) Option(options []Option) (Option, error) {
	i := slices.IndexFunc(options, func(o Option) bool { return o.ID == b.Choice })
	if i < 0 {
		open := make([]string, len(options))
		for i, option := range options {
			open[i] = option.ID
		}
		return Option{}, check.OneOf("choice", b.Choice, open...)
	}
	switch option := options[i]; {
	case option.NeedsNote && strings.TrimSpace(b.Note) == "":
		return option, problem.Field("note", "is required for “%s”: say why", option.Label)
	case option.NeedsAmount && (b.Amount == nil || *b.Amount == 0):
		return option, problem.Field("amount", "above zero is required for “%s”", option.Label)
	case b.Amount != nil && !option.NeedsAmount && !option.TakesAmount:
		return option, problem.Field("amount", "does not apply to “%s”", option.Label)
	default:
		return option, nil
	}
}

// digest is that of the action as the ballot would have it.
func (b Ballot) digest(review Review) (string, error) {
	if exactjson.IsAbsent(b.Args) {
		return review.Digest, nil
	}
	return Action{Name: review.Action, Args: b.Args}.Digest()
}

// repeats reports whether the person has already cast this very ballot, as after a lost reply.
func (b Ballot) repeats(review Review, person, digest string) bool {
	stands := review.State == Pending || (review.Decision != nil && review.State == stateAfter(review.Decision.Choice))
	return stands && digest == review.Digest && slices.ContainsFunc(review.Votes, func(v Vote) bool {
		sameRead := b.Revision == review.Revision || (b.Revision == v.Revision && !exactjson.IsAbsent(b.Args))
		return v.By == person && sameRead && v.agrees(Vote{Choice: b.Choice, Amount: b.Amount})
	}) && (review.State == Pending || review.Decision.Choice == b.Choice)
}

func (v Vote) agrees(other Vote) bool {
	sameAmount := v.Amount == other.Amount || (v.Amount != nil && other.Amount != nil && *v.Amount == *other.Amount)
	return v.Choice == other.Choice && sameAmount
}

// support counts the people who agree with vote, its own author included.
func support(votes []Vote, vote Vote) int {
	return len(slices.DeleteFunc(withVote(votes, vote), func(v Vote) bool { return !v.agrees(vote) }))
}

// MayGrant says why a person who can decide this kind of review cannot let this one go ahead, or nil.
func (r Review) MayGrant(actor policy.Actor) error {
	if r.SubmittedBy == actor.String() || strings.EqualFold(strings.TrimSpace(r.RequestedBy), actor.Name) {
		return problem.New(problem.Forbidden, "self_approval", "%s asked for this, so someone else must approve it", actor.Name)
	}
	for _, role := range r.Roles {
		if !actor.Holds(role) {
			return problem.New(problem.Forbidden, "forbidden", "a rule asks for the %s role to approve this, and %s does not have it", role, actor.Name)
		}
	}
	return nil
}

// Ending says how a review that is no longer pending ended: "approved by omar".
func (r Review) Ending() string {
	switch {
	case r.State == Expired:
		return "expired with no decision"
	case r.State == Cancelled || r.State == Stale:
		return strings.TrimSuffix(string(r.State)+": "+r.Reason, ": ")
	case r.Decision.Automatic:
		return fmt.Sprintf("%s automatically: %s", r.State, r.Decision.Note)
	case r.State == Answered:
		return fmt.Sprintf("answered “%s” by %s", r.Decision.Choice, r.Decision.By)
	default:
		return fmt.Sprintf("%s by %s", r.State, r.Decision.By)
	}
}

// tooLate tells the loser of a race what won.
func (r Review) tooLate() error {
	refusal := problem.New(problem.Conflict, "already_decided", "this review is already %s", r.Ending())
	if r.State == Expired {
		refusal = problem.New(problem.Conflict, "expired", "this review expired at %s, before it was decided", r.Deadline.Format(time.RFC3339))
	}
	if r.Decision != nil {
		refusal = refusal.With("decision", r.Decision)
	}
	return refusal.With("state", r.State)
}

func (r Review) revisionChanged() error {
	return problem.New(problem.Conflict, "revision_changed", "the review has changed since you read it; read revision %d, then decide again", r.Revision).With("revision", r.Revision)
}
