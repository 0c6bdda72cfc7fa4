package incident

import (
	"slices"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/store"
)

// target is an incident that a batch adds to.
type target struct {
	incidentRef
	scope Scope
	isNew bool
	worst *Heard // the worst of the batch's notices for it
	// mayChangeLevel is false if the batch only adds firing alerts of the level that the incident already has.
	mayChangeLevel bool
}

// batch is the notices of one command, sorted into repeats and news.
type batch struct {
	repeats Repeated
	news    Received
	targets []*target // the incidents that there is news of
	size    int       // how many notices it holds
}

// recordAlerts records a few notices with their links, inside another command.
func (s *Service) recordAlerts(tx *store.Tx, arrivals []arrival) error {
	if err := s.learn(tx, linksOf(arrivals)); err != nil {
		return err
	}
	for len(arrivals) > 0 {
		taken, err := s.recordPiece(tx, arrivals)
		if err != nil {
			return err
		}
		arrivals = arrivals[taken:]
	}
	return nil
}

// recordPiece records the first of the notices, whose links are known, and reconciles their incidents with them.
// It returns their number.
func (s *Service) recordPiece(tx *store.Tx, arrivals []arrival) (taken int, err error) {
	if err := findRoots(tx, arrivals); err != nil {
		return 0, err
	}
	b, err := planBatch(tx, arrivals)
	if err != nil {
		return 0, err
	}
	if b.size > len(b.news.Alerts) {
		if err := tx.Append(batchSubject, b.repeats); err != nil {
			return 0, err
		}
	}
	if len(b.news.Alerts) > 0 {
		if err := tx.Append(batchSubject, b.news); err != nil {
			return 0, err
		}
	}
	return b.size, s.reconcileTargets(tx, b.targets)
}

// findRoots moves each notice to its trace's root.
func findRoots(tx *store.Tx, arrivals []arrival) error {
	var traces []string
	for _, a := range arrivals {
		if a.scope.RootTraceID != "" {
			traces = append(traces, a.scope.RootTraceID)
		}
	}
	known, err := readLineage(tx, tx.Stream(), traces)
	if err != nil {
		return err
	}
	for i := range arrivals {
		arrivals[i].scope.RootTraceID = known.rootOf(arrivals[i].scope.RootTraceID)
	}
	return nil
}

// planBatch gives each notice its scope's incident, which may be a new one. It stops before the notice
// that could change the level of more incidents than a piece allows.
func planBatch(tx *store.Tx, arrivals []arrival) (batch, error) {
	targets, err := findTargets(tx, arrivals)
	if err != nil {
		return batch{}, err
	}
	var keys []string
	for i, a := range arrivals {
		if a.about != "" && !targets[i].isNew {
			keys = append(keys, keyOf(targets[i].id, a.ID))
		}
	}
	stored, err := readStoredAlerts(tx, tx.Stream(), keys)
	if err != nil {
		return batch{}, err
	}
	b := batch{repeats: Repeated{Firing: map[string][]string{}, Resolved: map[string][]string{}}}
	changing := 0
	for i := range arrivals {
		a, t := &arrivals[i], targets[i]
		a.Incident = t.id
		key := keyOf(t.id, a.ID)
		if stored[key].isRepeatedBy(*a, tx.Now()) {
			b.repeats.add(a.Heard)
			b.size++
			continue
		}
		if !t.mayChangeLevel && (a.Status != Firing || a.Severity != t.level) {
			if changing == pieceIncidents {
				break
			}
			changing++
			t.mayChangeLevel = true
		}
		delete(stored, key) // The repeats are recorded first, so no later notice of this alert may be among them.
		b.addNews(&a.Heard, t)
	}
	return b, nil
}

func (b *batch) addNews(h *Heard, t *target) {
	if t.worst == nil {
		b.targets = append(b.targets, t)
		t.worst = h
	}
	if h.level().Rank() > t.worst.level().Rank() {
		t.worst = h
	}
	b.news.Alerts = append(b.news.Alerts, *h)
	b.size++
}

// findTargets returns the target of each notice. Notices of one scope share one.
func findTargets(tx *store.Tx, arrivals []arrival) ([]*target, error) {
	scopes := make([]string, len(arrivals))
	for i, a := range arrivals {
		scopes[i] = a.scope.key()
	}
	refs, err := readIncidentRefs(tx, tx.Stream(), distinct(slices.Clone(scopes)))
	if err != nil {
		return nil, err
	}
	targets := make([]*target, len(arrivals))
	byScope := make(map[string]*target, len(refs))
	for i, scope := range scopes {
		if byScope[scope] == nil {
			t := &target{incidentRef: refs[scope], scope: arrivals[i].scope}
			if t.id == "" {
				t.isNew = true
				t.id = ids.New()
			}
			byScope[scope] = t
		}
		targets[i] = byScope[scope]
	}
	return targets, nil
}

// level is the severity of a firing notice, and otherwise none.
func (n Notice) level() Severity {
	if n.Status != Firing {
		return ""
	}
	return n.Severity
}
