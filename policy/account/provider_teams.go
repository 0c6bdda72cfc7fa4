package account

import (
	"maps"
	"slices"

	"github.com/sluice-console/sluice/store"
)

// syncTeams brings a person's teams in line with the identity's. A team alone lets nobody into a project,
// so it passes over those where the person has no role.
func (i Identity) syncTeams(tx *store.Tx, name string) error {
	memberships, err := membershipsOf(tx, name)
	if err != nil {
		return err
	}
	for _, member := range memberships {
		decided := i.Teams[member.Project]
		// The provider gives no end dates. So a membership that has one is an admin's, such as cover for a holiday,
		// and it runs out by itself.
		teams := slices.DeleteFunc(member.MembershipsAt(tx.Now()), func(held Membership) bool {
			inGroup, isDecided := decided[held.Team]
			return inGroup || (isDecided && held.Until.IsZero())
		})
		for _, team := range slices.Sorted(maps.Keys(decided)) {
			if decided[team] {
				teams = append(teams, Membership{Team: team})
			}
		}
		if err := setTeams(tx, member, teams); err != nil {
			return err
		}
	}
	return nil
}
