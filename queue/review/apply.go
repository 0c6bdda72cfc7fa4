package review

import (
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// change is an event that alters an existing review. A replay calls apply too, so it must depend on nothing but its
// arguments. It must also replace a slice or a map and never write into one, since the earlier Review shares them.
type change interface {
	store.Payload
	apply(r *Review, e store.Event)
}

// review makes the first revision of a review.
func (o Opened) review(e store.Event) Review {
	r := Review{
		Terms:       o.Terms,
		Demands:     o.Demands,
		Version:     o.Version,
		ID:          e.Subject,
		Project:     e.Stream,
		SubmittedBy: e.Actor,
		CreatedAt:   e.Time,
	}
	r.enterQueue(e)
	return r
}

func (r *Review) enterQueue(e store.Event) {
	r.State = Pending
	r.OpenedAt = e.Time
	r.MovedSeq = e.Seq
	r.newRevision()
}

// newRevision drops the votes, which were cast on something else.
func (r *Review) newRevision() {
	r.Revision++
	r.Votes = nil
}

// close moves the review to a closed state. An approval that is later cancelled or goes stale keeps its ClosedAt.
func (r *Review) close(state State, e store.Event) {
	if r.State == Pending {
		r.ClosedAt = e.Time
	}
	r.State = state
	r.MovedSeq = e.Seq
	r.Claim = Claim{}
}

// A reopened review keeps only the fields that are listed here.
func (c Reopened) apply(r *Review, e store.Event) {
	*r = Review{
		Terms:        r.Terms,
		RoundTerms:   r.RoundTerms,
		Demands:      c.Demands,
		Version:      r.Version,
		ID:           r.ID,
		Project:      r.Project,
		Revision:     r.Revision,
		Asked:        r.Asked,
		SubmittedBy:  r.SubmittedBy,
		CreatedAt:    r.CreatedAt,
		Price:        r.Price,
		Routing:      r.afterReopening(c.Deadline),
		SharedWith:   r.SharedWith,
		Owner:        r.Owner,
		OutsideScope: r.OutsideScope,
	}
	r.Deadline = c.Deadline
	r.Inputs = c.Inputs
	r.enterQueue(e)
}

func (c Edited) apply(r *Review, _ store.Event) {
	if r.Asked == (Version{}) {
		r.Asked = r.Version
	}
	r.Version = c.Version
	r.Demands = c.Demands
	r.newRevision()
}

func (c Revised) apply(r *Review, _ store.Event) {
	r.Title = c.Title
	r.Body = c.Body
	r.newRevision()
}

// Votes lapse if the stakes have risen or the voters might not qualify. A larger quorum alone keeps them.
func (c Tightened) apply(r *Review, _ store.Event) {
	if c.Irreversibility != r.Irreversibility || !slices.Equal(c.Roles, r.Roles) {
		r.newRevision()
	}
	r.Demands = c.Demands
}

func (c Voted) vote(e store.Event, team string) Vote {
	return Vote{
		Choice:   c.Choice,
		By:       policy.NameOf(e.Actor),
		At:       e.Time,
		Note:     c.Note,
		Amount:   c.Amount,
		Revision: c.Revision,
		Team:     team,
	}
}

func (c Voted) apply(r *Review, e store.Event) {
	r.Votes = withVote(r.Votes, c.vote(e, r.Team))
	r.Quorum = max(r.Quorum, c.Quorum)
}

func (c Decided) apply(r *Review, e store.Event) {
	if !c.Automatic {
		r.Votes = withVote(r.Votes, c.vote(e, r.Team))
	}
	r.Decision = &Decision{Vote: c.vote(e, r.Team), Automatic: c.Automatic}
	r.ValidUntil = c.ValidUntil
	r.close(stateAfter(c.Choice), e)
}

func (TimedOut) apply(r *Review, e store.Event) {
	if r.Expires {
		r.Deadline = r.RuleDeadline
	}
	r.close(Expired, e)
	r.ClosedAt = r.Deadline // The event may come much later, after an outage.
}

func (WentOverdue) apply(r *Review, _ store.Event) { r.Overdue = true }

func (c Withdrawn) apply(r *Review, e store.Event) {
	r.Reason = c.Reason
	r.close(Cancelled, e)
}

func (c WentStale) apply(r *Review, e store.Event) {
	r.Reason = c.reason()
	r.close(Stale, e)
}

func (c Claimed) apply(r *Review, e store.Event) {
	if c.Until.IsZero() {
		r.Claim = Claim{}
		return
	}
	r.Claim = Claim{By: policy.NameOf(e.Actor), Until: c.Until}
}

func (c Used) apply(r *Review, _ store.Event) { r.UsedBy = c.ActionID }

func (Lapsed) apply(r *Review, e store.Event) {
	r.ValidUntil = e.Time
	r.Allowance.Lapsed = r.UnderAllowance()
}

// withVote returns a copy of votes with one more, which replaces any earlier vote by the same person.
func withVote(votes []Vote, vote Vote) []Vote {
	others := slices.DeleteFunc(slices.Clone(votes), func(earlier Vote) bool { return earlier.By == vote.By })
	return append(others, vote)
}

func stateAfter(choice string) State {
	switch choice {
	case Approve:
		return Approved
	case Reject:
		return Rejected
	default:
		return Answered
	}
}
