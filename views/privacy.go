package views

import (
	"strings"

	"github.com/sluice-console/sluice/policy"
)

// seenBy lists for a sentence who can see something private.
func seenBy(privacy policy.Privacy, withOperators bool) string {
	var groups []string
	for _, team := range privacy.Teams {
		groups = append(groups, "the team "+team)
	}
	for _, asker := range privacy.Askers {
		groups = append(groups, policy.NameOf(asker)+" (who asked)")
	}
	if withOperators {
		groups = append(groups, "operators (until the outcome is known)")
	}
	return strings.Join(append(groups, "admins and auditors"), ", ")
}
