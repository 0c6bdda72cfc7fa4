package workflow

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/lab/catalogue/sandbox"
)

// errEnough ends a film early, with the shots that it has.
var errEnough = errors.New("no more shots are to be made")

// film makes shots in turn, and publishes them together.
func (w Workflow) film(ctx context.Context, shots int, shoot func(name string) (done, error)) error {
	var film sandbox.Order
	for n := 1; n <= shots; n++ {
		shot, err := shoot(fmt.Sprintf("shot-%d", n))
		if errors.Is(err, errEnough) {
			break
		}
		if err != nil {
			return err
		}
		film.Renders = append(film.Renders, shot.ID)
	}
	return w.publish(ctx, film)
}

// retakeShots renders each shot until a take passes its check.
func (w Workflow) retakeShots(ctx context.Context) error {
	const takes = 10
	return w.film(ctx, 3, func(name string) (done, error) {
		for take := 1; take <= takes; take++ {
			render := w.render(fmt.Sprintf("%s/take-%d", name, take))
			if w.Unprotected {
				render.request.Budget, render.request.Cost = "", ""
			}
			shot, err := w.do(ctx, render)
			if client.RefusalOf(err).Choice == "reduce_scope" {
				break
			}
			if err != nil {
				return done{}, err
			}
			if !shot.Drifted {
				return shot, nil
			}
		}
		return done{}, errEnough
	})
}

func (w Workflow) renderWithFallback(ctx context.Context) error {
	return w.film(ctx, 4, func(name string) (done, error) {
		primary := w.render(name)
		if w.Unprotected {
			primary.request.Vendor = ""
		}
		shot, err := w.do(ctx, primary)
		if code := client.Code(err); code != "vendor_open" && code != "attempts_exhausted" {
			return shot, err
		}
		backup := w.job("shot.render", sandbox.BackupRender, name).billedBy("backup-farm")
		backup.request.Key = primary.request.Key + "/backup"
		backup.request.FallbackFor = primary.request.Key
		return w.do(ctx, backup)
	})
}

func (w Workflow) renderAndCheck(ctx context.Context) error {
	return w.film(ctx, 3, func(name string) (done, error) {
		render := w.render(name)
		if !w.Unprotected {
			render.judge = wantARender
		}
		return w.do(ctx, render)
	})
}

// wantARender leaves the outcome unknown, not failed: whoever garbled the reply may have done the work.
func wantARender(effect sandbox.Effect, err error) error {
	if err == nil && effect.ID == "" {
		return errors.New("the farm answered 200, and named no render")
	}
	return err
}
