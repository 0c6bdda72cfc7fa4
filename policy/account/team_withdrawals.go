package account

import "github.com/sluice-console/sluice/store"

// narrowTeams leaves a member the teams that they were in both at the backup and after it, each to its earlier end.
// It reads the member again, because narrow may just have taken them out of the project.
func (w *withdrawal) narrowTeams(project, name string) error {
	member, _, err := findMember(w, project, name)
	if err != nil {
		return err
	}
	later, _, err := findMember(w.replaced, project, name)
	if err != nil {
		return err
	}
	var changes []store.Payload
	for _, held := range member.MembershipsAt(w.Now()) {
		kept, isIn := later.MembershipOf(held.Team, w.Now())
		switch {
		case !isIn:
			changes = append(changes, TeamLeft{project, name, held.Team})
		case !kept.Until.IsZero() && held.HoldsAt(kept.Until):
			changes = append(changes, TeamJoined{project, name, held.Team, kept.Until})
		}
	}
	for _, change := range changes {
		w.note("%s (project %s)", change.Describe(), project)
	}
	return appendAll(w.Tx, project, changes)
}

// endRevivedMemberships takes people out of the teams whose end dates had passed before the clock stepped back.
func endRevivedMemberships(tx *store.Tx, step store.ClockSteppedBack) error {
	members, err := store.All(tx, scanMember, selectMembers+"WHERE teams <> '[]' ORDER BY project, person")
	if err != nil {
		return err
	}
	for _, member := range members {
		for _, held := range member.MembershipsAt(tx.Now()) {
			if held.HoldsAt(step.From) {
				continue
			}
			if err := tx.Append(member.Project, TeamLeft{member.Project, member.Name, held.Team}); err != nil {
				return err
			}
		}
	}
	return nil
}
