package incident

import (
	"slices"

	"github.com/sluice-console/sluice/store"
)

// settleTargets reads in full only the incidents whose level a batch has moved, which in a storm is none.
func (s *Service) settleTargets(tx *store.Tx, targets []*target) error {
	targets = slices.DeleteFunc(targets, func(t *target) bool { return !t.stirred })
	keys := make([]string, len(targets))
	for i, t := range targets {
		keys[i] = keyOf(t.id, "")
	}
	tallies, err := readTallies(tx, tx.Stream(), keys)
	for i, t := range targets {
		if tally := tallies[keys[i]]; err == nil && (t.isNew || tally.Level() != t.level) {
			err = s.settleTarget(tx, t, tally)
		}
	}
	return err
}

func (s *Service) settleTarget(tx *store.Tx, t *target, tally Tally) error {
	if t.isNew {
		return s.settle(tx, Incident{ID: t.id, Project: tx.Stream(), Headline: Headline{Scope: t.scope}}, tally, t.lead.title())
	}
	i, err := Find(tx, tx.Stream(), t.id)
	if err != nil {
		return err
	}
	title := ""
	if level := tally.Level(); level.Rank() > t.level.Rank() && level == t.lead.level() {
		title = t.lead.title()
	}
	return s.settle(tx, i, tally, title)
}

func (s *Service) settleByID(tx *store.Tx, id string) error {
	i, err := ReadSummary(tx, tx.Stream(), id)
	if err != nil {
		return err
	}
	return s.settle(tx, i.Incident, i.Tally, "")
}

// settle opens, regrades, resolves or reopens an incident, as its alerts and outcomes now demand.
func (s *Service) settle(tx *store.Tx, i Incident, tally Tally, title string) error {
	timings, err := s.timings(tx, tx.Stream())
	if err != nil {
		return err
	}
	now := situation{tally: tally, title: title, timings: timings, now: tx.Now()}
	if i.Unresolved() && tally.Firing() == 0 {
		if now.unknown, err = hasUnknown(tx, i); err != nil {
			return err
		}
	}
	return observe(tx, i.ID, i.follow(now))
}
