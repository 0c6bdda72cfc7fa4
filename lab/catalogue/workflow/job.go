package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/lab/catalogue/sandbox"
)

// job is one side effect: what the gate is asked, and what the vendor is then told.
type job struct {
	request client.ActionRequest
	kind    sandbox.Kind
	order   sandbox.Order
	// judge, if set, has the last word on what a call's reply and error mean.
	judge func(sandbox.Effect, error) error
}

// job describes a free side effect that the vendor applies once for each key.
func (w Workflow) job(action string, kind sandbox.Kind, name string) job {
	return job{kind: kind, order: sandbox.Order{Key: name, Tenant: w.Tenant}, request: client.ActionRequest{
		Key: w.RunID + "/" + name, Action: client.Action{Name: action, Args: map[string]string{"for": name}},
		Recovery: client.RecoverByRetrying, RunID: w.RunID, TraceID: w.TraceID,
	}}
}

func (j job) billedBy(vendor string) job {
	j.request.Vendor = vendor
	j.request.Budget = "virtual"
	j.request.Cost = "1.00"
	return j
}

func (w Workflow) render(name string) job {
	return w.job("shot.render", sandbox.Render, name).billedBy("render-farm")
}

// payment goes to a vendor that knows no idempotency keys, so a doubt is settled by asking it.
func (w Workflow) payment(invoice string) job {
	j := w.job("invoice.pay", sandbox.Charge, invoice).billedBy("payments")
	j.request.Recovery = client.RecoverByLookup
	j.request.Lookup = func(ctx context.Context) (client.Finding, error) {
		records, err := w.records(ctx)
		if err != nil {
			return client.Finding{}, err
		}
		if i := slices.IndexFunc(records.Effects, func(e sandbox.Effect) bool { return e.Key == invoice }); i >= 0 {
			return client.Finding{Applied: true, Value: records.Effects[i], RemoteID: records.Effects[i].ID}, nil
		}
		return client.Finding{}, nil
	}
	return j
}

func (w Workflow) publication(from sandbox.Order) job {
	j := w.job("work.publish", sandbox.Publication, "publication")
	from.Key, from.Tenant = j.order.Key, j.order.Tenant
	j.order = from
	return j
}

func (w Workflow) publish(ctx context.Context, from sandbox.Order) error {
	_, err := w.do(ctx, w.publication(from))
	return err
}

// done is a job that has succeeded.
type done struct {
	sandbox.Effect
	before bool // the gate had its result already
}

// do takes a job through the gate, and asks again after each bad attempt. The gate says when that has to stop.
func (w Workflow) do(ctx context.Context, j job) (done, error) {
	result := done{before: true}
	for {
		record, err := w.Sluice.Gate(ctx, j.request, func(ctx context.Context) (client.Result, error) {
			result.before = false
			return w.attempt(ctx, j)
		})
		switch {
		case err == nil:
			err = json.Unmarshal(record.Result, &result.Effect)
			return result, err
		case ctx.Err() != nil || (!errors.Is(err, client.ErrUnknown) && !errors.Is(err, client.ErrNotApplied)):
			return result, err
		}
	}
}

func (w Workflow) attempt(ctx context.Context, j job) (client.Result, error) {
	effect, err := w.place(ctx, j)
	if _, sure := refused(err); sure {
		err = client.NotApplied(err)
	}
	if j.judge != nil {
		err = j.judge(effect, err)
	}
	if err != nil {
		return client.Result{}, err
	}
	result := client.Result{Value: effect, RemoteID: effect.ID}
	if j.kind == sandbox.Render {
		result.Outputs = []client.Output{{Label: effect.ID, Checks: map[string]bool{"likeness": !effect.Drifted}}}
	}
	return result, nil
}
