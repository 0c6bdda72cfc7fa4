package web

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

// justSettled is how long a settled outcome is still sent to the pages that list it.
const justSettled = time.Minute

func (s *Server) showOutcomes(v *visit) (err error) {
	page := views.Outcomes{Vendor: v.field("vendor"), Cursor: v.field("cursor")}
	filter := gate.Filter{InDoubt: true, Vendor: page.Vendor, Oldest: true, Paging: store.Paging{Cursor: page.Cursor}}
	if page.Page, err = s.q.Gate.List(v.ctx, v.actor, filter); err != nil {
		return err
	}
	if v.isRefresh() {
		if page.Items, err = s.withJustSettled(v, page.Items); err != nil {
			return err
		}
	}
	if page.Halts, err = gate.HaltsOn(v.read(), v.actor.Project, gate.Target{}, gate.Target{Vendor: page.Vendor}); err != nil {
		return err
	}
	if page.Breakers, err = s.q.Gate.Breakers(v.ctx, v.actor); err != nil {
		return err
	}
	return v.render(views.OutcomesPage(page))
}

// withJustSettled adds what has lately left the list, so that a row in view can say how it ended.
func (s *Server) withJustSettled(v *visit, actions []gate.Action) ([]gate.Action, error) {
	events, _, err := store.SearchLog(v.read(), v.actor.Project, store.Search{TypePrefix: gate.Settled{}.EventType(), From: v.frame.Now.Add(-justSettled), Limit: store.MaxLimit})
	for i := 0; i < len(events) && err == nil; i++ {
		if !slices.ContainsFunc(actions, func(a gate.Action) bool { return a.ActionID == events[i].Subject }) {
			var a gate.Action
			a, err = gate.Find(v.read(), v.actor.Project, events[i].Subject)
			actions = append(actions, a)
		}
	}
	return actions, err
}

func (s *Server) showAction(v *visit) error {
	id := v.param("id")
	err := v.inAnyProject(func(project string) error {
		_, err := gate.Find(v.read(), project, id)
		return err
	})
	if err != nil {
		return err
	}
	a, err := s.readAction(v, id)
	if err != nil {
		return err
	}
	covering := []gate.Target{{}, {RunID: a.RunID}, {Vendor: a.Vendor}, {RootTraceID: a.RootTraceID}, {RootTraceID: a.TraceID}}
	if a.Halts, err = gate.HaltsOn(v.read(), v.actor.Project, covering...); err != nil {
		return err
	}
	if a.History, err = s.q.History(v.ctx, v.actor, id); err != nil {
		return err
	}
	a.History = slices.DeleteFunc(a.History, func(e queue.Entry) bool { return e.Type == gate.Extended{}.EventType() })
	return v.render(views.ActionPage(a))
}

func (s *Server) readAction(v *visit, id string) (a views.Action, err error) {
	a = views.Action{Evidence: map[string][]review.Evidence{}, Files: views.Files{}}
	if a.Detail, err = s.q.Gate.Get(v.ctx, v.actor, id, 0); err != nil {
		return a, err
	}
	for body, content := range a.Contents {
		a.Evidence[body] = v.asEvidence(content.Evidence)
		if err := v.describeFiles(a.Files, a.Evidence[body]); err != nil {
			return a, err
		}
	}
	undoing, err := s.q.Gate.List(v.ctx, v.actor, gate.Filter{Compensates: id})
	a.Compensations = undoing.Items
	return a, err
}

// asEvidence shows what a worker sent as a review's evidence if it is valid as that, and otherwise as text or JSON.
func (v *visit) asEvidence(sent json.RawMessage) (list []review.Evidence) {
	switch {
	case exactjson.IsAbsent(sent):
		return nil
	case sent[0] == '"':
		return []review.Evidence{{Type: review.Text, Content: sent}}
	case exactjson.Decode(sent, &list) == nil && review.ValidateEvidence(v.read(), v.actor.Project, list) == nil:
		return list
	default:
		return []review.Evidence{{Type: review.JSON, Content: sent}}
	}
}

func (s *Server) resolveAction(v *visit) (err error) {
	ballot := review.Ballot{Choice: v.field("choice"), Revision: v.number("revision"), Note: v.field("note")}
	if ballot.Amount, err = v.amount("amount"); err != nil {
		return err
	}
	a, err := s.q.Gate.Resolve(v.ctx, v.actor, v.param("id"), ballot)
	if err != nil {
		return err
	}
	done := map[string]string{gate.Applied: "Recorded as applied", gate.NotApplied: "Recorded as not applied", gate.Retry: "Its agent may retry", gate.Compensate: "Its agent is asked to undo it"}
	return v.redirect("/outcomes", done[ballot.Choice]+": "+a.Key)
}

func (s *Server) allowAttempt(v *visit) error {
	a, err := s.q.Gate.AllowAttempt(v.ctx, v.actor, v.param("id"), v.field("note"))
	if err != nil {
		return err
	}
	return v.redirect(gate.Path(a.ActionID), "Its agent may try once more.")
}

func (s *Server) showRun(v *visit) error {
	var run gate.Run
	err := v.inAnyProject(func(project string) (err error) {
		member, _ := v.session.In(project)
		if run, err = s.q.Gate.Run(v.ctx, member, v.param("id")); len(run.Reviews)+len(run.Actions)+len(run.Shares) == 0 {
			return cmp.Or[error](err, problem.Missing("review or action of the run", v.param("id")))
		}
		return err
	})
	if err != nil {
		return err
	}
	return v.render(views.RunPage(run))
}

func (s *Server) outcomePanel(v *visit, r review.Detail) (templ.Component, error) {
	a, err := s.readAction(v, r.About)
	return views.OutcomePanel(a), err
}

func (s *Server) approvalPanel(v *visit, r review.Detail) (templ.Component, error) {
	if r.UsedBy == "" {
		return views.ApprovalPanel(r.ID, nil), nil
	}
	a, err := gate.Find(v.read(), r.Project, r.UsedBy)
	return views.ApprovalPanel(r.ID, &a), err
}
