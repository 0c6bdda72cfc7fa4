package web

import (
	"encoding/json"
	"slices"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) showAction(v *visit) error {
	id := v.param("id")
	_, err := readInAnyProject(v, func(actor policy.Actor) (gate.Action, error) {
		return s.q.Gate.Find(v.ctx, actor, id)
	})
	if err != nil {
		return err
	}
	a, err := s.readAction(v, id)
	if err != nil {
		return err
	}
	covering := []gate.Target{
		{},
		{RunID: a.RunID},
		{Vendor: a.Vendor},
		{Agent: policy.NameOf(a.Last().By)},
		{RootTraceID: a.RootTraceID},
		{RootTraceID: a.TraceID},
	}
	a.Halts, err = s.q.Gate.HaltsOn(v.ctx, v.actor, covering...)
	if err != nil {
		return err
	}
	a.History, err = s.q.History(v.ctx, v.actor, id)
	if err != nil {
		return err
	}
	isHeartbeat := func(e queue.Entry) bool { return e.Type == gate.Extended{}.EventType() }
	a.History.Entries = slices.DeleteFunc(a.History.Entries, isHeartbeat)
	return v.render(views.ActionPage(a))
}

func (s *Server) readAction(v *visit, id string) (a views.Action, err error) {
	a = views.Action{Evidence: map[string][]review.Evidence{}, Files: views.Files{}}
	a.Detail, err = s.q.Gate.Get(v.ctx, v.actor, id, 0)
	if err != nil {
		return a, err
	}
	a.Grounds, err = s.q.Gate.Grounds(v.ctx, v.actor, a.Action)
	if err != nil {
		return a, err
	}
	for body, content := range a.Contents {
		a.Evidence[body] = v.asEvidence(content.Evidence)
		if err := v.describeFiles(a.Files, a.Evidence[body]); err != nil {
			return a, err
		}
	}
	if a.InDoubt() && a.Vendor != "" {
		inDoubt := gate.Filter{InDoubt: true, Vendor: a.Vendor, Paging: store.Paging{Limit: 1}}
		others, err := s.q.Gate.List(v.ctx, v.actor, inDoubt)
		if err != nil {
			return a, err
		}
		a.OneOfMany = others.Next != ""
	}
	compensations, err := s.q.Gate.List(v.ctx, v.actor, gate.Filter{Compensates: id})
	if err != nil {
		return a, err
	}
	a.Compensations = compensations.Items
	return a, nil
}

// asEvidence shows what a worker sent as a review's evidence if it is valid as that, and otherwise as text or JSON.
func (v *visit) asEvidence(sent json.RawMessage) (list []review.Evidence) {
	switch {
	case exactjson.IsAbsent(sent):
		return nil
	case sent[0] == '"':
		return []review.Evidence{{Type: review.Text, Content: sent}}
	case exactjson.Decode(sent, &list) == nil && v.server.q.Reviews.CheckEvidence(v.ctx, v.actor, list) == nil:
		return list
	default:
		return []review.Evidence{{Type: review.JSON, Content: sent}}
	}
}

func (s *Server) resolveAction(v *visit) (err error) {
	ballot := review.Ballot{Choice: v.field("choice"), Revision: v.number("revision"), Note: v.field("note")}
	ballot.Amount, err = v.amount("amount")
	if err != nil {
		return err
	}
	checkPage, err := v.outcomeCheck(ballot)
	if err != nil {
		return err
	}
	if checkPage != nil {
		return v.render(checkPage)
	}
	a, err := s.q.Gate.Resolve(v.ctx, v.actor, v.param("id"), ballot)
	if err != nil {
		return err
	}
	done := map[string]string{
		gate.Applied:    "Recorded as applied",
		gate.NotApplied: "Recorded as not applied",
		gate.Retry:      "Its agent may retry",
		gate.Compensate: "Its agent is asked to undo it",
	}
	return v.redirect(s.afterAction(v, a.Action), done[ballot.Choice]+": "+a.Label())
}

