package policy

import (
	"slices"

	"github.com/sluice-console/sluice/store"
)

// BeforeDroppingTeams registers a check that Apply runs when a policy lacks teams that the one in force has.
// An error refuses the policy. Call it at start-up.
func (p *Policies) BeforeDroppingTeams(check func(tx *store.Tx, dropped []string) error) {
	p.dropChecks = append(p.dropChecks, check)
}

// checkDroppedTeams runs those checks for a change from the source of one policy to another policy.
func (p *Policies) checkDroppedTeams(tx *store.Tx, source string, next *Policy) error {
	current, err := p.Current(tx, tx.Stream())
	if err != nil {
		if _, damage := Parse([]byte(source)); damage != nil {
			return nil //nolint:nilerr // A stored policy that can no longer be read must still be replaceable.
		}
		return err
	}
	dropped := slices.DeleteFunc(current.TeamNames(), next.HasTeam)
	if len(dropped) == 0 {
		return nil
	}
	for _, check := range p.dropChecks {
		if err := check(tx, dropped); err != nil {
			return err
		}
	}
	return nil
}
