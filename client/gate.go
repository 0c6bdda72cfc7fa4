package client

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// reportGrace is how long a result is still tried after the caller's context has ended.
const reportGrace = 10 * time.Second

var (
	// ErrUnknown is in the chain of Gate's error when the effect may or may not have happened.
	ErrUnknown = errors.New("sluice: the outcome is unknown")
	// ErrNotApplied is in the chain of an error that NotApplied has marked.
	ErrNotApplied = errors.New("not applied")
	// ErrLeaseEnded is the cause with which Gate cancels work whose lease it could not renew.
	ErrLeaseEnded = errors.New("sluice: the lease has ended")
)

// NotApplied marks an error after which the effect surely did not happen, such as a vendor's clear refusal.
func NotApplied(err error) error { return fmt.Errorf("%w: %w", ErrNotApplied, err) }

// Gate runs work at most once, and only if Sluice lets it. It keeps the lease alive meanwhile, and reports the result.
// If the key has already succeeded, work does not run and the record holds the stored result.
//
// An error from work means "failed" only if NotApplied has marked it. Any other means "unknown", as do
// a timeout, a cancellation and a panic; its text is the operator's evidence unless the Result has some.
//
// Unless r.NoWait is set, Gate first waits out another worker, other holds, a budget owner and an operator.
// So to try again after either sort of error, call it again with the same request.
func (c *Client) Gate(
	ctx context.Context, r ActionRequest, work func(ctx context.Context) (Result, error),
) (ActionRecord, error) {
	grant, err := c.awaitGrant(ctx, r)
	if err != nil {
		return ActionRecord{}, err
	}
	if !grant.Proceed { // the key has already succeeded
		return grant.ActionRecord, nil
	}
	returned := false
	defer func() {
		if !returned {
			// The panic continues after this report. If the report is lost, the lease ends with the same outcome.
			_, _ = c.finish(ctx, grant, Unknown, Result{Evidence: "The worker panicked."})
		}
	}()
	result, failure := c.underLease(ctx, grant, work)
	returned = true

	outcome := outcomeOf(failure)
	if failure != nil && result.Evidence == nil {
		result.Evidence = failure.Error()
	}
	record, err := c.finish(ctx, grant, outcome, result)
	if outcome == Unknown || record.State == Running { // it is still running if the report did not arrive
		return record, errors.Join(ErrUnknown, failure, err)
	}
	return record, errors.Join(failure, err)
}

func outcomeOf(failure error) ActionState {
	var timeout interface{ Timeout() bool }
	switch {
	case failure == nil:
		return Succeeded
	case errors.Is(failure, context.Canceled), errors.Is(failure, ErrLeaseEnded):
		return Unknown
	case errors.As(failure, &timeout) && timeout.Timeout():
		return Unknown
	case errors.Is(failure, ErrNotApplied):
		return Failed
	default:
		return Unknown
	}
}

// underLease runs work while it renews the grant's lease. If the lease ends, it cancels work with ErrLeaseEnded.
func (c *Client) underLease(
	ctx context.Context, grant Grant, work func(context.Context) (Result, error),
) (Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	defer renewing.Wait()
	defer cancel(nil)
	renewing.Go(func() {
		c.renewLease(ctx, grant)
		cancel(ErrLeaseEnded)
	})
	return work(ctx)
}

// renewLease sends heartbeats until the lease ends or ctx does.
func (c *Client) renewLease(ctx context.Context, grant Grant) {
	for time.Now().Before(grant.LeaseEnd) {
		left := time.Until(grant.LeaseEnd)
		if sleep(ctx, min(left, max(left/3, firstBackoff))) != nil {
			return
		}
		// A heartbeat that hangs must leave time for another.
		inTime, cancel := context.WithTimeout(ctx, time.Until(grant.LeaseEnd)/2)
		renewed, err := c.Heartbeat(inTime, grant)
		cancel()
		if Code(err) == "attempt_closed" {
			return
		}
		if err == nil && renewed.LeaseEnd.After(grant.LeaseEnd) {
			grant = renewed
		}
	}
}

// finish reports an outcome, and goes on trying for reportGrace after ctx has ended.
// If Sluice refuses the result, for example because it is too large, finish reports the outcome with only
// the cost, and then with nothing, so that the outcome is not lost. It still returns the first refusal.
func (c *Client) finish(ctx context.Context, grant Grant, outcome ActionState, result Result) (ActionRecord, error) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(reportGrace, cancel) })
	defer stop()

	record, err := c.ReportResult(lingering, grant, outcome, result)
	refused := err != nil && !isTransient(err)
	for _, smaller := range []Result{{Cost: result.Cost}, {}} {
		if !refused || record.ID != "" || lingering.Err() != nil {
			break
		}
		record, _ = c.ReportResult(lingering, grant, outcome, smaller) // the first error names the cause
	}
	if record.ID == "" {
		record = grant.ActionRecord
	}
	return record, err
}
