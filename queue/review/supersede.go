package review

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// A proposal can go through several rounds. Each round is a review of its own, with its own key, and names the one
// before it in Supersedes. One command opens the new round and cancels the old, so at most one round of a
// proposal can lead to an action. What people said of an earlier round still counts at the gate: see refused.

// MostRoundsShown bounds how many earlier rounds one read returns.
const MostRoundsShown = 10

// RoundTerms is what a review says of rounds. It is zero unless the review can be sent back, or supersedes another.
type RoundTerms struct {
	Revisable bool `json:"revisable,omitempty"`
	// Supersedes is the ID of the round before this one, if there was one.
	Supersedes string      `json:"supersedes,omitempty"`
	Inherited  Inheritance `json:"inherited,omitzero"`
}

// RoundOpened is the second version of Opened. It is only for a review that has RoundTerms.
type RoundOpened struct {
	Opened
	RoundTerms
}

// EventVersion tells this shape from that of Opened.
func (RoundOpened) EventVersion() int { return 2 }

// event is what the log records: the first version, wherever that says enough.
func (o RoundOpened) event() store.Payload {
	if !o.Revisable && o.Supersedes == "" {
		return o.Opened
	}
	return o
}

func (o RoundOpened) review(e store.Event) Review {
	r := o.Opened.review(e)
	r.RoundTerms = o.RoundTerms
	if o.Supersedes != "" {
		r.OpenedAt = o.Inherited.Since
		r.Turn = o.Inherited.Turn
		r.Routing = o.Inherited.Routing
	}
	return r
}

func (q Request) roundTerms() RoundTerms {
	return RoundTerms{Revisable: q.Revisable, Supersedes: q.Supersedes, Inherited: q.inherited}
}

// Inheritance is what a round takes over from the one that it supersedes, so that an agent can neither lose its
// turn nor find easier judges by revising.
type Inheritance struct {
	Rounds int `json:"rounds"` // This many rounds came before.
	Quorum int `json:"quorum"`
	// Since becomes Review.OpenedAt. It leaves out the time in which the proposal was with the agent.
	Since time.Time `json:"since"`
	Turn  int64     `json:"turn"` // It becomes Review.Turn.
	// Routing is what the round starts with, so it is never public if the one before was private. The rules then
	// route it as they would after an edit: only a rule that names another team takes it from its own.
	Routing Routing `json:"routing,omitzero"`
}

// Superseded records that a later round has taken the review's place, which cancels it.
type Superseded struct {
	By string `json:"by"` // This is the later round's ID.
}

func (Superseded) EventType() string { return "review.superseded" }
func (Superseded) Describe() string  { return "replaced it with a new version" }

func (c Superseded) apply(r *Review, e store.Event) {
	r.SupersededBy = c.By
	r.Reason = "a new version replaced it"
	r.close(Cancelled, e)
}

// Round counts from 1.
func (t RoundTerms) Round() int { return t.Inherited.Rounds + 1 }

// sendsBack reports whether a choice asks for changes. Where a review is not revisable, a choice with that ID is one
// of the agent's own.
func (t RoundTerms) sendsBack(choice string) bool { return t.Revisable && choice == RequestChanges }

// declines reports whether a choice says no. One person is enough for that, under any policy.
func (t RoundTerms) declines(choice string) bool { return choice == Reject || t.sendsBack(choice) }

// SentBack reports whether a person asked for changes. It stays true once a later round has cancelled the review.
func (r Review) SentBack() bool { return r.Decision != nil && r.sendsBack(r.Decision.Choice) }

func (t RoundTerms) sendBackOptions() []Option {
	if !t.Revisable {
		return nil
	}
	return []Option{{Choice: Choice{RequestChanges, "Ask for changes"}, NeedsNote: true}}
}

// findSuperseded reads the review that a request would supersede, and refuses unless this actor may do that now.
func (s *Service) findSuperseded(tx *store.Tx, actor policy.Actor, request Request) (Review, error) {
	earlier, err := s.FindNamed(tx, actor, request.Supersedes)
	if problem.Is(err, problem.NotFound) {
		return Review{}, problem.Missing("review", request.Supersedes).At("supersedes")
	}
	if err != nil {
		return Review{}, err
	}
	if refusal := earlier.canBeSuperseded(actor, request); refusal != nil {
		return Review{}, store.Refuse(refusal) // Refuse commits an expiry that FindNamed has just recorded.
	}
	return earlier, requireSubmitter(tx, actor, earlier.Terms)
}

