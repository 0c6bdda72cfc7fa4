package incident

import (
	"cmp"
	"slices"

	"github.com/sluice-console/sluice/store"
)

// reconcileTargets reconciles the incidents that a batch has added to. It reads in full only those whose
// level or title may have changed, so a storm of like alerts costs little.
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
		if !t.isNew && tally.Level() == t.level && len(t.recovered) == 0 && t.outage == nil {
			continue
		}
		if err := s.reconcileTarget(tx, t, tally); err != nil {
			return err
		}
	}
	return nil
}

// cause is what a batch has done to an incident, beyond its counts.
type cause struct {
	title     string   // of the alert that has made the incident worse, or begun an outage in it
	recovered []string // the titles of the alerts that were resolved
	outage    bool     // An episode has begun while the incident was dormant.
	refired   bool     // That outage is only of alerts that had resolved.
}

func (s *Service) reconcileTarget(tx *store.Tx, t *target, tally Tally) error {
	c := cause{recovered: t.recovered}
	if t.isNew {
		c.title = t.worst.title()
		return s.reconcile(tx, Incident{ID: t.id, Project: tx.Stream(), Headline: Headline{Scope: t.scope}}, tally, c)
	}
	i, err := Find(tx, tx.Stream(), t.id)
	if err != nil {
		return err
	}
	switch level := tally.Level(); {
	case t.outage != nil && tally.isHeard():
		c.outage = true
		c.refired = !t.outageIsNew
		c.title = t.outage.title()
	case level.Rank() > t.level.Rank() && level == t.worst.level():
		c.title = t.worst.title()
	}
	return s.reconcile(tx, i, tally, c)
}

func (s *Service) reconcileByID(tx *store.Tx, id string) error {
	i, err := ReadSummary(tx, tx.Stream(), id)
	if err != nil {
		return err
	}
	return s.reconcile(tx, i.Incident, i.Tally, cause{})
}

// reconcile opens, regrades, renames, resolves or reopens an incident, as its alerts and outcomes now demand.
func (s *Service) reconcile(tx *store.Tx, i Incident, tally Tally, c cause) error {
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
	now := situation{tally: tally, title: c.title, timings: timings, now: tx.Now()}
	switch {
	case c.outage:
		relapsed, call := i.relapse(now)
		relapsed.Refired = c.refired
		if err := appendAsSystem(tx, i.ID, relapsed); err != nil {
			return err
		}
		return appendAsSystem(tx, i.ID, call)
	case tally.Firing() > 0:
		now.title, now.titleIsSilent, err = titleOfWhatFires(tx, i, tally, c)
	case i.Unresolved():
		now.unknown, err = hasUnknown(tx, i)
		if err != nil {
			return err
		}
		now.worst, err = headlineOfEpisode(tx, i)
	}
	if err != nil {
		return err
	}
	return appendAsSystem(tx, i.ID, i.nextEvent(now))
}

// titleOfWhatFires gives an incident the title of one of its worst unresolved alerts. It keeps the title that the
// incident has, or that the batch offers, unless that is of no such alert. It reads only a few of them, so among many
// it keeps the title until a resolve names it or the level changes. It reports whether it chose a silent alert.
func titleOfWhatFires(r store.Reader, i Incident, tally Tally, c cause) (title string, silent bool, err error) {
	const mostRead = 16
	if i.State == "" && len(c.recovered) == 0 {
		return c.title, false, nil
	}
	prefix := keyOf(i.ID, "")
	const condition = isUnresolved + " AND generation = ? AND severity = ? AND " + keyInRange + " ORDER BY key"
	keys, more, err := readFirstAlerts(r, mostRead, condition,
		i.Project, tally.generation, tally.Level(), prefix, store.PrefixEnd(prefix))
	if err != nil {
		return "", false, err
	}
	title = cmp.Or(c.title, i.Title)
	isOfLevel := c.title != "" || tally.Level() == i.level()
	if len(keys) == 0 || (more && isOfLevel && !slices.Contains(c.recovered, title)) {
		return title, false, nil
	}
	alerts := map[string]Alert{}
	if err := eachIn(r, into(alerts, scanAlert), selectAlerts+"key IN", i.Project, keys); err != nil {
		return "", false, err
	}
	if slices.ContainsFunc(keys, func(key string) bool { return alerts[key].title() == title }) {
		return title, false, nil
	}
	heard := slices.IndexFunc(keys, func(key string) bool { return alerts[key].Status == Firing })
	return alerts[keys[max(heard, 0)]].title(), heard < 0, nil
}
