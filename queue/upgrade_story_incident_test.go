package queue_test

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

func (s story) alert(name string, origin trace.Origin, severity incident.Severity, over bool) {
	s.T.Helper()
	s.Clock.Advance(time.Second)
	notice := incident.Notice{About: incident.About{Name: name, Origin: origin}, Severity: severity}
	if over {
		notice.Status = incident.Ended
	}
	s.do(s.Incidents.Receive(s.ctx, s.agent, []incident.Offer{{Notice: notice}}))
}

func (s story) incidents() {
	shot, episode := trace.Origin{TraceID: "shot"}, trace.Origin{TraceID: "episode"}
	s.alert("Over", trace.Origin{TraceID: "earlier"}, incident.Warning, true)
	s.alert("Slow", shot, incident.Warning, false)
	s.alert("Down", shot, incident.Critical, false)
	s.alert("Down", shot, incident.Critical, true)
	s.alert("Slow", episode, incident.Warning, false)
	s.alert("Slow", trace.Origin{TraceID: "shot", RootTraceID: "episode"}, incident.Warning, false)
	s.alert("Slow", trace.Origin{TraceID: "episode", RootTraceID: "season"}, incident.Warning, false)

	id := must(s.Incidents.List(s.ctx, s.dana, incident.Filter{Trace: "season"}, store.Paging{})).Items[0].ID
	s.do(s.Incidents.Acknowledge(s.ctx, s.dana, id, "looking"))
	s.do(s.Incidents.Assign(s.ctx, s.dana, id, "omar"))
	s.do(s.Incidents.AddNote(s.ctx, s.omar, id, "The vendor knows"))
	s.do(s.Incidents.Snooze(s.ctx, s.omar, id, time.Hour))
	s.alert("Slow", shot, incident.Warning, true)
	s.alert("Late", shot, incident.Warning, false)
	s.Advance(6 * time.Hour)
}

func (s story) experiments() {
	s.Advance(24 * time.Hour) // past the times in the reports
	lab, key, approved, runs := s.Machine("ci", policy.Lab), dsse.GenerateKey(), reporttest.Plan(s.T), 0
	next := func(r *report.Report) *report.Report {
		runs++
		r.ID, r.EndedAt = fmt.Sprint("run-", runs), r.EndedAt.Add(time.Duration(runs)*time.Minute)
		return r
	}
	send := func(r *report.Report) experiment.Standing {
		standing, _, err := s.Experiments.SendReport(s.ctx, lab, r.Sign(key).JSON(), "")
		s.OK(err)
		return standing
	}
	propose := func(choice string, edits ...string) {
		proposal, _, err := s.Experiments.SendPlan(s.ctx, lab, reporttest.PlanYAML(s.T, edits...))
		s.OK(err)
		s.Decide(s.dana, proposal.ReviewID, choice)
	}

	early := next(reporttest.Passing(approved))
	send(early) // before its plan and its key are known
	propose(review.Approve)
	propose(review.Reject, "at_most: 1", "at_most: 2")
	s.do(s.Experiments.RegisterKey(s.ctx, s.dana, experiment.NewKey{Name: "ci", PublicKey: string(key.Public().PEM())}))
	send(early)
	s.Decide(s.omar, send(next(reporttest.Passing(approved))).ReviewID, review.Reject)

	send(next(reporttest.DuplicateCharge(approved)))
	send(next(reporttest.DuplicateCharge(approved)))
	finding := must(s.Experiments.Findings(s.ctx, s.dana, experiment.FindingFilter{})).Items[0]
	s.do(s.Experiments.AcceptRisk(s.ctx, s.dana, finding.ID, experiment.Acceptance{Owner: "omar", Reason: "refunds catch it", ExpiresAt: s.Clock.Now().Add(time.Hour)}))
	s.Advance(2 * time.Hour)

	unmeasured := next(reporttest.Passing(approved))
	unmeasured.Check(plan.Expected, "cause").Readings = nil
	s.do(s.Experiments.Judge(s.ctx, s.dana, send(unmeasured).ID, experiment.Judgement{Point: "expected/cause", Verdict: report.Pass, Reason: "The log shows it"}))
	s.Decide(s.omar, send(next(reporttest.Passing(approved))).ReviewID, review.Approve)
	s.do(s.Experiments.RevokeKey(s.ctx, s.dana, "ci", "rotated"))
}
