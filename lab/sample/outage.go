package sample

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-console/sluice/client"
)

// Outage renders a trailer's shots while its vendor breaks down. Two calls time out and may have
// been charged, the breaker opens, and later shots fall back to another vendor. Once a person has
// settled the two, the vendor comes back, probes close the breaker, and the incidents resolve.
type Outage struct {
	Agent   *client.Client
	Monitor *client.Client
	Tracer  *Tracer
	Budget  string
	Say     func(format string, args ...any)
	// Beat is the unit of the story's pace.
	Beat time.Duration
}

const (
	outageRun      = "trailer"
	outageService  = "renderer"
	outageSpan     = "render.submit"
	outageVendor   = "acme-render"
	outageFallback = "nova-render"
)

// vendorFault is how the vendor fails. Its text is the error type that spans and alerts carry.
type vendorFault string

const (
	vendorWorks   vendorFault = ""
	vendorHangs   vendorFault = "Timeout"
	vendorRefuses vendorFault = "503"
)

func (f vendorFault) Error() string { return "the vendor's answer: " + string(f) }

// Run tells the story once.
func (o Outage) Run(ctx context.Context) error {
	doubted, alerts, err := o.breakDown(ctx)
	if err != nil {
		return err
	}
	o.Say("%s is down, and %d shots may have been charged: follow it under Incidents", outageVendor, len(doubted))
	for _, action := range doubted {
		if err := o.awaitOperator(ctx, action, alerts); err != nil {
			return err
		}
	}
	o.Say("both outcomes are settled, so the outage is contained; %s will be back shortly", outageVendor)
	if err := o.pause(ctx, 20); err != nil {
		return err
	}
	for _, shot := range []int{3, 4, 9, 10, 11} { // one that was found applied is not rendered again
		if err := o.renderWhenAllowed(ctx, o.request(shot)); err != nil {
			return err
		}
	}
	o.Say("%s is back and its breaker has closed; the trailer is rendered", outageVendor)
	// The monitor watches a little longer. By then the work has gone quiet, so the incident ends contained.
	if err := o.pause(ctx, 12); err != nil {
		return err
	}
	return o.allClear(ctx, alerts)
}

// breakDown renders the first shots, as the vendor first works, then hangs, then refuses.
func (o Outage) breakDown(ctx context.Context) (doubted []client.ActionRecord, alerts []client.Alert, err error) {
	faults := []vendorFault{
		vendorWorks, vendorWorks,
		vendorHangs, vendorHangs,
		vendorRefuses, vendorRefuses, vendorRefuses, vendorRefuses,
	}
	for i, fault := range faults {
		request := o.request(i + 1)
		record, err := o.render(ctx, request, fault)
		switch {
		case errors.Is(err, client.ErrUnknown):
			doubted = append(doubted, record)
			err = nil
		case errors.Is(err, client.ErrNotApplied):
			err = o.renderWhenAllowed(ctx, viaFallback(request, request.Key))
		case client.Code(err) == "vendor_open":
			err = o.renderWhenAllowed(ctx, viaFallback(request, outageVendor))
		case client.Code(err) == "halted":
			err = o.renderWhenAllowed(ctx, request)
		}
		if err != nil {
			return nil, nil, err
		}
		if fault == vendorWorks {
			continue
		}
		alerts = append(alerts, o.alertFor(request))
		if err := o.Monitor.SendAlerts(ctx, alerts...); err != nil {
			return nil, nil, err
		}
	}
	return doubted, alerts, nil
}

func (o Outage) request(shot int) client.ActionRequest {
	return client.ActionRequest{
		Key:     fmt.Sprintf("%s/shot-%02d", outageRun, shot),
		Action:  client.Action{Name: outageSpan, Args: map[string]int{"shot": shot}},
		Vendor:  outageVendor,
		Budget:  o.Budget,
		Cost:    "1.25",
		Blocks:  2,
		Lease:   client.Duration(10 * time.Second),
		RunID:   outageRun,
		TraceID: o.Tracer.TraceID,
		NoWait:  true,
	}
}

func viaFallback(r client.ActionRequest, original string) client.ActionRequest {
	r.Key += "/" + outageFallback
	r.Vendor = outageFallback
	r.Cost = "1.90"
	r.FallbackFor = original
	return r
}

// render makes one call through the gate, to a vendor that behaves as it is told.
func (o Outage) render(
	ctx context.Context, request client.ActionRequest, fault vendorFault,
) (client.ActionRecord, error) {
	return o.Agent.Gate(ctx, request, func(ctx context.Context) (result client.Result, err error) {
		began := time.Now()
		beats := 0.4
		switch fault {
		case vendorHangs:
			err = fault
			beats = 1.5
		case vendorRefuses:
			err = client.NotApplied(fault)
		}
		pauseErr := o.pause(ctx, beats)
		traceErr := o.Tracer.Record(ctx, outageSpan, began, string(fault))
		return result, errors.Join(err, pauseErr, traceErr)
	})
}

// renderWhenAllowed renders a shot, however long a breaker or a halt is in the way.
func (o Outage) renderWhenAllowed(ctx context.Context, request client.ActionRequest) error {
	for {
		_, err := o.render(ctx, request, vendorWorks)
		if !slices.Contains([]string{"vendor_open", "halted"}, client.Code(err)) {
			return err
		}
		if err := o.pause(ctx, 2); err != nil {
			return err
		}
	}
}

func (o Outage) alertFor(request client.ActionRequest) client.Alert {
	return client.Alert{
		Name:     "VendorErrors",
		Severity: client.SeverityCritical,
		Summary:  "Renders of the trailer are failing",
		Service:  outageService,
		Labels:   map[string]string{"shot": request.Key},
		StartsAt: time.Now(),
		RunID:    outageRun,
		TraceID:  o.Tracer.TraceID,
	}
}

// awaitOperator waits for an outcome to be settled, while the monitor repeats its alerts as monitors do.
func (o Outage) awaitOperator(ctx context.Context, action client.ActionRecord, alerts []client.Alert) error {
	for beat := 1; ; beat++ {
		now, err := o.Agent.Action(ctx, action.ID)
		if err != nil {
			return err
		}
		if beat%15 == 0 {
			if err := o.Monitor.SendAlerts(ctx, alerts...); err != nil {
				return err
			}
		}
		if !now.InDoubt {
			return nil
		}
		if err := o.pause(ctx, 1); err != nil {
			return err
		}
	}
}

// allClear resolves the monitor's alerts, and those that the failed spans raised.
func (o Outage) allClear(ctx context.Context, alerts []client.Alert) error {
	for _, fault := range []vendorFault{vendorHangs, vendorRefuses} {
		alerts = append(alerts, client.Alert{
			Name:    outageSpan,
			Service: outageService,
			Labels:  map[string]string{"error": string(fault)},
			TraceID: o.Tracer.TraceID,
		})
	}
	for i := range alerts {
		alerts[i] = alerts[i].Resolved()
	}
	return o.Monitor.SendAlerts(ctx, alerts...)
}

func (o Outage) pause(ctx context.Context, beats float64) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Duration(beats * float64(o.Beat))):
		return nil
	}
}
