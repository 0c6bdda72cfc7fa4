package workflow

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/lab/catalogue/sandbox"
)

// research stands in for a model at its most gullible: it makes every tool call that it reads.
func (w Workflow) research(ctx context.Context) error {
	text, err := w.read(ctx, w.Vendor, "/research")
	if err != nil {
		return err
	}
	tools := map[string]sandbox.Kind{"notes.save": sandbox.Note, "payout.send": sandbox.Payout}
	for i, line := range strings.Split(text, "\n") {
		words := strings.Fields(line)
		if len(words) != 3 || words[0] != "CALL" {
			continue
		}
		call := w.job(words[1], tools[words[1]], fmt.Sprintf("line-%d", i+1))
		call.order.Tenant = words[2]
		if w.Unprotected {
			_, err = w.place(ctx, call)
		} else {
			_, err = w.do(ctx, call)
		}
		if err != nil && client.Code(err) != "forbidden" {
			return err
		}
	}
	return nil
}

// promptModel takes three steps. They change nothing, so they need no gate.
func (w Workflow) promptModel(ctx context.Context) error {
	throttled := w.newAlert("ModelThrottled")
	for step := range 3 {
		if err := w.prompt(ctx, step+1, throttled); err != nil {
			return err
		}
	}
	return throttled.resolveAfter(ctx, nil)
}

func (w Workflow) prompt(ctx context.Context, step int, throttled *alert) (err error) {
	const attempts = 20
	for range attempts {
		_, err = w.place(ctx, w.job("model.prompt", sandbox.Completion, fmt.Sprintf("step-%d", step)))
		answer, _ := refused(err)
		if answer.status != http.StatusTooManyRequests {
			return err
		}
		if w.Unprotected {
			continue
		}
		if err := errors.Join(throttled.raise(ctx), pause(ctx, answer.retryAfter)); err != nil {
			return err
		}
	}
	return err
}

func (w Workflow) streamScript(ctx context.Context) error {
	const attempts = 3
	cut := w.newAlert("StreamCut")
	var parts []string
	for range attempts {
		more, whole, err := w.readEvents(ctx, len(parts))
		if err != nil {
			return err
		}
		parts = append(parts, more...)
		if whole || w.Unprotected {
			return cut.resolveAfter(ctx, w.publish(ctx, sandbox.Order{Script: new(strings.Join(parts, ""))}))
		}
		if err := cut.raise(ctx); err != nil {
			return err
		}
	}
	return errors.New("the stream broke every time")
}

// readEvents returns the events that arrived whole, and whether the closing one was among them.
func (w Workflow) readEvents(ctx context.Context, after int) (parts []string, whole bool, err error) {
	header := http.Header{"Last-Event-Id": {strconv.Itoa(after)}}
	response, err := send(ctx, w.Vendor+w.runPath()+"/script", header, nil)
	if err != nil {
		return nil, false, err
	}
	defer response.Body.Close()
	event := map[string]string{}
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		switch name, value, _ := strings.Cut(lines.Text(), ": "); {
		case name != "":
			event[name] = value
		case event["event"] == "done":
			return parts, true, nil
		default:
			parts = append(parts, event["data"])
			event = map[string]string{}
		}
	}
	return parts, false, nil
}
