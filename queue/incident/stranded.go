package incident

import (
	"slices"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

const reviewStranded = "ReviewStranded"

// StaffTeam is the move for a team that has too few people present to finish a review.
const StaffTeam Move = "staff_team"

func (s *Service) registerStranding(schema *store.Schema) {
	store.React(schema, func(tx *store.Tx, e store.Event, c review.Stranded) error {
		return s.raiseAlert(tx, strandedAlert(c.Team, e.Subject), observationOf(e, c))
	})
	store.React(schema, func(tx *store.Tx, e store.Event, c review.Unstranded) error {
		return s.recordAlerts(tx, []arrival{strandedAlert(c.Team, e.Subject).ended()})
	})
}

// strandedAlert gathers a team's reviews in one incident, since one change of its members helps them all.
// It says nothing of what the review is about, which may be private.
func strandedAlert(team, reviewID string) arrival {
	summary := "The team " + team + " has too few people present to finish a review"
	labels := map[string]string{"team": team, "review": reviewID}
	notice := ownNotice(reviewStranded, summary, Critical, trace.Origin{}, labels)
	notice.Group = "team " + team
	return newArrival(notice, true)
}

// staffingSteps offers an admin the page on which to add people to a team.
func staffingSteps(kinds []Kind) []NextAction {
	i := slices.IndexFunc(kinds, func(k Kind) bool { return k.isOwnAndFiring() && k.Example.Name == reviewStranded })
	if i < 0 {
		return nil
	}
	label := "Add people to the team " + kinds[i].Example.Labels["team"]
	return []NextAction{{StaffTeam, label, "/teams", policy.Administer}}
}
