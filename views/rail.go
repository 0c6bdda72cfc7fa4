package views

import (
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
)

// section is a place in the rail.
type section struct {
	label, path string
	count       string // its name in queue.Counts' JSON
	tone        Tone
}

var (
	queueSection       = section{"Queue", "/", "queue", Neutral}
	incidentsSection   = section{"Incidents", "/incidents", "incidents", Red}
	outcomesSection    = section{"Unknown outcomes", "/outcomes", "outcomes", Amber}
	budgetsSection     = section{"Budgets", "/budgets", "budgets", Amber}
	experimentsSection = section{"Experiments", "/experiments", "experiments", Neutral}
	runsSection        = section{label: "Runs", path: "/runs"}
	loadSection        = section{label: "Load", path: "/load"}
	teamsSection       = section{label: "Teams", path: TeamsPath}
	auditSection       = section{label: "Audit", path: "/audit"}
	settingsSection    = section{label: "Settings", path: "/settings"}

	sections = []section{
		queueSection,
		incidentsSection,
		outcomesSection,
		runsSection,
		budgetsSection,
		experimentsSection,
		loadSection,
		teamsSection,
		auditSection,
		settingsSection,
	}
)

// workOf lists the sections that each role acts on, the main one first. Every role that decides something has the
// queue, since its reviews wait there. An admin starts there too, because a small project has nobody else to decide.
var workOf = map[policy.Role][]section{
	policy.Approver:           {queueSection},
	policy.Operator:           {incidentsSection, outcomesSection, queueSection},
	policy.BudgetOwner:        {budgetsSection, queueSection},
	policy.ExperimentReviewer: {experimentsSection, queueSection},
	policy.Auditor:            {auditSection},
	policy.Admin:              {queueSection, settingsSection, teamsSection},
}

// ownSections lists what the actor's roles act on. The order does not depend on the counts, so a link never moves
// under somebody's finger.
func ownSections(actor policy.Actor) (own []section) {
	for _, role := range policy.PersonRoles {
		if !slices.Contains(actor.Roles, role) {
			continue
		}
		for _, s := range workOf[role] {
			if !slices.Contains(own, s) {
				own = append(own, s)
			}
		}
	}
	return own
}

// HomePath is the page on which a person starts: the first one in their rail.
func HomePath(actor policy.Actor) string {
	if own := ownSections(actor); len(own) > 0 {
		return own[0].path
	}
	return queueSection.path
}

// railSections splits the rail into the person's own work and the rest. Teams is listed only in a project that has
// some, or while it is open.
func (f Frame) railSections(current section) (own, rest []section) {
	own = ownSections(f.Actor)
	rest = slices.DeleteFunc(slices.Clone(sections), func(s section) bool { return slices.Contains(own, s) })
	unlisted := func(s section) bool { return s == teamsSection && s != current && len(f.Policy.Teams) == 0 }
	return slices.DeleteFunc(own, unlisted), slices.DeleteFunc(rest, unlisted)
}

func (s section) waiting(c queue.Counts) string {
	counts := map[string]int{
		"queue":       c.Queue,
		"incidents":   c.Incidents,
		"outcomes":    c.Outcomes,
		"budgets":     c.Budgets,
		"experiments": c.Experiments,
	}
	return unlessZero(counts[s.count])
}
