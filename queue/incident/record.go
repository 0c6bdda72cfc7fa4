package incident

import (
	"encoding/json"
	"slices"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/store"
)

// target is an incident that a batch adds to.
type target struct {
	incidentRef
	scope Scope
	isNew bool
	tally Tally  // as it was before the batch
	worst *Heard // the worst of the batch's notices for it
	// mayChangeLevel is false if the batch only adds firing alerts of the level that the incident already has,
	// beside others that are still heard.
	mayChangeLevel bool
	recovered      []string // the titles of the alerts that the batch resolves
	outage         *Heard   // If it was dormant, this is the worst notice that began an episode.
	outageIsNew    bool     // One of the notices that began an episode is not of an alert that had resolved.
}

// isDormant reports whether an incident is unresolved, though none of its alerts is still heard. Whoever answered it
// has no reason to look again. An open incident with no alert at all has just been reopened by a person.
func isDormant(state State, tally Tally) bool {
	return !tally.isHeard() && (tally.Silent > 0 || state == StateAcknowledged)
}

// batch is the notices of one command, sorted into repeats and news.
type batch struct {
	repeats Repeated
	news    ReceivedAgain
	targets []*target // the incidents that there is news of
	size    int       // how many notices it holds
	// needsVersion2 is false if Received means the same as news.
	needsVersion2 bool
}

// event is the news in the oldest version that can express it.
func (b *batch) event() store.Payload {
	if b.needsVersion2 {
		return b.news
	}
	return b.news.received()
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
	timings, err := s.timings(tx, tx.Stream())
	if err != nil {
		return 0, err
	}
	b, err := planBatch(tx, arrivals, timings.ReopenAfter)
	if err != nil {
		return 0, err
	}
	if err := b.findOutages(tx); err != nil {
		return 0, err
	}
	if b.size > len(b.news.Alerts) {
		if err := tx.Append(batchSubject, b.repeats); err != nil {
			return 0, err
		}
	}
	if len(b.news.Alerts) > 0 {
		if err := tx.Append(batchSubject, b.event()); err != nil {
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
func planBatch(tx *store.Tx, arrivals []arrival, reopenAfter duration.Duration) (*batch, error) {
	targets, err := findTargets(tx, arrivals)
	if err != nil {
		return nil, err
	}
	var keys []string
	for i, a := range arrivals {
		if !a.Own && !targets[i].isNew {
			keys = append(keys, keyOf(targets[i].id, a.ID))
		}
	}
	stored, err := readStoredAlerts(tx, tx.Stream(), keys)
	if err != nil {
		return nil, err
	}
	b := &batch{
		repeats: Repeated{Firing: map[string][]string{}, Resolved: map[string][]string{}},
		news:    ReceivedAgain{ReopenAfter: reopenAfter},
	}
	changing := 0
	inNews := map[string]bool{} // The repeats are recorded first, so no notice that follows news may be among them.
	for i := range arrivals {
		a, t := &arrivals[i], targets[i]
		a.Incident = t.id
		key := keyOf(t.id, a.ID)
		at := moment{now: tx.Now(), closedAt: t.tally.closedAt, reopenAfter: reopenAfter.Std()}
		if !inNews[key] && stored[key].isRepeatedBy(*a, at) {
			b.repeats.add(a.Heard)
			b.size++
			continue
		}
		if !t.mayChangeLevel && (a.level() != t.level || a.Status != Firing || isDormant(t.state, t.tally)) {
			if changing == pieceIncidents {
				break
			}
			changing++
			t.mayChangeLevel = true
		}
		b.needsVersion2 = b.needsVersion2 || inNews[key] || !stored[key].fitsVersion1(*a)
		inNews[key] = true
		b.addNews(a, t)
	}
	return b, nil
}

// fitsVersion1 reports whether both versions of Received would do the same to the alert.
func (a storedAlert) fitsVersion1(notice arrival) bool {
	if a.Status == Ended || a.isSplit() || a.group != "" || notice.groupToKeep() != "" {
		return false
	}
	if !a.exists() || a.about == notice.about {
		return true
	}
	var origin trace.Origin
	return json.Unmarshal([]byte(a.about), &origin) == nil && origin.TraceID == notice.TraceID
}

func (b *batch) addNews(a *arrival, t *target) {
	if t.worst == nil {
		b.targets = append(b.targets, t)
	}
	t.worst = worseNotice(t.worst, &a.Heard)
	if a.Status == Ended {
		t.recovered = append(t.recovered, a.title())
	}
	b.news.Alerts = append(b.news.Alerts, HeardOnTrace{Heard: a.Heard, TraceInherited: a.traceInherited})
	b.size++
}

// worseNotice prefers the first of two notices, unless that is nil.
func worseNotice(first, second *Heard) *Heard {
	if first == nil || second.level().Rank() > first.level().Rank() {
		return second
	}
	return first
}

// findOutages tries out the news of dormant incidents, to find what begins an episode. A silent alert that is only
// heard again does not. It runs before the news is recorded.
func (b *batch) findOutages(tx *store.Tx) error {
	dormant := map[string]*target{}
	for _, t := range b.targets {
		if isDormant(t.state, t.tally) {
			dormant[t.id] = t
		}
	}
	var trial ReceivedAgain
	for _, h := range b.news.Alerts {
		if dormant[h.Incident] != nil {
			trial.Alerts = append(trial.Alerts, h)
		}
	}
	rows, err := trial.readRows(tx, tx.Stream())
	if err != nil {
		return err
	}
	for _, h := range trial.Alerts {
		hadResolved := rows.alerts[keyOf(h.Incident, h.ID)].Status == Ended
		began := rows.hear(h, tx.Now(), b.news.ReopenAfter.Std())
		if began {
			t := dormant[h.Incident]
			t.outage = worseNotice(t.outage, &h.Heard)
			t.outageIsNew = t.outageIsNew || !hadResolved
		}
	}
	return nil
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
	var wholeKeys []string
	for _, ref := range refs {
		wholeKeys = append(wholeKeys, keyOf(ref.id, ""))
	}
	tallies, err := readTallies(tx, tx.Stream(), distinct(wholeKeys))
	if err != nil {
		return nil, err
	}
	targets := make([]*target, len(arrivals))
	byScope := make(map[string]*target, len(refs))
	for i, scope := range scopes {
		if byScope[scope] == nil {
			t := &target{incidentRef: refs[scope], scope: arrivals[i].scope, tally: tallies[keyOf(refs[scope].id, "")]}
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