// outcomeCheck returns the page on which a person confirms a risky choice, or nil if none is needed.
// It is also nil for a ballot that will be refused, which goes straight to the command so that it can say why.
func (v *visit) outcomeCheck(ballot review.Ballot) (templ.Component, error) {
	if v.field("checked") != "" || !v.actor.Can(policy.Operate) {
		return nil, nil
	}
	a, err := v.server.q.Gate.Get(v.ctx, v.actor, v.param("id"), 0)
	if err != nil {
		return nil, err
	}
	if !a.InDoubt() || ballot.Revision != a.Revision() {
		return nil, nil
	}
	option, refusal := ballot.Option(a.Options(v.frame.Policy.Gate, v.frame.Now))
	if refusal != nil || !option.NeedsCheck {
		return nil, nil //nolint:nilerr // The command gives the refusal.
	}
	change, err := v.rehearseOutcome(a.Action, ballot)
	if err != nil {
		return nil, err
	}
	return views.OutcomePreviewPage(a, option, ballot, change), nil
}

// rehearseOutcome finds out what an operator's choice would do to an action in doubt.
func (v *visit) rehearseOutcome(a gate.Action, ballot review.Ballot) (views.OutcomeChange, error) {
	rehearsal, _ := store.Rehearse(v.ctx)
	after, err := v.server.q.Gate.Resolve(rehearsal, v.actor, a.ActionID, ballot)
	return views.OutcomeChange{Before: a, After: after.Action}, err
}

func (s *Server) allowAttempt(v *visit) error {
	a, err := s.q.Gate.AllowAttempt(v.ctx, v.actor, v.param("id"), v.field("note"))
	if err != nil {
		return err
	}
	return v.redirect(gate.Path(a.ActionID), "Its agent may try once more.")
}

func (s *Server) markUnknown(v *visit) error {
	a, err := s.q.Gate.MarkUnknown(v.ctx, v.actor, v.param("id"), v.FormValue("attempt_id"), v.field("reason"))
	if err != nil {
		return err
	}
	return v.redirect(gate.Path(a.ActionID), "Its outcome is now unknown. Ask the vendor what happened.")
}

func (s *Server) showRun(v *visit) error {
	run, err := readInAnyProject(v, func(actor policy.Actor) (gate.Run, error) {
		run, err := s.q.Gate.Run(v.ctx, actor, v.param("id"))
		if err != nil {
			return gate.Run{}, err
		}
		if run.Total+len(run.Reviews)+len(run.Actions)+len(run.Shares) == 0 {
			return gate.Run{}, problem.Missing("review or action of the run", v.param("id"))
		}
		return run, nil
	})
	if err != nil {
		return err
	}
	all := review.AllowanceFilter{RunID: run.ID, State: review.AllAllowances}
	allowances, err := s.q.Reviews.Allowances(v.ctx, v.actor, all)
	if err != nil {
		return err
	}
	return v.render(views.RunPage(run, allowances.Items...))
}

func (s *Server) outcomePanel(v *visit, r review.Detail) (templ.Component, error) {
	a, err := s.readAction(v, r.About)
	if problem.Is(err, problem.NotFound) {
		return views.HiddenAction(), nil
	}
	if err != nil {
		return nil, err
	}
	return views.OutcomePanel(a), nil
}

func (s *Server) approvalPanel(v *visit, r review.Detail) (templ.Component, error) {
	if r.UsedBy == "" {
		return views.ApprovalPanel(r.ID, nil), nil
	}
	a, err := s.q.Gate.Find(v.ctx, v.actor, r.UsedBy)
	if problem.Is(err, problem.NotFound) {
		return views.HiddenAction(), nil
	}
	if err != nil {
		return nil, err
	}
	return views.ApprovalPanel(r.ID, &a), nil
}
