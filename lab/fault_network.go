package lab

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice-console/sluice/lab/internal/httpfault"
	"github.com/sluice-console/sluice/lab/internal/tcpfault"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// armProxy has the boundary's HTTP proxy wait for the chosen call:
// to answer it with a fault, or to hold it while fire makes one.
func (t *trial) armProxy(life context.Context, fire func(), abort context.CancelCauseFunc) error {
	fault, err := t.withBody()
	if err != nil {
		t.editRun(func(run *report.Run) { run.Injection = report.InjectionFailed })
		return withStopCode("injection_failed", err)
	}
	change := t.faultChange()
	if !fault.Response.IsHTTP() {
		change.Name = t.name + "/trigger"
	}
	boundary, _ := t.plan.Boundary(fault.Boundary)
	intercept := func(primary, fallback httpfault.Interceptor) {
		t.http[fault.Boundary].Intercept(primary)
		if fault.Response == plan.StaleFallback {
			t.http[boundary.Fallback].Intercept(fallback)
		}
	}
	var injector *httpfault.Injector
	return t.mutate(life, mutation{
		Change: change,
		apply: func(context.Context) error {
			injector = httpfault.NewInjector(life, fault, t.hooks(life, fire, abort))
			intercept(injector.Intercept, injector.InterceptFallback)
			return nil
		},
		undo: func(context.Context) error {
			intercept(nil, nil)
			if injector != nil {
				t.addProofs(injector.Close())
			}
			return nil
		},
	})
}

// withBody returns the fault with the reply that it will serve.
// A stale one is by default what the control run was told.
func (t *trial) withBody() (fault plan.Fault, err error) {
	fault = t.fault
	fault.Body, err = t.caller(t.name).Expand(fault.Body)
	if err != nil {
		return fault, err
	}
	if fault.Response != plan.StaleFallback {
		return fault, nil
	}
	fault.Body = cmp.Or(fault.Body, t.stale.Body())
	if fault.Body == "" {
		return fault, stopf("injection_failed",
			"the control run got no reply from %s to serve as a stale one; give fault.body", fault.Boundary)
	}
	return fault, nil
}

func (t *trial) hooks(ctx context.Context, fire func(), abort context.CancelCauseFunc) httpfault.Hooks {
	return httpfault.Hooks{
		Fired: func() { t.markFired(time.Now()) },
		Admit: meter{t.experiment, t.fault.Boundary}.Admit,
		AtCall: func() bool {
			fire()
			return t.fault.Response != plan.Kill && ctx.Err() == nil
		},
		Restart: func() error {
			err := t.restartService(ctx, t.fault.Service)
			if err != nil {
				abort(withStopCode("injection_failed", err))
			}
			return err
		},
	}
}

// addToxic names the toxic for this run, so that removing it can touch no other.
func (t *trial) addToxic(ctx context.Context) error {
	proxy := t.tcp[t.fault.Boundary]
	witness := tcpfault.NewWitness(t.fault)
	change := t.faultChange()
	change.Toxiproxy = proxy.outside
	change.Proxy = proxy.name
	change.Toxic = "sluice-" + t.id + "-" + t.name
	return t.mutate(ctx, mutation{
		Change: change,
		apply: func(ctx context.Context) error {
			began := time.Now()
			// A request that is cut off could still land after the rollback has found nothing to remove.
			if err := proxy.api.AddToxic(context.WithoutCancel(ctx), proxy.name, change.Toxic, t.fault); err != nil {
				return err
			}
			proxy.relay.Watch(witness)
			t.markFired(began)
			return nil
		},
		undo: func(ctx context.Context) error {
			proxy.relay.Watch(nil)
			symptoms, traffic := witness.Testify()
			t.addProofs(symptoms)
			if !traffic && t.fired.raised() { // the toxic was there, and nothing met it
				t.editRun(func(run *report.Run) { run.Injection = "" })
			}
			return proxy.api.RemoveToxic(ctx, proxy.name, change.Toxic)
		},
	})
}
