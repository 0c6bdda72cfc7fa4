package client_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/webtest"
)

type gatedWork = func(context.Context) (client.Result, error)

// fixture is a real server, with a client for an agent and one for an admin.
type fixture struct {
	*webtest.Site
	agent, admin *client.Client
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	site := webtest.SQLite(t)
	return fixture{
		Site:  site,
		agent: site.Client(site.MachineToken("payer", policy.Agent)),
		admin: site.Client(site.PersonalToken(site.Person("dana", policy.Admin))),
	}
}

// over makes a client send its requests through network.
func over(network http.RoundTripper) client.Option {
	return client.WithHTTPClient(&http.Client{Transport: network})
}

func payment(key string) client.ActionRequest {
	return client.ActionRequest{Key: key, Action: client.Action{Name: "pay", Args: key}}
}

func endsWith(err error) gatedWork {
	return func(context.Context) (client.Result, error) { return client.Result{Value: "receipt"}, err }
}

func mustNotRun(t *testing.T) gatedWork {
	return func(context.Context) (client.Result, error) {
		t.Error("the work ran")
		return client.Result{}, nil
	}
}

// awaitEvents returns once the project has that many events of a type.
func awaitEvents(s *webtest.Site, eventType string, count int) {
	enough := func() (bool, error) { return len(s.Events(eventType)) >= count, nil }
	s.OK(s.Store.Await(s.T.Context(), s.Project, "", time.Minute, enough))
}

func TestGateRunsWorkOnceAndThenGivesItsResult(t *testing.T) {
	f := newFixture(t)
	for _, work := range []gatedWork{endsWith(nil), mustNotRun(t)} {
		record, err := f.agent.Gate(t.Context(), payment("a"), work)
		f.OK(err)
		if record.State != client.Succeeded || string(record.Result) != `"receipt"` {
			t.Errorf("got %+v", record)
		}
	}
}

func TestGateSaysFailedOnlyWhenItIsSure(t *testing.T) {
	f := newFixture(t)
	for cause, want := range map[error]client.ActionState{
		client.NotApplied(errors.New("card declined")): client.Failed,
		errors.New("connection reset"):                 client.Unknown,
		client.NotApplied(context.DeadlineExceeded):    client.Unknown,
		client.NotApplied(context.Canceled):            client.Unknown,
	} {
		record, err := f.agent.Gate(t.Context(), payment(cause.Error()), endsWith(cause))
		saysUnknown := errors.Is(err, client.ErrUnknown)
		if record.State != want || !errors.Is(err, cause) || saysUnknown != (want == client.Unknown) {
			t.Errorf("%v left it %s, with %v", cause, record.State, err)
		}
	}
}

func TestGateReportsACancellationAndAPanicAsUnknown(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	_, _ = f.agent.Gate(ctx, payment("cancelled"), func(ctx context.Context) (client.Result, error) {
		cancel()
		return client.Result{}, ctx.Err()
	})
	defer func() {
		if cause := recover(); cause != "boom" || len(f.Events("action.unknown")) != 2 {
			t.Errorf("recovered %v, with %d unknown", cause, len(f.Events("action.unknown")))
		}
	}()
	_, _ = f.agent.Gate(t.Context(), payment("panicked"), func(context.Context) (client.Result, error) { panic("boom") })
}

func TestGateKeepsTheOutcomeOfAResultThatCannotBeStored(t *testing.T) {
	f := newFixture(t)
	record, err := f.agent.Gate(t.Context(), payment("a"), func(context.Context) (client.Result, error) {
		return client.Result{Value: strings.Repeat("x", 2<<20), Cost: "1.5"}, nil
	})
	if err == nil || record.State != client.Succeeded || record.Spent != "1.50" {
		t.Errorf("got %s for %s, with %v", record.State, record.Spent, err)
	}
}

func TestGateRenewsTheLeaseAndStopsWorkThatLosesIt(t *testing.T) {
	f := newFixture(t)
	request := payment("a")
	request.Lease = client.Duration(3 * time.Second)
	record, err := f.agent.Gate(t.Context(), request, func(ctx context.Context) (client.Result, error) {
		f.Advance(time.Second)
		awaitEvents(f.Site, "action.extended", 1)
		f.Advance(time.Minute)
		<-ctx.Done()
		return client.Result{}, context.Cause(ctx)
	})
	if record.State != client.Unknown || !errors.Is(err, client.ErrLeaseEnded) {
		t.Errorf("got %s, with %v", record.State, err)
	}
}

