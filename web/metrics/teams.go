package metrics

import (
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
)

// addTeam adds one team's series. They have names of their own, so that a query on the series of the reviews with
// no team still gives a single result.
func (s *state) addTeam(status pressure.Status, backlog review.Backlog) {
	gauge := func(name, help string, value float64) { s.gauge(name, help, value, "team", status.Team) }
	for _, level := range []pressure.Level{pressure.Open, pressure.Slowed, pressure.Paused} {
		s.gauge("sluice_team_pressure_level", "1 for the level of backpressure that holds for a team.",
			oneIf(level == status.Level), "team", "level", status.Team, string(level))
	}
	gauge("sluice_team_pressure_room", "How much more work would be admitted for a team now.", float64(status.Room))
	gauge("sluice_team_review_wait_seconds", "The median wait of a team's approvals, in working hours.",
		status.MedianWaitSeconds)
	gauge("sluice_team_review_slo_seconds", "The policy's target for that wait.", status.SLOSeconds)
	gauge("sluice_team_reviews_pending", "Reviews in a team's queue, including those escalated to it.",
		float64(backlog.Count([]string{status.Team})))
	gauge("sluice_team_open", "1 within a team's working hours.", oneIf(status.OpensAt.IsZero()))
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
