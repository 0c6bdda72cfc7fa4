package web

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

// decide rehearses the ballot first. That says whether it needs a check page, and what that page must say.
func (s *Server) decide(v *visit) error {
	before, err := s.readReview(v, v.param("id"))
	if err != nil {
		return err
	}
	ballot, option, err := readBallot(v, before)
	if err != nil {
		return err
	}
	check := views.Check{Review: *before, Option: option, Ballot: ballot, Typed: v.typedEntries(), Place: v.place()}
	check.Allowing = v.allowing()
	check.Rehearsed, err = s.q.Reviews.Rehearse(v.ctx, v.actor, before.ID, ballot)
	if err != nil {
		return s.refuseBallot(v, before.ID, ballot, err)
	}
	confirmed := v.field("checked") != ""
	check.Again = confirmed && v.Request().PostForm.Has("seen") && v.field("seen") != check.Rehearsed.Seen()
	if check.Needed() && (!confirmed || check.Again) {
		return s.showCheck(v, check)
	}
	after := check.Rehearsed.After
	if !check.Rehearsed.Repeat {
		after, err = s.q.Reviews.Decide(v.ctx, v.actor, before.ID, ballot)
		if err != nil {
			return err
		}
	}
	v.ifUnchanged("Your vote was already recorded: %s", after.Title)
	flash := fmt.Sprintf("%s: %s", views.ReviewBadge(after.Review).Label, after.Title)
	if after.State == review.Pending {
		flash = fmt.Sprintf("Your vote is in, %s: %s", views.VoteCount(v.frame, after.Review), after.Title)
	}
	if ballot.Allow != nil {
		flash = views.AllowanceFlash(after.Review, *ballot.Allow)
	}
	if !after.IsFor(v.actor) {
		flash = fmt.Sprintf("Your changes sent it to the team %s: %s", after.Team, after.Title)
	}
	if after.Kind == review.Budget && ballot.Amount != nil {
		flash = views.GrantFlash(v.frame, after.Review, *ballot.Amount)
	}
	return v.redirect(s.nextAfter(v, before.Review), flash)
}

// refuseBallot sends a ballot whose rehearsal was refused, because the real refusal records what it finds, such as
// an expiry or a stricter rule. The person has seen no consequence, so the ballot cannot succeed in the meantime.
func (s *Server) refuseBallot(v *visit, id string, ballot review.Ballot, rehearsed error) error {
	if _, refused := problem.As(rehearsed); !refused {
		return rehearsed
	}
	_, err := s.q.Reviews.Decide(store.WithSeen(v.ctx, "a refusal"), v.actor, id, ballot)
	return err
}

// revisingEvents are the types of event that give a review a new revision.
var revisingEvents = []string{
	review.Edited{}.EventType(),
	review.Revised{}.EventType(),
	review.Tightened{}.EventType(),
	review.Reopened{}.EventType(),
	review.Routed{}.EventType(),
}

// sayWhatChanged rewords the refusal of a ballot for an old revision. A program is told the number of the revision to
// read, but a person needs to know what to look for.
func (v *visit) sayWhatChanged(r *views.Review) {
	refusal := v.frame.Refusal
	if !refusal.TellsOfChange("revision") || refusal.Problem.Extra["revision"] == nil {
		return
	}
	const format = "the review has changed since you read it, and is shown as it is now. Its latest change: %s %.200s"
	for _, entry := range slices.Backward(r.History.Entries) {
		if slices.Contains(revisingEvents, entry.Type) {
			change := views.EventWords(views.WithFrame(v.ctx, v.frame), r.Review, entry)
			refusal.Problem = problem.Changed(format, policy.NameOf(entry.Actor), change)
			return
		}
	}
}

func (s *Server) showCheck(v *visit, check views.Check) error {
	if check.Kind == review.Outcome {
		a, err := s.q.Gate.Find(v.ctx, v.actor, check.About)
		if err != nil {
			return err
		}
		onAction := check.Ballot
		onAction.Revision = a.Revision()
		change, err := v.rehearseOutcome(a, onAction)
		if err != nil {
			return err
		}
		check.Outcome = &change
	}
	v.frame.Page = v.place().Link(review.Path(check.ID))
	return v.render(views.CheckPage(check))
}

