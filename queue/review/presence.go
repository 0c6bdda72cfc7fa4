package review

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// Presence compares the people that a team's review needs with those that it can count on.
type Presence struct {
	Needed int `json:"needed"`
	// Present counts the people who could approve it and are not away, and those whose votes for it already stand.
	Present int `json:"present"`
}

// TooFew reports whether the people present cannot finish the review.
func (p Presence) TooFew() bool { return p.Present < p.Needed }

// presenceAmong is zero for a review that has no team or is not pending.
func (r Review) presenceAmong(members []account.Member, permission policy.Permission, now time.Time) Presence {
	if r.Team == "" || r.State != Pending {
		return Presence{}
	}
	presence := Presence{Needed: r.Quorum}
	for _, member := range members {
		if member.Disabled || !r.includes(member, now) {
			continue
		}
		hasVoted := slices.ContainsFunc(r.Votes, func(vote Vote) bool { return vote.By == member.Name })
		if (hasVoted || !member.IsAway(now)) && r.couldGrant(member.ActorAt(now), permission) == nil {
			presence.Present++
		}
	}
	return presence
}

// Stranded records that the people present cannot finish a team's review, and that no step is left to take.
type Stranded struct {
	Team string `json:"team"`
	Presence
}

// Unstranded records that a stranded review has closed, has gone to another team, or has enough people again.
type Unstranded struct {
	Team string `json:"team"`
}

func (Stranded) EventType() string   { return "review.stranded" }
func (Unstranded) EventType() string { return "review.unstranded" }

func (e Stranded) Describe() string {
	const format = "found that the team %s cannot finish the review, which needs %s and has %d present"
	return fmt.Sprintf(format, e.Team, words.Count(e.Needed, "approver"), e.Present)
}

func (e Unstranded) Describe() string {
	return "found that the review no longer waits for more people in the team " + e.Team
}

func (e Stranded) apply(r *Review, _ store.Event) { r.StrandedIn = e.Team }
func (Unstranded) apply(r *Review, _ store.Event) { r.StrandedIn = "" }

// presenceEvent is the next thing to record about who is present for a review. It is nil if there is nothing.
func (s *Service) presenceEvent(r Review, members []account.Member, now time.Time) store.Payload {
	kind, known := s.kinds[r.Kind]
	if !known {
		return nil
	}
	presence := r.presenceAmong(members, kind.Permission(), now)
	switch {
	case r.StrandedIn != "" && (r.StrandedIn != r.Team || !presence.TooFew()):
		return Unstranded{Team: r.StrandedIn}
	case !presence.TooFew():
		return nil
	case len(r.Steps) > 0:
		return Escalated{Team: r.Steps[0].Team, Cause: TooFew}
	case r.StrandedIn == "":
		return Stranded{Team: r.Team, Presence: presence}
	default:
		return nil
	}
}

// checkPresence escalates a review until enough people can decide it, and records whether it is stranded.
func (s *Service) checkPresence(tx *store.Tx, review Review) (Review, error) {
	if review.StrandedIn == "" && (review.Team == "" || review.State != Pending) {
		return review, nil
	}
	members, err := account.MembersOf(tx, tx.Stream())
	if err != nil {
		return Review{}, err
	}
	for {
		event := s.presenceEvent(review, members, tx.Now())
		if event == nil {
			return review, nil
		}
		review, err = observe(tx, review.ID, event)
		if err != nil {
			return Review{}, err
		}
	}
}

// recheckPresenceAfter registers a check of who is present after an event that can change the answer.
func recheckPresenceAfter[T store.Payload](s *Service) {
	store.React(s.guard.Store().Schema(), func(tx *store.Tx, e store.Event, _ T) error {
		review, err := Find(tx, tx.Stream(), e.Subject)
		if err != nil {
			return err
		}
		_, err = s.checkPresence(tx, review)
		return err
	})
}
