package incident

import (
	"slices"

	"github.com/sluice-console/sluice/store"
)

// reconcileTargets reconciles the incidents that a batch has added to. It reads in full only those whose
// level has changed, so a storm of like alerts costs little.
func (s *Service) reconcileTargets(tx *store.Tx, targets []*target) error {
	targets = slices.DeleteFunc(targets, func(t *target) bool { return !t.mayChangeLevel })
	keys := make([]string, len(targets))
	for i, t := range targets {
		keys[i] = keyOf(t.id, "")
	}
	tallies, err := readTallies(tx, tx.Stream(), keys)
	if err != nil {
		return err
	}
	for i, t := range targets {
		tally := tallies[keys[i]]
		if !t.isNew && tally.Level() == t.level {
			continue
		}
		if err := s.reconcileTarget(tx, t, tally); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) reconcileTarget(tx *store.Tx, t *target, tally Tally) error {
	if t.isNew {
		i := Incident{ID: t.id, Project: tx.Stream(), Headline: Headline{Scope: t.scope}}
		return s.reconcile(tx, i, tally, t.worst.title())
	}
	i, err := Find(tx, tx.Stream(), t.id)
	if err != nil {
		return err
	}
	title := ""
	if level := tally.Level(); level.Rank() > t.level.Rank() && level == t.worst.level() {
		title = t.worst.title()
	}
	return s.reconcile(tx, i, tally, title)
}

func (s *Service) reconcileByID(tx *store.Tx, id string) error {
	i, err := ReadSummary(tx, tx.Stream(), id)
	if err != nil {
		return err
	}
	return s.reconcile(tx, i.Incident, i.Tally, "")
}

// reconcile opens, regrades, resolves or reopens an incident, as its alerts and outcomes now demand.
func (s *Service) reconcile(tx *store.Tx, i Incident, tally Tally, title string) error {
	timings, err := s.timings(tx, tx.Stream())
	if err != nil {
		return err
	}
	if tally.Level().Rank() < i.level().Rank() {
		moving, err := movingInto(tx, tx.Stream(), i.ID)
		if err != nil || len(moving) > 0 { // The alerts that have yet to arrive may be firing.
			return err
		}
	}
	now := situation{tally: tally, title: title, timings: timings, now: tx.Now()}
	if i.Unresolved() && tally.Firing() == 0 {
		now.unknown, err = hasUnknown(tx, i)
		if err != nil {
			return err
		}
	}
	return appendAsSystem(tx, i.ID, i.nextEvent(now))
}
