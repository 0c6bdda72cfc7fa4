package incident

import (
	"cmp"
	"fmt"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Sluice's own alerts.
const (
	ownService = "sluice"

	accessDenied   = "AccessDenied"
	costOverrun    = "CostOverrun"
	contradiction  = "OutcomeContradicted"
	outcomeUnknown = "OutcomeUnknown"
	breakerTripped = "BreakerOpen"
)

func (s *Service) registerReactions(schema *store.Schema) {
	store.React(schema, func(tx *store.Tx, _ store.Event, c review.Opened) error { return s.learn(tx, linkOf(c.Origin)) })
	store.React(schema, s.onDenied)
	store.React(schema, s.onOverran)
	store.React(schema, s.onContradicted)
	store.React(schema, s.onUnknown)
	store.React(schema, s.onOperatorAsked)
	store.React(schema, s.onSettled)
	store.React(schema, s.onBreakerOpened)
	store.React(schema, s.onBreakerClosed)
	registerWitnesses(schema)
}

// own makes an alert of Sluice's. Work with no trace is gathered by its run.
func own(name, summary string, severity Severity, origin trace.Origin, labels map[string]string) arrival {
	n := Notice{About: About{Name: name, Service: ownService, Summary: words.Clip(summary, MaxSummary), Labels: labels, Origin: origin}, Severity: severity}
	if origin.RunID != "" {
		n.Group = "run " + origin.RunID
	}
	return arrive(n, true)
}

// atVendor moves an alert to the vendor's incident, if there is a vendor.
func (a arrival) atVendor(vendor string) arrival {
	if vendor == "" {
		return a
	}
	if a.scope.RootTraceID != "" {
		a.Touches = []string{a.scope.RootTraceID}
	}
	a.scope = Scope{Vendor: vendor}
	return a
}

func (a arrival) ended() arrival {
	a.Status, a.Severity = Ended, Info // which leaves the alert the severity that it had
	return a
}

// sound raises one alert, and puts the event behind it on the timeline.
func (s *Service) sound(tx *store.Tx, a arrival, seen Observed) error {
	if err := s.take(tx, []arrival{a}); err != nil {
		return err
	}
	return witness(tx, seen, a.scope)
}

func (s *Service) onDenied(tx *store.Tx, e store.Event, c policy.Denied) error {
	if c.Validate() != nil {
		c.Origin = trace.Origin{} // a request may be refused before its IDs have been checked
	}
	severity := Warning // a rule did its job
	if c.Code == "forbidden" {
		severity = Critical
	}
	who := policy.NameOf(e.Actor)
	labels := map[string]string{"category": "security", "code": c.Code, "actor": e.Actor}
	return s.sound(tx, own(accessDenied, who+" "+c.Describe(), severity, c.Origin, labels), sighting(e, c))
}

func (s *Service) onOverran(tx *store.Tx, e store.Event, c gate.Overran) error {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("%s cost %s, and only %s was held for it", c.Key, c.Cost.Format(rules.Currency), c.Held.Format(rules.Currency))
	if c.Budget == "" {
		summary = fmt.Sprintf("%s cost %s, and no budget pays for it", c.Key, c.Cost.Format(rules.Currency))
	}
	return s.sound(tx, own(costOverrun, summary, Warning, c.Origin, map[string]string{"key": c.Key, "budget": c.Budget}), sighting(e, c))
}

func (s *Service) onContradicted(tx *store.Tx, e store.Event, c gate.Contradicted) error {
	return s.sound(tx, own(contradiction, c.Key+": "+c.Detail, Critical, c.Origin, map[string]string{"key": c.Key}), sighting(e, c))
}

func doubt(ref gate.Ref, severity Severity) arrival {
	summary := "Nobody knows whether " + ref.Key + " took effect"
	if ref.Vendor != "" {
		summary = "Calls to " + ref.Vendor + " are ending with unknown outcomes"
	}
	return own(outcomeUnknown, summary, severity, ref.Origin, map[string]string{"key": ref.Key}).atVendor(ref.Vendor)
}

// onUnknown is critical only where a person is needed: an agent that can recover is given its time.
func (s *Service) onUnknown(tx *store.Tx, e store.Event, c gate.BecameUnknown) error {
	action, err := gate.Find(tx, tx.Stream(), c.ActionID)
	if err != nil || !action.InDoubt() { // the command that found the lease lapsed may have brought the result
		return err
	}
	severity := Warning
	if c.RecoverBy.IsZero() {
		severity = Critical
	}
	alert, seen := doubt(c.Ref, severity), sighting(e, c)
	if err := s.sound(tx, alert, seen); err != nil || c.Vendor == "" {
		return err
	}
	return witness(tx, seen, rootScope(c.Origin))
}

func (s *Service) onOperatorAsked(tx *store.Tx, _ store.Event, c gate.OperatorAsked) error {
	action, err := gate.Find(tx, tx.Stream(), c.ActionID)
	if err != nil || !action.InDoubt() || action.Recovery == gate.NoRecovery { // which was critical from the start
		return err
	}
	return s.take(tx, []arrival{doubt(c.Ref, Critical)})
}

func (s *Service) onSettled(tx *store.Tx, e store.Event, c gate.Settled) error {
	alert, seen := doubt(c.Ref, Info).ended(), sighting(e, c)
	if seen.Recovery = c.Automatic; !c.Automatic { // Sluice recorded it, but a person found it
		action, err := gate.Find(tx, tx.Stream(), c.ActionID)
		if err != nil {
			return err
		}
		e.Actor = action.Findings[len(action.Findings)-1].By
		seen = sighting(e, c)
	}
	if err := witness(tx, seen, alert.scope, rootScope(c.Origin)); err != nil {
		return err
	}
	if err := s.take(tx, []arrival{alert}); err != nil {
		return err
	}
	waiting, err := waitingOn(tx, c.Origin)
	for i := 0; i < len(waiting) && err == nil; i++ {
		err = s.settleByID(tx, waiting[i])
	}
	return err
}

func tripped(vendor string) arrival {
	return own(breakerTripped, "Calls to "+vendor+" are failing, and its breaker has opened", Critical, trace.Origin{}, map[string]string{"vendor": vendor}).atVendor(vendor)
}

func (s *Service) onBreakerOpened(tx *store.Tx, e store.Event, c gate.BreakerOpened) error {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	alert := tripped(c.Vendor)
	if alert.Touches, err = gate.TroubledRoots(tx, tx.Stream(), c.Vendor, tx.Now().Add(-lookBack(rules.Gate))); err != nil {
		return err
	}
	return s.sound(tx, alert, sighting(e, c))
}

func (s *Service) onBreakerClosed(tx *store.Tx, e store.Event, c gate.BreakerClosed) error {
	seen := sighting(e, c)
	seen.Recovery = c.Probes > 0
	if err := witness(tx, seen, Scope{Vendor: c.Vendor}); err != nil {
		return err
	}
	return s.take(tx, []arrival{tripped(c.Vendor).ended()})
}

func rootScope(origin trace.Origin) Scope {
	return Scope{RootTraceID: cmp.Or(origin.RootTraceID, origin.TraceID)}
}
