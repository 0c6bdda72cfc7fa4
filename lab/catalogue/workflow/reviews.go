package workflow

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/lab/catalogue/sandbox"
)

// aboutShot is a review whose metadata says which render to look at.
func (w Workflow) aboutShot(shot done, action client.Action) client.ReviewRequest {
	return client.ReviewRequest{
		Key: w.RunID + "/" + shot.Key, Title: "Look at " + shot.Key, Action: &action, Metadata: shot.ID,
		RunID: w.RunID, TraceID: w.TraceID,
	}
}

// publishApproved starts over, once, if the character changes under it.
func (w Workflow) publishApproved(ctx context.Context) error {
	err := w.publishTake(ctx, "take-1")
	if client.Code(err) != "context_stale" {
		return err
	}
	superseded := w.newAlert("AssetSuperseded")
	if err := superseded.raise(ctx); err != nil {
		return err
	}
	return superseded.resolveAfter(ctx, w.publishTake(ctx, "take-2"))
}

func (w Workflow) publishTake(ctx context.Context, take string) error {
	version, err := w.read(ctx, w.Vendor, "/asset")
	if err != nil {
		return err
	}
	shot, err := w.do(ctx, w.render(take))
	if err != nil {
		return err
	}
	publication := w.publication(sandbox.Order{Asset: version, Renders: []string{shot.ID}})
	publication.request.Action.Args = map[string]string{"render": shot.ID}
	question := w.aboutShot(shot, publication.request.Action)
	if !w.Unprotected {
		question.Inputs = map[string]string{w.RunID + "/character": version}
	}
	approval, err := w.Sluice.Ask(ctx, question)
	if err != nil {
		return err
	}
	if _, err := w.do(ctx, w.job("notes.save", sandbox.Note, "release-note")); err != nil {
		return err
	}
	publication.request.ReviewID = approval.ID
	publication.request.Inputs = question.Inputs
	_, err = w.do(ctx, publication)
	return err
}

func (w Workflow) fanOutDrafts(ctx context.Context) error {
	const drafts = 6
	behind := w.newAlert("ReviewersBehind")
	watch, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { w.watchPressure(ctx, watch, behind) })

	var err error
	if w.Unprotected {
		var all errgroup.Group
		for index := range drafts {
			all.Go(func() error { return w.draft(ctx, index, "") })
		}
		err = all.Wait()
	} else {
		err = w.Sluice.FanOut(ctx, client.AdmissionRequest{Key: w.RunID, Count: drafts}, w.draft)
	}
	stop()
	watching.Wait()
	return behind.resolveAfter(ctx, err)
}

func (w Workflow) draft(ctx context.Context, index int, admission string) error {
	shot, err := w.do(ctx, w.render(fmt.Sprintf("draft-%d", index+1)))
	if err != nil {
		return err
	}
	question := w.aboutShot(shot, client.Action{Name: "shot.keep", Args: shot.ID})
	question.Admission = admission
	review, err := w.Sluice.Ask(ctx, question)
	if err != nil {
		return err
	}
	if !review.Approved() {
		return errors.New("a draft is " + string(review.State))
	}
	return nil
}

// watchPressure tells on-call why the work has slowed. An alert that it has begun to send is finished under ctx.
func (w Workflow) watchPressure(ctx, until context.Context, behind *alert) {
	for pause(until, pollEvery) == nil {
		if pressure, err := w.Sluice.Pressure(until); err == nil && pressure.Level != "open" {
			_ = behind.raise(ctx) // the plan's checks show whether it arrived
			return
		}
	}
}
