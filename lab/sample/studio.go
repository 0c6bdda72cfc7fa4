// Package sample holds the workflows that the demo runs. They use nothing but the public
// API, through the Go client, so they are also examples of it.
package sample

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-console/sluice/client"
)

// Studio makes episodes of an animated series. For each it renders a cut and publishes it, while
// it licenses music, has a cover chosen and draws previs for the shots to come, as fast as people can look at them.
type Studio struct {
	Shots   *client.Client
	Release *client.Client
	Say     func(format string, args ...any)
}

const (
	firstEpisode    = 4
	shotsPerEpisode = 24
)

// Run works until ctx ends.
func (s Studio) Run(ctx context.Context) error {
	work, ctx := errgroup.WithContext(ctx)
	for _, stage := range []func(context.Context, episode) error{s.previs, s.license, s.cover, s.release} {
		work.Go(func() error {
			for number := firstEpisode; ; number++ {
				if err := stage(ctx, episode(number)); err != nil {
					return err
				}
			}
		})
	}
	return work.Wait()
}

type episode int

func (e episode) run() string { return fmt.Sprintf("ep%03d", e) }

func (s Studio) previs(ctx context.Context, e episode) error {
	e += 2 // previs runs ahead of the edit
	var kept atomic.Int64
	var admissions sync.Map
	// Each shot waits for its turn to be submitted, so that reviewers see the shots in order.
	turns := make([]chan struct{}, shotsPerEpisode+1)
	for i := range turns {
		turns[i] = make(chan struct{})
	}
	close(turns[0])
	shots := client.AdmissionRequest{Key: e.run() + "/previs", Count: shotsPerEpisode}
	err := s.Shots.FanOut(ctx, shots, func(ctx context.Context, index int, admission string) error {
		if _, known := admissions.LoadOrStore(admission, true); !known {
			s.Say("the reviewers have room, so I am drawing more previs for episode %d", e)
		}
		<-turns[index]
		review, err := s.submitShot(ctx, e, index+1, admission)
		close(turns[index+1])
		if err != nil {
			return err
		}
		review, err = s.Shots.Wait(ctx, review.ID)
		if err != nil {
			return err
		}
		if review.Approved() {
			kept.Add(1)
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.Say("previs for episode %d is done, with %d of %d shots kept", e, kept.Load(), shotsPerEpisode)
	return nil
}

func (s Studio) submitShot(ctx context.Context, e episode, shot int, admission string) (client.Review, error) {
	light, picture := drawShot(int(e), shot)
	file, err := s.Shots.Upload(ctx, fmt.Sprintf("%s-shot%02d.svg", e.run(), shot), picture)
	if err != nil {
		return client.Review{}, err
	}
	return s.Shots.Submit(ctx, client.ReviewRequest{
		Key: fmt.Sprintf("%s/shot/%d", e.run(), shot), RunID: e.run(), Admission: admission,
		Title:    fmt.Sprintf("Episode %d, shot %d: the ferry at %s", e, shot, light),
		Action:   &client.Action{Name: "shot.keep", Args: map[string]any{"shot": shot}},
		Category: "previs", Irreversibility: client.Reversible, Blocks: 1,
		Evidence: []client.Evidence{{Type: "file", Content: file}},
	})
}

// release asks for a render, and only then to publish what was rendered.
func (s Studio) release(ctx context.Context, e episode) error {
	render, err := s.Release.Ask(ctx, client.ReviewRequest{
		Key: e.run() + "/render", RunID: e.run(), Title: fmt.Sprintf("Render the final cut of episode %d in 4K", e),
		Summary: "The edit is locked. A 4K render takes the farm about two hours; 1080p would cost a quarter as much.",
		Action: &client.Action{
			Name: "episode.render",
			Args: map[string]any{"episode": e, "resolution": "2160p", "samples": 512},
		},
		Category: "render", Editable: true, Timeout: client.Duration(2 * time.Hour), Blocks: 6, BudgetRisk: "86.00",
	})
	if err != nil {
		return err
	}
	rendered, err := s.act(ctx, render, "Rendered. Next I will ask to publish it.", "The episode is shelved.")
	if err != nil {
		return err
	}
	if !rendered {
		return nil
	}
	return s.publish(ctx, e, render.Action.Args)
}

func (s Studio) publish(ctx context.Context, e episode, rendered json.RawMessage) error {
	review, err := s.Release.Ask(ctx, client.ReviewRequest{
		Key: e.run() + "/publish", RunID: e.run(), Title: fmt.Sprintf("Publish episode %d to the main channel", e),
		Action: &client.Action{
			Name: "episode.publish",
			Args: map[string]any{"episode": e, "channel": "main", "cut": e.run() + "-final-v7"},
		},
		Category: "release", Timeout: client.Duration(45 * time.Minute), Blocks: 12, BudgetRisk: "4200.00",
		Evidence: []client.Evidence{
			{
				Label:   "Since the last screening",
				Type:    "diff",
				Content: "- runtime 11:42, temp score\n+ runtime 11:38, final score",
			},
			{Label: "Rendered with", Type: "json", Content: rendered},
		},
	})
	if err != nil {
		return err
	}
	_, err = s.act(ctx, review, "The episode is live. On to the next one.", "The episode stays unpublished.")
	return err
}

// act takes an approved action through the gate. It says what the workflow does next,
// on the terminal and in the review's history.
func (s Studio) act(ctx context.Context, review client.Review, ifDone, otherwise string) (done bool, err error) {
	next := otherwise
	if review.Approved() {
		request := client.ActionRequest{
			Key:      review.Key,
			RunID:    review.RunID,
			ReviewID: review.ID,
			Action:   client.Action{Name: review.Action.Name, Args: review.Action.Args},
		}
		_, err := s.Release.Gate(ctx, request, func(context.Context) (client.Result, error) { return client.Result{}, nil })
		done = err == nil
		if done {
			next = ifDone
		} else { // a halt, or an approval that was withdrawn in time
			next = fmt.Sprintf("The gate did not let it through (%v). %s", err, otherwise)
		}
	}
	s.Say("%s: %s. %s", review.Title, review.State, next)
	_, err = s.Release.Comment(ctx, review.ID, next)
	return done, err
}
