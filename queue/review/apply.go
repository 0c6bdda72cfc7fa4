package review

import (
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// change is an event that alters an existing review. Its apply is pure.
type change interface {
	store.Payload
	apply(r *Review, e store.Event)
}

func (o Opened) review(e store.Event) Review {
	r := Review{Terms: o.Terms, Demands: o.Demands, Version: o.Version, ID: e.Subject, Project: e.Stream, SubmittedBy: e.Actor, CreatedAt: e.Time}
	r.enter(e)
	return r
}

func (r *Review) enter(e store.Event) {
	r.State, r.OpenedAt, r.MovedSeq = Pending, e.Time, e.Seq
	r.newRevision()
}

func (r *Review) newRevision() {
	r.Revision++
	r.Votes = nil
}

func (r *Review) close(state State, e store.Event) {
	if r.State == Pending {
		r.ClosedAt = e.Time
	}
	r.State, r.MovedSeq, r.Claim = state, e.Seq, Claim{}
}

func (c Reopened) apply(r *Review, e store.Event) {
	*r = Review{
		Terms: r.Terms, Demands: c.Demands, Version: r.Version, ID: r.ID, Project: r.Project,
		Revision: r.Revision, Asked: r.Asked, SubmittedBy: r.SubmittedBy, CreatedAt: r.CreatedAt, Price: r.Price,
	}
	r.Deadline, r.Inputs = c.Deadline, c.Inputs
	r.enter(e)
}

func (c Edited) apply(r *Review, _ store.Event) {
	if r.Asked == (Version{}) {
		r.Asked = r.Version
	}
	r.Version, r.Demands = c.Version, c.Demands
	r.newRevision()
}

func (c Revised) apply(r *Review, _ store.Event) {
	r.Title, r.Body = c.Title, c.Body
	r.newRevision()
}

// Votes lapse if the stakes have risen or the voters might not qualify. A larger quorum alone keeps them.
func (c Tightened) apply(r *Review, _ store.Event) {
	if c.Irreversibility != r.Irreversibility || !slices.Equal(c.Roles, r.Roles) {
		r.newRevision()
	}
	r.Demands = c.Demands
}

func (c Voted) vote(e store.Event) Vote {
	return Vote{Choice: c.Choice, By: policy.NameOf(e.Actor), At: e.Time, Note: c.Note, Amount: c.Amount, Revision: c.Revision}
}

func (c Voted) apply(r *Review, e store.Event) {
	r.Votes = withVote(r.Votes, c.vote(e))
	r.Quorum = max(r.Quorum, c.Quorum)
}

func (c Decided) apply(r *Review, e store.Event) {
	if !c.Automatic {
		r.Votes = withVote(r.Votes, c.vote(e))
	}
	r.Decision, r.ValidUntil = &Decision{Vote: c.vote(e), Automatic: c.Automatic}, c.ValidUntil
	r.close(stateAfter(c.Choice), e)
}

func (TimedOut) apply(r *Review, e store.Event) {
	r.close(Expired, e)
	r.ClosedAt = r.Deadline // it may be recorded much later, after an outage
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
	if r.Claim = (Claim{}); !c.Until.IsZero() {
		r.Claim = Claim{By: policy.NameOf(e.Actor), Until: c.Until}
	}
}

func (c Used) apply(r *Review, _ store.Event) { r.UsedBy = c.ActionID }

func (Lapsed) apply(r *Review, e store.Event) { r.ValidUntil = e.Time }

// withVote adds a vote in place of any earlier one by the same person.
func withVote(votes []Vote, vote Vote) []Vote {
	return append(slices.DeleteFunc(slices.Clone(votes), func(earlier Vote) bool { return earlier.By == vote.By }), vote)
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
