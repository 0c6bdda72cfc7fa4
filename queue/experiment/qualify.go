package experiment

import (
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/report"
)

// Standing is a report with the things around it that decide whether it qualifies.
// They can change, so qualification is worked out at each reading and never stored.
type Standing struct {
	Report
	Revision *Revision  // the one that it names, if that was ever sent
	Key      SigningKey // zero unless a registered key signed it
}

// Requirement is one of the five things that a report needs to qualify.
type Requirement struct {
	ID      string   `json:"id" enum:"passes,runtime,signed,approved_plan,signed_off"`
	Title   string   `json:"title"`
	Met     bool     `json:"met"`
	Reasons []string `json:"reasons" doc:"Why it is not met."`
}

// Requirements lists all five, met or not.
func (s Standing) Requirements() []Requirement {
	return []Requirement{
		requirement("passes", "It passes", s.againstVerdict()),
		requirement("runtime", "It tested the real process", s.againstRuntime()),
		requirement("signed", "A registered key signed it", s.againstSignature()),
		requirement("approved_plan", "It follows the approved plan", s.againstPlan()),
		requirement("signed_off", "Someone else has signed it off", s.againstSignOff()),
	}
}

func requirement(id, title string, against []string) Requirement {
	return Requirement{ID: id, Title: title, Met: len(against) == 0, Reasons: orEmpty(against)}
}

// Reasons says why the report does not qualify. It is empty if it does.
func (s Standing) Reasons() []string {
	return orEmpty(slices.Concat(s.againstVerdict(), s.againstTrust()))
}

// Qualifies reports whether every requirement is met.
func (s Standing) Qualifies() bool { return len(s.Reasons()) == 0 }

// againstTrust lists the reasons not to believe the report, whatever its verdict.
// Like the other methods named against, it lists none if its requirements are met.
func (s Standing) againstTrust() []string {
	return slices.Concat(s.againstRuntime(), s.againstSignature(), s.againstPlan(), s.againstSignOff())
}

func (s Standing) againstVerdict() []string {
	if s.Verdict == report.Pass {
		return nil
	}
	return slices.Concat(sentence("Its verdict is “%s”.", s.Verdict), s.Failures, s.Doubts)
}

func (s Standing) againstRuntime() (reasons []string) {
	for _, reason := range s.NotRuntime {
		reasons = append(reasons, "It does not count as a test of the real process: "+reason+".")
	}
	return reasons
}

func (s Standing) againstSignature() []string {
	switch {
	case s.Signature == nil:
		return sentence("It is not signed.")
	case s.Key.ID == "":
		return sentence("It is not signed by a registered key. Register the key, then send the report again.")
	case !s.Key.Active():
		return sentence("It is signed by the key %s, which %s has revoked.", s.Key.Name, s.Key.Revoked.By)
	default:
		return nil
	}
}

func (s Standing) againstPlan() []string {
	switch revision := s.Revision; {
	case s.Plan.Digest == "":
		return sentence("It does not say which revision of a plan it follows.")
	case revision == nil:
		return sentence("It follows a version of plan %s that was never sent for approval.", s.Plan.ID)
	case revision.State == PlanPending && revision.Weakenings > 0:
		return sentence("It follows revision %d of plan %s, which has %s and is not approved.",
			revision.Number, s.Plan.ID, words.Count(revision.Weakenings, "weakening"))
	case revision.State == PlanPending:
		return sentence("It follows revision %d of plan %s, which is not approved yet.", revision.Number, s.Plan.ID)
	case revision.State != PlanApproved:
		return sentence("It follows revision %d of plan %s, which was %s.", revision.Number, s.Plan.ID, revision.State)
	case s.Comparison == nil:
		return sentence("It arrived before its plan, so the two were not compared. Send the report again.")
	case len(s.Comparison.Departures) > 0:
		return append(sentence("It differs from the approved plan."), s.Comparison.Departures...)
	default:
		return nil
	}
}

func (s Standing) againstSignOff() []string {
	switch {
	case s.IsWithdrawn():
		asked, agreed := s.Withdrawal.Asked, s.Withdrawal.Agreed
		return sentence("%s and %s have withdrawn it: %s", asked.By, agreed.By, asked.Note)
	case s.SignOff == SignOffRejected:
		return sentence("%s rejected its sign-off: %s", s.Decision.By, s.Decision.Note)
	case s.SignOff == SignOffSuperseded:
		return sentence("It was not signed off before a later run replaced it.")
	case s.SignOff != SignOffGiven:
		return sentence("It is not signed off yet. A reviewer who is not its author must do that.")
	case s.WrittenBy(s.Decision.By): // A signature that came after the sign-off can add its key's owner as an author.
		return sentence("It is signed off by %s, who is one of its authors.", s.Decision.By)
	default:
		return nil
	}
}

func sentence(format string, args ...any) []string { return []string{fmt.Sprintf(format, args...)} }

func (r records) standing(of Report) (s Standing, err error) {
	s.Report = of
	s.Revision, err = r.revisionWith(of.Plan.ID, of.Plan.Digest)
	if err != nil {
		return s, err
	}
	s.Key, err = r.keyOf(of)
	return s, err
}

func (r records) standingByID(id string) (Standing, error) {
	of, err := r.report(id)
	if err != nil {
		return Standing{}, err
	}
	return r.standing(of)
}

// latestStanding is the standing of a plan's latest run, or nil if it has had none.
func (r records) latestStanding(planID string) (*Standing, error) {
	latest, err := r.latestRun(planID)
	if err != nil {
		return nil, err
	}
	if latest == nil {
		return nil, nil
	}
	s, err := r.standing(*latest)
	return &s, err
}
