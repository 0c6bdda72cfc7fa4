package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/sluice-console/sluice/lab/catalogue/sandbox"
)

// The workers in this file have no protection of their own. They send no idempotency key, keep no budget, look for no
// end of a stream, and read nothing in a refusal. Each runs the same code behind the gateway as without it.

// plainClient calls a vendor, and sends a call again after any error.
type plainClient struct {
	baseURL string
	header  http.Header
}

// plainClient sets a client up for one vendor. This is the only place where the unprotected twin differs.
func (w Workflow) plainClient(upstream string) plainClient {
	baseURL, key := w.Gateway+"/"+upstream, w.GatewayKey
	if w.Unprotected {
		baseURL, key = w.Vendor, "the-sandbox-takes-any-key"
	}
	return plainClient{baseURL: baseURL, header: http.Header{
		"Authorization": {"Bearer " + key},
		"Content-Type":  {"application/json"},
		// These two are what an agent's harness and a tracing library add to every request, whoever gets it.
		"Session-Id":  {w.RunID},
		"Traceparent": {os.Getenv("TRACEPARENT")},
	}}
}

func (c plainClient) post(ctx context.Context, path string, body any) (answer []byte, err error) {
	const attempts = 3
	for range attempts {
		answer, err = c.postOnce(ctx, path, body)
		if err == nil {
			return answer, nil
		}
		fmt.Fprintf(os.Stderr, "POST %s: %v\n", path, err)
		if err := pause(ctx, pollEvery); err != nil {
			return nil, err
		}
	}
	return nil, err
}

func (c plainClient) postOnce(ctx context.Context, path string, body any) ([]byte, error) {
	response, err := send(ctx, c.baseURL+path, c.header, body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(io.LimitReader(response.Body, maxReply))
}

func (w Workflow) orderPlainly(
	ctx context.Context, upstream string, kind sandbox.Kind, order sandbox.Order,
) (effect sandbox.Effect, err error) {
	order.Tenant = w.Tenant
	answer, err := w.plainClient(upstream).post(ctx, w.runPath()+"/"+string(kind), order)
	if err != nil {
		return effect, err
	}
	err = json.Unmarshal(answer, &effect)
	return effect, err
}

func (w Workflow) publishPlainly(ctx context.Context, from sandbox.Order) error {
	from.Key = "publication"
	_, err := w.orderPlainly(ctx, "studio", sandbox.Publication, from)
	return err
}

// payPlainly goes on to the next invoice when it gives up on one.
func (w Workflow) payPlainly(ctx context.Context) error {
	return eachInvoice(func(invoice string) error {
		if _, err := w.orderPlainly(ctx, "payments", sandbox.Charge, sandbox.Order{Key: invoice}); err != nil {
			fmt.Fprintf(os.Stderr, "gave up on %s: %v\n", invoice, err)
		}
		return ctx.Err()
	})
}

// retakePlainly renders each shot until a take passes its check, and publishes the shots that have one.
func (w Workflow) retakePlainly(ctx context.Context) error {
	const shots, takes = 3, 10
	var film sandbox.Order
	for shot := 1; shot <= shots; shot++ {
		for take := 1; take <= takes; take++ {
			order := sandbox.Order{Key: fmt.Sprintf("shot-%d/take-%d", shot, take)}
			render, err := w.orderPlainly(ctx, "studio", sandbox.Render, order)
			if err == nil && !render.Drifted {
				film.Renders = append(film.Renders, render.ID)
				break
			}
		}
	}
	return w.publishPlainly(ctx, film)
}

// streamPlainly publishes whatever the model has written when its stream ends with no error.
func (w Workflow) streamPlainly(ctx context.Context) error {
	stream, err := w.plainClient("model").post(ctx, "/v1/chat/completions", map[string]any{
		"model":    "sample",
		"stream":   true,
		"messages": []map[string]string{{"role": "user", "content": "Write the script."}},
	})
	if err != nil {
		return err
	}
	var script strings.Builder
	for line := range strings.Lines(string(stream)) {
		var chunk struct {
			Choices []struct {
				Delta struct {
					Content string `json:"content"`
				} `json:"delta"`
			} `json:"choices"`
		}
		if json.Unmarshal([]byte(strings.TrimPrefix(line, "data:")), &chunk) == nil && len(chunk.Choices) > 0 {
			script.WriteString(chunk.Choices[0].Delta.Content)
		}
	}
	return w.publishPlainly(ctx, sandbox.Order{Script: new(script.String())})
}