// readBallot returns the zero Option if the choice is not open to this person.
func readBallot(v *visit, r *views.Review) (ballot review.Ballot, option review.Option, err error) {
	ballot = review.Ballot{Choice: v.FormValue("choice"), Revision: v.number("revision"), Note: v.field("note")}
	i := slices.IndexFunc(r.Standing.Options, func(o review.Option) bool { return o.ID == ballot.Choice })
	if i >= 0 {
		option = r.Standing.Options[i]
	}
	if i < 0 || option.NeedsAmount || option.TakesAmount {
		ballot.Amount, err = v.amount("amount")
		if err != nil {
			return ballot, option, err
		}
	}
	if ballot.Choice == review.Approve && v.Request().PostForm.Has("args") {
		ballot.Args, err = v.readArgs(r.Detail)
		if err != nil {
			return ballot, option, err
		}
	}
	if ballot.Choice == review.Answer && r.Content.Question != nil {
		ballot.Answer, err = v.readAnswer(*r.Content.Question)
		if err != nil && i >= 0 { // If the choice is not open, the command says why, and that matters more.
			return ballot, option, err
		}
	}
	ballot.Allow, err = v.readAllow(ballot.Choice)
	if err != nil {
		return ballot, option, err
	}
	if i >= 0 {
		_, err = ballot.Option(r.Standing.Options)
	}
	return ballot, option, err
}

// changedArgs is nil unless the text says something other than the review does.
func changedArgs(text string, r review.Review) (json.RawMessage, error) {
	if text == "" {
		return nil, invalidAt("args", "the JSON is empty. Write the arguments to approve, or {} for none")
	}
	if err := exactjson.Check([]byte(text)); err != nil {
		return nil, invalidAt("args", "the JSON could not be read: %v", err)
	}
	digest, err := review.Action{Name: r.Action, Args: json.RawMessage(text)}.Digest()
	if err != nil {
		return nil, err
	}
	if digest == r.Digest {
		return nil, nil
	}
	return json.RawMessage(text), nil
}

// nextAfter finds what to open after a decision: the next row that the person can act on, or else the first
// such row, or else the list. It ignores errors, because the decision has been made and must not look failed.
func (s *Server) nextAfter(v *visit, decided review.Review) string {
	place := v.place()
	if place.Incident != "" && decided.Kind == review.Outcome {
		return s.backToOutcomesOf(v, place.Incident)
	}
	v.frame.ShowTeam(place.Team)
	_, filter := s.queueFilter(v, place)
	from := filter.CursorAt(decided)
	if decided.IsOwnedBy(v.actor) { // The person's own reviews are at the top of the first page.
		from = ""
		place.Cursor = ""
	}
	for _, cursor := range []string{from, ""} {
		filter.Cursor = cursor
		rows, _ := s.q.Reviews.RowsOwnFirst(v.ctx, v.actor, filter)
		for _, row := range rows.Items {
			if row.ID == decided.ID || !s.awaits(v, row.Review) {
				continue
			}
			// A folded row opens as a batch, unless the person is deciding that same batch one by one.
			if row.Folded > 0 && row.Kind == review.Approval && !row.StandsFor(decided) {
				return place.BatchLink(row.Review)
			}
			return place.Link(review.Path(row.ID))
		}
		place.Cursor = ""
	}
	return place.Link("/")
}

// awaits reports whether a review still needs this person's vote.
func (s *Server) awaits(v *visit, r review.Review) bool {
	voted := slices.ContainsFunc(r.Votes, func(vote review.Vote) bool { return vote.By == v.actor.Name })
	return r.State == review.Pending && !voted && r.MayGrant(v.actor) == nil &&
		slices.Contains(s.q.Reviews.KindsFor(v.actor), r.Kind)
}
