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
func (c *Client) Gate(ctx context.Context, r ActionRequest, work func(ctx context.Context) (Result, error)) (ActionRecord, error) {
	grant, err := c.awaitGrant(ctx, r)
	if err != nil || !grant.Proceed {
		return grant.ActionRecord, err
	}
	returned := false
	defer func() {
		if !returned { // the panic goes on, and if this report is lost the lease says the same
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
	if outcome == Unknown || record.State == Running { // Sluice has not heard
		return record, errors.Join(ErrUnknown, failure, err)
	}
	return record, errors.Join(failure, err)
}

func outcomeOf(failure error) ActionState {
	var timeout interface{ Timeout() bool }
	switch {
	case failure == nil:
		return Succeeded
	case errors.Is(failure, context.Canceled), errors.Is(failure, ErrLeaseEnded), errors.As(failure, &timeout) && timeout.Timeout():
		return Unknown
	case errors.Is(failure, ErrNotApplied):
		return Failed
	default:
		return Unknown
	}
}

func (c *Client) underLease(ctx context.Context, grant Grant, work func(context.Context) (Result, error)) (Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var heart sync.WaitGroup
	defer heart.Wait()
	defer cancel(nil)
	heart.Go(func() {
		c.beat(ctx, grant)
		cancel(ErrLeaseEnded)
	})
	return work(ctx)
}

// beat renews a lease until it ends or ctx does.
func (c *Client) beat(ctx context.Context, grant Grant) {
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

// finish reports an outcome even if ctx has ended. A result that cannot be stored does not lose the outcome.
func (c *Client) finish(ctx context.Context, grant Grant, outcome ActionState, result Result) (ActionRecord, error) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(reportGrace, cancel) })()

	record, err := c.ReportResult(lingering, grant, outcome, result)
	for _, less := range []Result{{Cost: result.Cost}, {}} {
		if err == nil || record.ID != "" || isTransient(err) || lingering.Err() != nil {
			break
		}
		record, _ = c.ReportResult(lingering, grant, outcome, less) // the first error names the cause
	}
	if record.ID == "" {
		record = grant.ActionRecord
	}
	return record, err
}
