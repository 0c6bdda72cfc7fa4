package pressure

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/store"
)

// A team's level and pauses have event types of their own, so that a program which follows pressure.changed never
// takes one team's level for that of the reviews with no team.

// TeamChanged is Changed for a team.
type TeamChanged struct {
	Team string `json:"team"`
	Changed
}

// TeamPaused is PausedByHand for a team.
type TeamPaused struct {
	Team   string `json:"team"`
	Reason string `json:"reason,omitempty"`
}

// TeamResumed is Resumed for a team.
type TeamResumed struct {
	Team string `json:"team"`
}

// TeamGranted is version 2 of Granted: an admission whose places are for one team's reviews.
type TeamGranted struct {
	Team string `json:"team"`
	Granted
}

// LimitHeld records the limit that applies from the close of working hours until they open again.
type LimitHeld struct {
	Team     string    `json:"team,omitempty"`
	Limit    int       `json:"limit"`
	ClosedAt time.Time `json:"closed_at"`
}

func (TeamChanged) EventType() string { return "pressure.team_changed" }
func (TeamPaused) EventType() string  { return "pressure.team_paused" }
func (TeamResumed) EventType() string { return "pressure.team_resumed" }
func (LimitHeld) EventType() string   { return "pressure.limit_held" }
func (TeamGranted) EventVersion() int { return 2 }

func (e TeamChanged) Describe() string {
	return fmt.Sprintf("found upstream %s for the team %s, with %d waiting and a limit of %d",
		e.Level, e.Team, e.Pending, e.Limit)
}

func (e TeamPaused) Describe() string {
	return store.WithNote("paused upstream"+forTeam(e.Team), e.Reason)
}

func (e TeamResumed) Describe() string { return "ended the pause" + forTeam(e.Team) }
func (e TeamGranted) Describe() string { return e.Granted.Describe() + forTeam(e.Team) }

func (e LimitHeld) Describe() string {
	return fmt.Sprintf("held the limit%s at %d until working hours start again", forTeam(e.Team), e.Limit)
}

// forTeam continues a sentence. It is empty for the reviews that have no team.
func forTeam(team string) string {
	if team == "" {
		return ""
	}
	return " for the team " + team
}

// teamEvent is an event about the reviews with no team that has a counterpart for a team.
type teamEvent interface {
	store.Payload
	ofTeam(team string) store.Payload
}

func (e Changed) ofTeam(team string) store.Payload { return TeamChanged{Team: team, Changed: e} }
func (e PausedByHand) ofTeam(team string) store.Payload {
	return TeamPaused{Team: team, Reason: e.Reason}
}
func (Resumed) ofTeam(team string) store.Payload   { return TeamResumed{Team: team} }
func (e Granted) ofTeam(team string) store.Payload { return TeamGranted{Team: team, Granted: e} }

// scoped gives the event in the form that fits the service's team.
func (s *Service) scoped(event teamEvent) store.Payload {
	if s.team == "" {
		return event
	}
	return event.ofTeam(s.team)
}
