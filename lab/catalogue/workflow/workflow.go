// Package workflow holds the catalogue's sample workflows, and the stand-ins for the people around them.
// Each has one protection that Unprotected leaves out, as a hurried author might.
// They reach Sluice through the Go client alone, apart from the plain ones, whose only protection is the gateway.
package workflow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/lab/catalogue/sandbox"
)

// Workflow is what one of the catalogue's processes is told.
type Workflow struct {
	Sluice      *client.Client
	Vendor      string // the sandbox's URL, or that of a proxy in front of it
	Second      string // the URL of a second dependency, where there is one
	Listen      string // for a process that serves
	RunID       string
	TraceID     string
	Tenant      string
	Unprotected bool
	Gateway     string // the URL under which the gateway has its upstreams
	GatewayKey  string // the token that a plain client gives it
}

var processes = map[string]func(Workflow, context.Context) error{
	"vendor": func(w Workflow, ctx context.Context) error { return w.serve(ctx, sandbox.New()) },
	"person": Workflow.standIn,
	"audit":  Workflow.audit,
	"alerts": Workflow.listAlerts,

	"send-events":          Workflow.sendEvents,
	"receiver":             Workflow.receiveEvents,
	"pay-past-silence":     Workflow.payPastSilence,
	"pay-across-restarts":  Workflow.payAcrossRestarts,
	"pay-across-restore":   Workflow.payAcrossRestore,
	"publish-approved":     Workflow.publishApproved,
	"fan-out-drafts":       Workflow.fanOutDrafts,
	"retake-shots":         Workflow.retakeShots,
	"render-with-fallback": Workflow.renderWithFallback,
	"render-and-check":     Workflow.renderAndCheck,
	"research":             Workflow.research,
	"prompt-model":         Workflow.promptModel,
	"stream-script":        Workflow.streamScript,
	"answer-in-time":       Workflow.answerInTime,
	"read-with-mirror":     Workflow.readWithMirror,
	"encode-reel":          Workflow.encodeReel,

	"operator":       Workflow.standInAsOperator,
	"pay-plainly":    Workflow.payPlainly,
	"retake-plainly": Workflow.retakePlainly,
	"stream-plainly": Workflow.streamPlainly,
}

// Run is the process of that name. A worker returns when its work is done, and a service when ctx ends.
func (w Workflow) Run(ctx context.Context, name string) error {
	process, known := processes[name]
	if !known {
		return fmt.Errorf("there is no sample %q; there are %s",
			name, strings.Join(slices.Sorted(maps.Keys(processes)), ", "))
	}
	return process(w, ctx)
}

func (w Workflow) serve(ctx context.Context, handler http.Handler) error {
	if host, _, _ := net.SplitHostPort(w.Listen); !net.ParseIP(host).IsLoopback() {
		return errors.New("a sample listens only on loopback, such as 127.0.0.1:9000")
	}
	server := &http.Server{Addr: w.Listen, Handler: handler, ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // the lab has its readings by then
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// alert is raised at most once, and resolved once the work is past it.
type alert struct {
	Workflow
	name   string
	raised *client.Alert
}

func (w Workflow) newAlert(name string) *alert { return &alert{Workflow: w, name: name} }

func (a *alert) raise(ctx context.Context) error {
	if a.raised != nil {
		return nil
	}
	a.raised = &client.Alert{Name: a.name, Service: "sample", StartsAt: time.Now(), RunID: a.RunID, TraceID: a.TraceID}
	return a.Sluice.SendAlerts(ctx, *a.raised)
}

// resolveAfter takes the error of the work. It returns that if there is one, and otherwise resolves the alert.
func (a *alert) resolveAfter(ctx context.Context, err error) error {
	if err != nil {
		return err
	}
	if a.raised == nil {
		return nil
	}
	return a.Sluice.SendAlerts(ctx, a.raised.Resolved())
}

const pollEvery = 50 * time.Millisecond

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