// lossyNetwork loses the first reply, and lets something happen meanwhile.
type lossyNetwork struct {
	lost      atomic.Bool
	meanwhile func()
}

func (n *lossyNetwork) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := webtest.Transport.RoundTrip(r)
	if err != nil || n.lost.Swap(true) {
		return response, err
	}
	n.meanwhile()
	return nil, errors.Join(errors.New("the reply was lost"), response.Body.Close())
}

func TestALostGrantCostsNoOperatorAnything(t *testing.T) {
	f := newFixture(t)
	token := f.MachineToken("unlucky", policy.Agent)
	for delay, attempts := range map[time.Duration]int{time.Second: 1, time.Hour: 2} {
		network := &lossyNetwork{meanwhile: func() { f.Advance(delay) }}
		unlucky := client.New(f.URL, token, over(network))
		record, err := unlucky.Gate(t.Context(), payment(delay.String()), endsWith(nil))
		f.OK(err)
		if record.State != client.Succeeded || record.Attempts != attempts || record.InDoubt {
			t.Errorf("after %s: %+v", delay, record)
		}
	}
}

func TestGateLooksUpAnUnknownOutcome(t *testing.T) {
	f := newFixture(t)
	applied := false
	request := payment("a")
	request.Recovery = client.RecoverByLookup
	request.NoWait = true
	request.Lookup = func(context.Context) (client.Finding, error) {
		return client.Finding{Applied: applied, Value: "found"}, nil
	}
	_, _ = f.agent.Gate(t.Context(), request, endsWith(errors.New("reset")))
	if _, err := f.agent.Gate(t.Context(), request, mustNotRun(t)); client.Code(err) != "lookup_required" {
		t.Fatalf("an early lookup gave %v", err)
	}
	f.Advance(2 * time.Minute)
	_, _ = f.agent.Gate(t.Context(), request, endsWith(errors.New("reset again")))
	applied = true
	record, err := f.agent.Gate(t.Context(), request, mustNotRun(t))
	f.OK(err)
	if record.Attempts != 2 || string(record.Result) != `"found"` {
		t.Errorf("got %+v", record)
	}
}

func TestGateWaitsForABudgetOwnersAnswer(t *testing.T) {
	f := newFixture(t)
	_, err := f.admin.CreateBudget(t.Context(), client.BudgetRequest{Name: "pay", Ceiling: "1"})
	f.OK(err)
	request := payment("a")
	request.Budget, request.Cost = "pay", "5"
	ended := make(chan error)
	go func() {
		_, err := f.agent.Gate(t.Context(), request, mustNotRun(t))
		ended <- err
	}()
	awaitEvents(f.Site, "budget.exhausted", 1)
	_, err = f.admin.TopUp(t.Context(), "pay", client.TopUp{Key: "k", Amount: "1", Reason: "not enough"})
	f.OK(err)
	awaitEvents(f.Site, "budget.exhausted", 2)
	second := f.Events("review.opened")[1].Subject
	_, err = f.admin.Decide(t.Context(), second, client.Ballot{Choice: "reduce_scope", Revision: 1})
	f.OK(err)
	if client.RefusalOf(<-ended).Choice != "reduce_scope" {
		t.Error("the worker was not told the owner's answer")
	}
}

func TestGateDoesNotWaitOutAHalt(t *testing.T) {
	f := newFixture(t)
	halt, err := f.admin.Halt(t.Context(), client.HaltRequest{Reason: "looking"})
	f.OK(err)
	if _, err := f.agent.Gate(t.Context(), payment("a"), mustNotRun(t)); client.Code(err) != "halted" {
		t.Errorf("got %v", err)
	}
	f.OK(f.admin.LiftHalt(t.Context(), halt.ID))
	_, err = f.agent.Gate(t.Context(), payment("a"), endsWith(nil))
	f.OK(err)
}
