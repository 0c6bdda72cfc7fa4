package incident

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

const (
	// MaxBatch is the most alerts, or spans, in one request.
	MaxBatch = 50_000
	// perCommand bounds how long a large request keeps other commands waiting.
	perCommand = 512

	batchSubject = "alerts"
)

// Offer is an alert from a request, or the reason that it could not be read.
type Offer struct {
	Notice
	Fault error
}

// Receipt says what became of a batch.
type Receipt struct {
	Accepted int         `json:"accepted"`
	Rejected []Rejection `json:"rejected"`
}

// Rejection names an item of a batch that was left out, and why.
type Rejection struct {
	Index  int    `json:"index"`
	Detail string `json:"detail"`
}

// CheckBatch refuses a request that holds too many items.
func CheckBatch(what string, count int) error {
	if count > MaxBatch {
		return problem.New(problem.TooLarge, "too_large",
			"the request has more than %d %s; send them in smaller batches", MaxBatch, what)
	}
	return nil
}

// arrival is a notice on its way to an incident.
type arrival struct {
	Heard
	scope Scope
}

func newArrival(n Notice, own bool) arrival {
	if n.Status == Ended && n.Severity == "" {
		n.Severity = Info // An alert keeps its worst severity, so the mildest changes nothing.
	}
	n.Status = cmp.Or(n.Status, Firing)
	n.Severity = cmp.Or(n.Severity, Warning)
	n.Origin = n.Normalized("")
	n.StartsAt = n.StartsAt.UTC().Truncate(time.Microsecond)
	return arrival{Heard: Heard{Notice: n, ID: n.id(own), Own: own}, scope: n.scope()}
}

// Receive records the valid alerts of a batch, and lists the others. A large batch takes several commits.
// It is safe to send it again after an error, though occurrences may then be counted twice.
func (s *Service) Receive(ctx context.Context, actor policy.Actor, offers []Offer) (Receipt, error) {
	if err := CheckBatch("alerts", len(offers)); err != nil {
		return Receipt{}, err
	}
	receipt := Receipt{Rejected: []Rejection{}}
	arrivals := make([]arrival, 0, len(offers))
	inherited := inheritedTrace(actor.Trace, offers)
	for index, offer := range offers {
		if err := cmp.Or(offer.Fault, offer.Validate()); err != nil {
			receipt.Rejected = append(receipt.Rejected, Rejection{Index: index, Detail: err.Error()})
			continue
		}
		offer.Origin = offer.Normalized(inherited)
		arrivals = append(arrivals, newArrival(offer.Notice, false))
	}
	receipt.Accepted = len(arrivals)
	return receipt, inChunks(ctx, s.guard, actor, arrivals, s.recordAlerts)
}

// inheritedTrace is the request's own trace, unless its alerts name several roots. Then it
// belongs to a forwarder, and linking it to each of them would make unrelated work one incident.
func inheritedTrace(requestTrace string, offers []Offer) string {
	if requestTrace == "" {
		return ""
	}
	var roots []string
	for _, offer := range offers {
		if root := offer.Normalized("").RootTraceID; root != "" {
			roots = append(roots, root)
		}
	}
	if len(distinct(roots)) > 1 {
		return ""
	}
	return requestTrace
}

// inChunks passes items to run in chunks, each in a command of its own. It runs at least one command,
// so that a sender without permission is refused even for an empty batch.
func inChunks[T any](
	ctx context.Context, guard *policy.Guard, actor policy.Actor, items []T, run func(*store.Tx, []T) error,
) error {
	for {
		chunk := items[:min(len(items), perCommand)]
		command := func(tx *store.Tx, _ policy.Actor) error { return run(tx, chunk) }
		if err := guard.DoTelemetry(ctx, actor, policy.SendAlerts, command); err != nil {
			return err
		}
		items = items[len(chunk):]
		if len(items) == 0 {
			return nil
		}
	}
}

// target is an incident that a batch adds to.
type target struct {
	incidentRef
	scope Scope
	isNew bool
	worst *Heard // the worst of the batch's notices for it
	// mayChangeLevel is false if the batch only adds firing alerts of the level that the incident already has.
	mayChangeLevel bool
}

// recordAlerts records notices as one event, and then reconciles their incidents with them.
func (s *Service) recordAlerts(tx *store.Tx, arrivals []arrival) error {
	if len(arrivals) == 0 {
		return nil
	}
	if err := s.findRoots(tx, arrivals); err != nil {
		return err
	}
	batch, targets, err := assignIncidents(tx, arrivals)
	if err != nil {
		return err
	}
	if err := tx.Append(batchSubject, batch); err != nil {
		return err
	}
	return s.reconcileTargets(tx, targets)
}

// findRoots learns the links that the notices carry, and moves each to its trace's root.
func (s *Service) findRoots(tx *store.Tx, arrivals []arrival) error {
	var links []Link
	var traces []string
	for _, a := range arrivals {
		links = append(links, linkOf(a.Origin)...)
		if a.scope.RootTraceID != "" {
			traces = append(traces, a.scope.RootTraceID)
		}
	}
	if err := s.learn(tx, links); err != nil {
		return err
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

// assignIncidents gives each notice its scope's incident, which may be a new one.
func assignIncidents(tx *store.Tx, arrivals []arrival) (batch Received, targets []*target, err error) {
	scopes := make([]string, len(arrivals))
	for i, a := range arrivals {
		scopes[i] = a.scope.key()
	}
	refs, err := readIncidentRefs(tx, tx.Stream(), distinct(slices.Clone(scopes)))
	if err != nil {
		return Received{}, nil, err
	}
	batch.Alerts = make([]Heard, len(arrivals))
	byScope := make(map[string]*target, len(refs))
	for i, a := range arrivals {
		t := byScope[scopes[i]]
		if t == nil {
			t = &target{incidentRef: refs[scopes[i]], scope: a.scope, worst: &batch.Alerts[i]}
			if t.id == "" {
				t.isNew = true
				t.id = ids.New()
			}
			byScope[scopes[i]] = t
			targets = append(targets, t)
		}
		batch.Alerts[i] = a.Heard
		batch.Alerts[i].Incident = t.id
		if a.level().Rank() > t.worst.level().Rank() {
			t.worst = &batch.Alerts[i]
		}
		t.mayChangeLevel = t.mayChangeLevel || a.Status != Firing || a.Severity != t.level
	}
	return batch, targets, nil
}

// level is the severity of a firing notice, and otherwise none.
func (n Notice) level() Severity {
	if n.Status != Firing {
		return ""
	}
	return n.Severity
}
