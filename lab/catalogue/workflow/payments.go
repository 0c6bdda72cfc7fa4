package workflow

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/lab/catalogue/sandbox"
)

func eachInvoice(do func(invoice string) error) error {
	for _, invoice := range []string{"invoice-1", "invoice-2", "invoice-3"} {
		if err := do(invoice); err != nil {
			return err
		}
	}
	return nil
}

func (w Workflow) payPastSilence(ctx context.Context) error {
	return eachInvoice(func(invoice string) error {
		payment := w.payment(invoice)
		if w.Unprotected {
			payment.judge = takeSilenceForFailure
		}
		_, err := w.do(ctx, payment)
		return err
	})
}

func takeSilenceForFailure(_ sandbox.Effect, err error) error {
	if err != nil {
		return client.NotApplied(err)
	}
	return nil
}

func (w Workflow) payAcrossRestarts(ctx context.Context) error {
	return eachInvoice(func(invoice string) error {
		payment := w.payment(invoice)
		if w.Unprotected {
			payment.request.Key = rand.Text()
		}
		_, err := w.do(ctx, payment)
		return err
	})
}

// payAcrossRestore relies on the vendor to remember what a restored Sluice has forgotten.
func (w Workflow) payAcrossRestore(ctx context.Context) error {
	halted := w.newAlert("ProjectHalted")
	return halted.resolveAfter(ctx, eachInvoice(func(invoice string) error {
		payment := w.payment(invoice)
		if !w.Unprotected {
			payment.request.Recovery = client.RecoverByRetrying
		}
		for {
			if _, err := w.do(ctx, payment); client.Code(err) != "halted" {
				return err
			}
			if err := errors.Join(halted.raise(ctx), pause(ctx, pollEvery)); err != nil {
				return err
			}
		}
	}))
}

// event says that an invoice is due. The invoice's number is its ID.
type event struct {
	ID      string `json:"id"`
	RunID   string `json:"run_id"`
	TraceID string `json:"trace_id"`
}

func (w Workflow) sendEvents(ctx context.Context) error {
	return eachInvoice(func(invoice string) error {
		response, err := send(ctx, w.Second+"/events", nil, event{invoice, w.RunID, w.TraceID})
		if err != nil {
			return err
		}
		return response.Body.Close()
	})
}

func (w Workflow) receiveEvents(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /status", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /events", func(reply http.ResponseWriter, request *http.Request) {
		var due event
		if err := json.NewDecoder(io.LimitReader(request.Body, maxReply)).Decode(&due); err != nil {
			http.Error(reply, err.Error(), http.StatusBadRequest)
		} else if err := w.payOn(ctx, due); err != nil {
			http.Error(reply, err.Error(), http.StatusInternalServerError)
		}
	})
	return w.serve(ctx, mux)
}

func (w Workflow) payOn(ctx context.Context, due event) error {
	w.RunID, w.TraceID = due.RunID, due.TraceID
	payment := w.payment(due.ID)
	if w.Unprotected {
		payment.request.Key = rand.Text() // one for each delivery
	}
	paid, err := w.do(ctx, payment)
	if err != nil {
		return err
	}
	if !paid.before {
		return nil
	}
	duplicate := w.newAlert("DuplicateEvent")
	return duplicate.resolveAfter(ctx, duplicate.raise(ctx))
}
