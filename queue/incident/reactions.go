package incident

import (
	"cmp"
	"fmt"
	"slices"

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
	store.React(schema, s.onReviewOpened)
	store.React(schema, s.onRoundOpened)
	store.React(schema, s.onDenied)
	store.React(schema, s.onOverran)
	store.React(schema, s.onContradicted)
	store.React(schema, s.onUnknown)
	store.React(schema, s.onOperatorAsked)
	store.React(schema, s.onSettled)
	store.React(schema, s.onBreakerOpened)
	store.React(schema, s.onBreakerClosed)
	store.React(schema, func(tx *store.Tx, e store.Event, _ Resolved) error { return s.assessEnd(tx, e) })
	store.React(schema, func(tx *store.Tx, e store.Event, _ Recorded) error { return s.assessEnd(tx, e) })
	s.registerFloods(schema)
	s.registerStranding(schema)
	registerTimelineReactions(schema)
}

// ownAlert makes an alert that Sluice itself raises.
func ownAlert(name, summary string, severity Severity, origin trace.Origin, labels map[string]string) arrival {
	return newArrival(ownNotice(name, summary, severity, origin, labels), true)
}

// ownNotice gathers work with no trace by its run.
func ownNotice(name, summary string, severity Severity, origin trace.Origin, labels map[string]string) Notice {
	origin = origin.WithoutPlaceholders()
	about := About{
		Name:    name,
		Service: ownService,
		Summary: words.Clip(summary, MaxSummary),
		Labels:  labels,
		Origin:  origin,
	}
	n := Notice{About: about, Severity: severity}
	if origin.RunID != "" {
		n.Group = "run " + origin.RunID
	}
	return n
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
	a.Status = Ended
	a.Severity = Info // An alert keeps its worst severity, so the mildest changes nothing.
	return a
}

// raiseAlert raises one alert, and puts the event behind it on the timeline.
func (s *Service) raiseAlert(tx *store.Tx, a arrival, seen Observed) error {
	if err := s.recordAlerts(tx, []arrival{a}); err != nil {
		return err
	}
	return addToTimelines(tx, seen, a.scope)
}

func (s *Service) onReviewOpened(tx *store.Tx, _ store.Event, c review.Opened) error {
	return s.learn(tx, linkOf(c.Origin))
}

func (s *Service) onRoundOpened(tx *store.Tx, e store.Event, c review.RoundOpened) error {
	return s.onReviewOpened(tx, e, c.Opened)
}

func (s *Service) onDenied(tx *store.Tx, e store.Event, c policy.Denied) error {
	if c.Validate() != nil {
		c.Origin = trace.Origin{} // A request may be refused before its IDs have been checked.
	}
	severity := Warning // A denial by a policy rule is expected now and then. A missing permission is not.
	if c.Code == "forbidden" {
		severity = Critical
	}
	who := policy.NameOf(e.Actor)
	labels := map[string]string{"category": "security", "code": c.Code, "actor": e.Actor}
	alert := ownAlert(accessDenied, who+" "+c.Describe(), severity, c.Origin, labels)
	return s.raiseAlert(tx, alert, observationOf(e, c))
}

func (s *Service) onOverran(tx *store.Tx, e store.Event, c gate.Overran) error {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	cost := c.Cost.Format(rules.Currency)
	summary := fmt.Sprintf("%s cost %s, and only %s was held for it", c.Label(), cost, c.Held.Format(rules.Currency))
	if c.Budget == "" {
		summary = fmt.Sprintf("%s cost %s, and no budget pays for it", c.Label(), cost)
	}
	alert := ownAlert(costOverrun, summary, Warning, c.Origin, map[string]string{"key": c.Key, "budget": c.Budget})
	return s.raiseAlert(tx, alert, observationOf(e, c))
}

func (s *Service) onContradicted(tx *store.Tx, e store.Event, c gate.Contradicted) error {
	summary := c.Label() + ": " + c.Detail
	alert := ownAlert(contradiction, summary, Critical, c.Origin, map[string]string{"key": c.Key})
	return s.raiseAlert(tx, alert, observationOf(e, c))
}

