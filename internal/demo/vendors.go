package demo

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/web/gateway/upstream"
)

//go:embed upstreams.yaml
var upstreamsFile []byte

// StartVendors serves the demo's shop and model on loopback, and returns the upstreams that the server needs for them.
// Call stop after the server has stopped, so that no call is cut off.
func (d *Demo) StartVendors(ctx context.Context) (upstreams []*upstream.Upstream, stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	v := &vendors{key: rand.Text(), say: environment{say: d.say}.narrator("shop")}
	variables := map[string]string{"VENDORS_URL": "http://" + listener.Addr().String(), "VENDORS_KEY": v.key}
	upstreams, err = upstream.Parse(upstreamsFile, func(name string) (string, bool) {
		value, found := variables[name]
		return value, found
	})
	if err != nil {
		return nil, nil, errors.Join(err, listener.Close())
	}
	server := &http.Server{Handler: v, ReadHeaderTimeout: 10 * time.Second}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // It returns when it is closed.
	return upstreams, func() {
		_ = server.Close() // No call is left to lose.
		serving.Wait()
	}, nil
}

// vendors is a shop and a model. Only the gateway has their key, so an agent has no other way to them.
type vendors struct {
	key     string
	say     cli.Say
	refunds atomic.Int64
}

func (v *vendors) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Header.Get("Authorization") != "Bearer "+v.key:
		http.Error(w, "the key is wrong", http.StatusUnauthorized)
	case r.URL.Path == "/v1/refunds":
		v.refund(w, r)
	case r.URL.Path == "/v1/chat/completions":
		advice := chatMessage{Role: "assistant", Content: "Apologise, and refund order 881 in full."}
		reply(w, chatAnswer{Choices: []chatChoice{{advice}}, Usage: chatUsage{Prompt: 600, Completion: 100}})
	default:
		http.NotFound(w, r)
	}
}

// refund pays whenever it is asked to, so a call that was sent twice would show. It pays the small refund too, but
// then fails, so the caller cannot tell that it did.
func (v *vendors) refund(w http.ResponseWriter, r *http.Request) {
	var asked refund
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		http.Error(w, "this is not a refund", http.StatusBadRequest)
		return
	}
	asked.ID = fmt.Sprintf("refund-%d", v.refunds.Add(1))
	v.say("paid %s for order %s", asked.Amount, asked.Order)
	if asked.Order == smallRefund.Order {
		http.Error(w, "the shop is down", http.StatusServiceUnavailable)
		return
	}
	reply(w, asked)
}

func reply(w http.ResponseWriter, answer any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // The caller may have left.
}

// refund is the shop's request and, with its ID, the answer.
type refund struct {
	ID     string      `json:"id,omitempty"`
	Order  string      `json:"order"`
	Amount json.Number `json:"amount"`
}

// These are the parts of OpenAI's chat format that the demo uses.
type (
	chatAnswer struct {
		Choices []chatChoice `json:"choices"`
		Usage   chatUsage    `json:"usage"`
	}
	chatChoice struct {
		Message chatMessage `json:"message"`
	}
	chatMessage struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	}
	chatUsage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
	}
)
