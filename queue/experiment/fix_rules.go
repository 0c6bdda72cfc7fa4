package experiment

import (
	"slices"
	"strings"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// againstFixing says why the run can fix nothing, or returns "". A fix lapses if that comes about later.
// A report whose sign-off was refused counts again only once it is signed off, so asking again clears nothing.
func (s Standing) againstFixing() string {
	switch {
	case s.IsWithdrawn():
		return "the report that fixed it was withdrawn"
	case s.isSigned() && !s.Key.Active():
		return "the key " + s.Key.Name + ", which signed the report that fixed it, was revoked"
	case s.SignOff == SignOffRejected || s.Refusal != nil:
		return "the sign-off of the report that fixed it was rejected"
	case len(s.Doubts) > 0:
		return "the report that fixed it is inconclusive"
	default:
		return ""
	}
}

// failsOnlyOn reports whether each point that the run fails is an accepted risk.
func (s Standing) failsOnlyOn(accepted []Finding) bool {
	return !slices.ContainsFunc(s.Failed, func(point string) bool {
		return !slices.ContainsFunc(accepted, func(f Finding) bool { return f.Point == point })
	})
}

// comesAfter reports whether this is another run than the finding's latest failure, and a later one.
func (s Standing) comesAfter(f Finding) bool {
	return s.sighting().after(f.Sighting) && (s.RunID == "" || s.RunID != f.RunID)
}

// followsPlanOf reports whether the run follows the approved revision or, if there is none, the one that failed.
func (s Standing) followsPlanOf(f Finding, planApproved bool) bool {
	if planApproved {
		return len(s.againstPlan()) == 0
	}
	return s.Plan.Digest == f.Digest && (s.Comparison == nil || len(s.Comparison.Departures) == 0)
}

// clears reports whether the run passes the finding's point, on evidence that is as real and as well signed as the
// failure's. Otherwise a fixture would be a way to dismiss findings. The point may instead be absent in two cases:
// people approved a revision without it, or the failure came from another tool, which has points of its own.
// A new fix by an absent point must also get past withoutDropped and withoutSetAside.
func (s Standing) clears(f Finding) bool {
	if (f.Real && len(s.NotRuntime) > 0) || (f.Signed && !s.Key.Active()) {
		return false
	}
	mayBeAbsent := f.Imported || s.Plan.Digest != f.Digest
	return slices.Contains(s.Passed, f.Point) || (mayBeAbsent && !slices.Contains(s.Failed, f.Point))
}

// hasBestEvidence reports whether the run outweighs any failure of the point, so that none need be read.
func (s Standing) hasBestEvidence(point string) bool {
	return s.Basis != report.Imported && s.Activation == report.ActivationProven && s.Key.Active() && s.measured(point)
}

// outweighs reports whether a run that clears a point has evidence as strong as one report in which it failed.
// Only a measurement fixes a measured failure.
func (s Standing) outweighs(failed Report, point string) bool {
	absent := !slices.Contains(s.Passed, point)
	sameRevision := s.Plan.Digest == failed.Plan.Digest
	switch {
	case failed.isSigned() && !s.Key.Active():
		return false
	case failed.judged(point):
		return true
	case s.Basis == report.Imported:
		// A file does not show which system it ran against, so it answers only the same tool's.
		sameTool := failed.Basis == report.Imported && failed.Format == s.Format
		return sameTool && (s.measured(point) || slices.Contains(failuresOnly, point) || (absent && !sameRevision))
	case failed.Activation == report.ActivationProven && s.Activation != report.ActivationProven:
		return false
	case !absent:
		return s.measured(point)
	case sameRevision && failed.Basis != report.Imported:
		return false
	case isCheck(point): // An approver saw it removed, or it was another tool's probe.
		return !s.judged("activation")
	default: // Its evidence may only have been left out, with a judgement in its place.
		return s.PassedByJudgement() == 0
	}
}

// failuresOnly are the points that an import can be measured to fail, and never to pass. A tool's own verdict is
// a point only when it is bad, and no tool counts the calls of the blast radius.
var failuresOnly = []string{"steady_state/hypothesis", "steady_state/litmus-verdict", "blast_radius"}

func isCheck(point string) bool {
	kind, _, _ := strings.Cut(point, "/")
	return slices.Contains(plan.Kinds(), plan.Kind(kind))
}