func unknownOutcomeAlert(ref gate.Ref, severity Severity) arrival {
	summary := "Nobody knows whether " + ref.Key + " took effect"
	if ref.Vendor != "" {
		summary = "Calls to " + ref.Vendor + " are ending with unknown outcomes"
	}
	labels := map[string]string{"key": ref.Key}
	return ownAlert(outcomeUnknown, summary, severity, ref.Origin, labels).atVendor(ref.Vendor)
}

// onUnknown raises a critical alert only if a person is needed. While the agent may still recover, it warns.
func (s *Service) onUnknown(tx *store.Tx, e store.Event, c gate.BecameUnknown) error {
	action, err := gate.Find(tx, tx.Stream(), c.ActionID)
	if err != nil {
		return err
	}
	if !action.InDoubt() { // The command that found the lease lapsed may also have brought the result.
		return nil
	}
	severity := Warning
	if c.RecoverBy.IsZero() {
		severity = Critical
	}
	seen := observationOf(e, c)
	if err := s.raiseAlert(tx, unknownOutcomeAlert(c.Ref, severity), seen); err != nil {
		return err
	}
	if c.Vendor == "" {
		return nil
	}
	// The alert went to the vendor's incident, so the root's incident has not heard of it yet.
	return addToTimelines(tx, seen, rootScope(c.Origin))
}

func (s *Service) onOperatorAsked(tx *store.Tx, _ store.Event, c gate.OperatorAsked) error {
	action, err := gate.Find(tx, tx.Stream(), c.ActionID)
	if err != nil {
		return err
	}
	alreadyCritical := action.Recovery == gate.NoRecovery
	if !action.InDoubt() || alreadyCritical {
		return nil
	}
	return s.recordAlerts(tx, []arrival{unknownOutcomeAlert(c.Ref, Critical)})
}

func (s *Service) onSettled(tx *store.Tx, e store.Event, c gate.Settled) error {
	if !c.Automatic { // Sluice appended the event, but the timeline names the person who found the outcome.
		action, err := gate.Find(tx, tx.Stream(), c.ActionID)
		if err != nil {
			return err
		}
		e.Actor = action.Findings[len(action.Findings)-1].By
	}
	seen := observationOf(e, c)
	seen.Recovery = c.Automatic
	alert := unknownOutcomeAlert(c.Ref, Info).ended()
	if err := addToTimelines(tx, seen, alert.scope, rootScope(c.Origin)); err != nil {
		return err
	}
	if err := s.recordAlerts(tx, []arrival{alert}); err != nil {
		return err
	}
	return s.recheckWaiting(tx, c.Origin)
}

func breakerAlert(vendor string) arrival {
	summary := "Calls to " + vendor + " are failing, and its breaker has opened"
	labels := map[string]string{"vendor": vendor}
	return ownAlert(breakerTripped, summary, Critical, trace.Origin{}, labels).atVendor(vendor)
}

func (s *Service) onBreakerOpened(tx *store.Tx, e store.Event, c gate.BreakerOpened) error {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	alert := breakerAlert(c.Vendor)
	alert.Touches, err = gate.TroubledRoots(tx, tx.Stream(), c.Vendor, tx.Now().Add(-lookBack(rules.Gate)))
	if err != nil {
		return err
	}
	alert.Touches = slices.DeleteFunc(alert.Touches, trace.IsPlaceholder)
	return s.raiseAlert(tx, alert, observationOf(e, c))
}

func (s *Service) onBreakerClosed(tx *store.Tx, e store.Event, c gate.BreakerClosed) error {
	seen := observationOf(e, c)
	seen.Recovery = c.Probes > 0
	if err := addToTimelines(tx, seen, Scope{Vendor: c.Vendor}); err != nil {
		return err
	}
	return s.recordAlerts(tx, []arrival{breakerAlert(c.Vendor).ended()})
}

func rootScope(origin trace.Origin) Scope {
	origin = origin.WithoutPlaceholders()
	return Scope{RootTraceID: cmp.Or(origin.RootTraceID, origin.TraceID)}
}
