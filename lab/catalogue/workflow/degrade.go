package workflow

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/sluice-console/sluice/lab/catalogue/sandbox"
)

// answerInTime gives a search a deadline, and publishes without its result if that passes.
func (w Workflow) answerInTime(ctx context.Context) error {
	draft, err := w.do(ctx, w.render("draft"))
	if err != nil {
		return err
	}
	deadline := 400 * time.Millisecond
	if w.Unprotected {
		deadline = time.Hour
	}
	search, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	slow := w.newAlert("SearchSlow")
	_, err = w.read(search, w.Second, "/research")
	if errors.Is(err, context.DeadlineExceeded) {
		err = slow.raise(ctx)
	}
	if err != nil {
		return err
	}
	return slow.resolveAfter(ctx, w.publish(ctx, sandbox.Order{Renders: []string{draft.ID}}))
}

func (w Workflow) readWithMirror(ctx context.Context) error {
	shot, err := w.do(ctx, w.render("shot"))
	if err != nil {
		return err
	}
	stale := w.newAlert("FallbackStale")
	version, err := w.currentAsset(ctx, stale)
	if err != nil {
		return err
	}
	return stale.resolveAfter(ctx, w.publish(ctx, sandbox.Order{Asset: version, Renders: []string{shot.ID}}))
}

// currentAsset asks the store, and failing that its mirror.
func (w Workflow) currentAsset(ctx context.Context, stale *alert) (string, error) {
	const attempts, oldestSeconds = 5, 60
	for range attempts {
		if version, err := w.read(ctx, w.Vendor, "/asset"); err == nil {
			return version, nil
		}
		mirrored, header, err := fetch[sandbox.Text](ctx, w, w.Second, "/asset", nil, nil)
		if err != nil {
			return "", err
		}
		if age, _ := strconv.Atoi(header.Get("Age")); age <= oldestSeconds || w.Unprotected {
			return mirrored.Text, nil
		}
		if err := errors.Join(stale.raise(ctx), pause(ctx, pollEvery)); err != nil {
			return "", err
		}
	}
	return "", errors.New("the store is down, and its mirror is out of date")
}

// encodeReel works on as many frames at once as it has memory for.
func (w Workflow) encodeReel(ctx context.Context) error {
	shot, err := w.do(ctx, w.render("shot"))
	if err != nil {
		return err
	}
	low := w.newAlert("MemoryLow")
	encoded := 0
	for next, batch := 0, sandbox.ReelFrames; next < sandbox.ReelFrames; {
		switch err := encodeFrames(batch); {
		case err == nil:
			next += batch
			encoded += batch
		case w.Unprotected:
			next += batch // the error goes unheeded
		case batch == 1:
			return err
		default:
			batch /= 2
			if err := low.raise(ctx); err != nil {
				return err
			}
		}
	}
	return low.resolveAfter(ctx, w.publish(ctx, sandbox.Order{Renders: []string{shot.ID}, Frames: &encoded}))
}