func (r Review) canBeSuperseded(actor policy.Actor, request Request) *problem.Error {
	conflict := func(code, format string, args ...any) *problem.Error {
		return problem.New(problem.Conflict, code, format, args...).At("supersedes").With("state", r.State)
	}
	switch {
	case !r.Kind.FromAgent() || r.SubmittedBy != actor.String():
		return problem.New(problem.Forbidden, "forbidden", "only whoever asked for a review may supersede it").
			At("supersedes")
	case r.SupersededBy != "":
		return conflict("already_superseded", "review %s has already superseded that one", r.SupersededBy).
			With("superseded_by", r.SupersededBy)
	case r.UsedBy != "":
		return conflict("approval_used", "action %s has already used that approval", r.UsedBy)
	case !r.CanStillAct() && !r.SentBack():
		const format = "that review is already %s; only one that is pending, approved but unused, or sent back " +
			"can be superseded"
		return conflict("already_decided", format, r.Ending())
	case r.Kind != request.kind():
		return problem.Field("supersedes", "names a review of kind %s, and this one is of kind %s", r.Kind, request.kind())
	case r.RequestedBy != "" && cmp.Or(request.RequestedBy, r.RequestedBy) != r.RequestedBy:
		return problem.Field("requested_by", "must stay %q, as in the review that this supersedes", r.RequestedBy)
	default:
		return nil
	}
}

// following returns the request as the round after an earlier one. Leaving a field out does not shed the team, the run
// or the person who may not approve.
func (q Request) following(earlier Review, rules policy.InForce, now time.Time) Request {
	since := now.Add(-earlier.Waited(now))
	routing := earlier.routingToInherit(rules, since.Sub(earlier.OpenedAt))
	q.Team = cmp.Or(routing.Team, q.Team)
	q.RunID = cmp.Or(q.RunID, earlier.RunID)
	q.RequestedBy = cmp.Or(q.RequestedBy, earlier.RequestedBy)
	q.inherited = Inheritance{
		Rounds:  earlier.Round(),
		Quorum:  earlier.Quorum,
		Since:   since,
		Routing: routing,
	}
	// Such a round adds no work that people have not already got, or asked for.
	q.expected = earlier.State == Pending || earlier.SentBack()
	return q
}

// routingToInherit keeps who may see the review, who decides it and how far it has escalated. away is how long it has
// been out of the queue, which does not bring the next step closer.
func (r Review) routingToInherit(rules policy.InForce, away time.Duration) Routing {
	routing := Routing{Private: r.Private, Audience: r.Audience}
	if r.Team != "" && !rules.HasTeam(r.Team) {
		return routing
	}
	routing.Team = r.Team
	routing.EscalatedTo = slices.DeleteFunc(slices.Clone(r.EscalatedTo), func(team string) bool {
		return !rules.HasTeam(team)
	})
	if !r.RoutedAt.IsZero() {
		routing.RoutedAt = r.RoutedAt.Add(away)
	}
	return routing
}

// turn breaks ties in the queue: the lower has waited longer. No two pending reviews have the same.
func (r Review) turn() int64 { return cmp.Or(r.Turn, r.MovedSeq) }

// submitRound is submitNew for a request that supersedes a review.
func (s *Service) submitRound(tx *store.Tx, actor policy.Actor, request Request, digest string) (Detail, error) {
	earlier, err := s.findSuperseded(tx, actor, request)
	if err != nil {
		return Detail{}, err
	}
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return Detail{}, err
	}
	request = request.following(earlier, rules, tx.Now())
	request.inherited.Turn, err = turnOf(tx, earlier)
	if err != nil {
		return Detail{}, err
	}
	// The earlier round is cancelled last, because a refusal of the new one may commit, and must leave it as it was.
	detail, err := s.submitNew(tx, actor, request, digest)
	if err != nil {
		return Detail{}, err
	}
	return detail, tx.Append(earlier.ID, Superseded{By: detail.ID})
}

// turnOf is the turn that a review had while it was pending. A closed review's record no longer says.
func turnOf(r store.Reader, review Review) (int64, error) {
	if review.State == Pending || review.Turn != 0 {
		return review.turn(), nil
	}
	const query = "SELECT max(seq) FROM events WHERE stream = ? AND subject = ? AND type IN (?, ?)"
	return store.Value[int64](r, query, review.Project, review.ID, Opened{}.EventType(), Reopened{}.EventType())
}

// narrow holds a ruling to what the review's own terms allow. No rule answers a question or approves a later round.
func (t RoundTerms) narrow(kind KindName, ruling policy.Ruling) policy.Ruling {
	if t.Supersedes != "" {
		ruling.AutoApprove = false
		ruling.Quorum = max(1, ruling.Quorum, t.Inherited.Quorum)
	}
	if kind == Question {
		return forQuestion(ruling)
	}
	return ruling
}

// EarlierRounds reads the rounds before a review, latest first, as far as MostRoundsShown.
func (s *Service) EarlierRounds(ctx context.Context, actor policy.Actor, review Review) ([]Detail, error) {
	var rounds []Detail
	for id := review.Supersedes; id != "" && len(rounds) < MostRoundsShown; {
		round, err := s.Get(ctx, actor, id, 0)
		if problem.Is(err, problem.NotFound) {
			break // This actor may not see it.
		}
		if err != nil {
			return nil, err
		}
		rounds = append(rounds, round)
		id = round.Supersedes
	}
	return rounds, nil
}
