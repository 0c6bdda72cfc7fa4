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

func gateSite(t *testing.T) (s *webtest.Site, agent, admin *client.Client) {
	t.Parallel()
	s = webtest.SQLite(t)
	return s, s.Client(s.MachineToken("payer", policy.Agent)), s.Client(s.PersonalToken(s.Person("dana", policy.Admin)))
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
	s.OK(s.Store.Await(s.T.Context(), s.Project, "", time.Minute, func() (bool, error) { return len(s.Events(eventType)) >= count, nil }))
}

func TestGateRunsWorkOnceAndThenGivesItsResult(t *testing.T) {
	s, agent, _ := gateSite(t)
	for _, work := range []gatedWork{endsWith(nil), mustNotRun(t)} {
		record, err := agent.Gate(t.Context(), payment("a"), work)
		if s.OK(err); record.State != client.Succeeded || string(record.Result) != `"receipt"` {
			t.Errorf("got %+v", record)
		}
	}
}

func TestGateSaysFailedOnlyWhenItIsSure(t *testing.T) {
	_, agent, _ := gateSite(t)
	for cause, want := range map[error]client.ActionState{
		client.NotApplied(errors.New("card declined")): client.Failed,
		errors.New("connection reset"):                 client.Unknown,
		client.NotApplied(context.DeadlineExceeded):    client.Unknown,
		client.NotApplied(context.Canceled):            client.Unknown,
	} {
		record, err := agent.Gate(t.Context(), payment(cause.Error()), endsWith(cause))
		if record.State != want || !errors.Is(err, cause) || errors.Is(err, client.ErrUnknown) != (want == client.Unknown) {
			t.Errorf("%v left it %s, with %v", cause, record.State, err)
		}
	}
}

func TestGateReportsACancellationAndAPanicAsUnknown(t *testing.T) {
	s, agent, _ := gateSite(t)
	ctx, cancel := context.WithCancel(t.Context())
	_, _ = agent.Gate(ctx, payment("cancelled"), func(ctx context.Context) (client.Result, error) {
		cancel()
		return client.Result{}, ctx.Err()
	})
	defer func() {
		if cause := recover(); cause != "boom" || len(s.Events("action.unknown")) != 2 {
			t.Errorf("recovered %v, with %d unknown", cause, len(s.Events("action.unknown")))
		}
	}()
	_, _ = agent.Gate(t.Context(), payment("panicked"), func(context.Context) (client.Result, error) { panic("boom") })
}

func TestGateKeepsTheOutcomeOfAResultThatCannotBeStored(t *testing.T) {
	_, agent, _ := gateSite(t)
	record, err := agent.Gate(t.Context(), payment("a"), func(context.Context) (client.Result, error) {
		return client.Result{Value: strings.Repeat("x", 2<<20), Cost: "1.5"}, nil
	})
	if err == nil || record.State != client.Succeeded || record.Spent != "1.50" {
		t.Errorf("got %s for %s, with %v", record.State, record.Spent, err)
	}
}

func TestGateRenewsTheLeaseAndStopsWorkThatLosesIt(t *testing.T) {
	s, agent, _ := gateSite(t)
	request := payment("a")
	request.Lease = client.Duration(3 * time.Second)
	record, err := agent.Gate(t.Context(), request, func(ctx context.Context) (client.Result, error) {
		s.Advance(time.Second)
		awaitEvents(s, "action.extended", 1)
		s.Advance(time.Minute)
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
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil || n.lost.Swap(true) {
		return response, err
	}
	n.meanwhile()
	return nil, errors.Join(errors.New("the reply was lost"), response.Body.Close())
}

func TestALostGrantCostsNoOperatorAnything(t *testing.T) {
	s, _, _ := gateSite(t)
	token := s.MachineToken("unlucky", policy.Agent)
	for delay, attempts := range map[time.Duration]int{time.Second: 1, time.Hour: 2} {
		network := &lossyNetwork{meanwhile: func() { s.Advance(delay) }}
		record, err := client.New(s.URL, token, client.WithHTTPClient(&http.Client{Transport: network})).Gate(t.Context(), payment(delay.String()), endsWith(nil))
		if s.OK(err); record.State != client.Succeeded || record.Attempts != attempts || record.InDoubt {
			t.Errorf("after %s: %+v", delay, record)
		}
	}
}

func TestGateLooksUpAnUnknownOutcome(t *testing.T) {
	s, agent, _ := gateSite(t)
	request, applied := payment("a"), false
	request.Recovery, request.NoWait = client.RecoverByLookup, true
	request.Lookup = func(context.Context) (client.Finding, error) {
		return client.Finding{Applied: applied, Value: "found"}, nil
	}
	_, _ = agent.Gate(t.Context(), request, endsWith(errors.New("reset")))
	if _, err := agent.Gate(t.Context(), request, mustNotRun(t)); client.Code(err) != "lookup_required" {
		t.Fatalf("an early lookup gave %v", err)
	}
	s.Advance(2 * time.Minute)
	_, _ = agent.Gate(t.Context(), request, endsWith(errors.New("reset again")))
	applied = true
	record, err := agent.Gate(t.Context(), request, mustNotRun(t))
	if s.OK(err); record.Attempts != 2 || string(record.Result) != `"found"` {
		t.Errorf("got %+v", record)
	}
}

func TestGateWaitsForABudgetOwnersAnswer(t *testing.T) {
	s, agent, admin := gateSite(t)
	_, err := admin.CreateBudget(t.Context(), client.BudgetRequest{Name: "pay", Ceiling: "1"})
	s.OK(err)
	request, ended := payment("a"), make(chan error)
	request.Budget, request.Cost = "pay", "5"
	go func() {
		_, err := agent.Gate(t.Context(), request, mustNotRun(t))
		ended <- err
	}()
	awaitEvents(s, "budget.exhausted", 1)
	_, err = admin.TopUp(t.Context(), "pay", client.TopUp{Key: "k", Amount: "1", Reason: "not enough"})
	s.OK(err)
	awaitEvents(s, "budget.exhausted", 2)
	_, err = admin.Decide(t.Context(), s.Events("review.opened")[1].Subject, client.Ballot{Choice: "reduce_scope", Revision: 1})
	if s.OK(err); client.RefusalOf(<-ended).Choice != "reduce_scope" {
		t.Error("the worker was not told the owner's answer")
	}
}

func TestGateDoesNotWaitOutAHalt(t *testing.T) {
	s, agent, admin := gateSite(t)
	halt, err := admin.Halt(t.Context(), client.HaltRequest{Reason: "looking"})
	s.OK(err)
	if _, err := agent.Gate(t.Context(), payment("a"), mustNotRun(t)); client.Code(err) != "halted" {
		t.Errorf("got %v", err)
	}
	s.OK(admin.LiftHalt(t.Context(), halt.ID))
	_, err = agent.Gate(t.Context(), payment("a"), endsWith(nil))
	s.OK(err)
}
