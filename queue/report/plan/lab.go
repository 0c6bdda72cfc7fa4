package plan

import (
	"slices"

	"github.com/sluice-console/sluice/internal/duration"
)

// Lab says how to run a plan. Its commands, addresses and bodies may hold ${variables}.
type Lab struct {
	FixtureRevision string           `json:"fixture_revision,omitzero"` // Names the test data; a digest of the services' files if left out.
	FaultedRuns     int              `json:"faulted_runs,omitzero"`     // How many runs meet the fault, after the control; 1 if left out.
	Services        []Service        `json:"services,omitempty"`        // Processes that run throughout, started in this order.
	Setup           []Step           `json:"setup,omitempty"`           // Steps taken once, when the services are ready.
	BeforeEach      []Step           `json:"before_each,omitempty"`     // Steps taken before each run.
	Teardown        []Step           `json:"teardown,omitempty"`        // Steps that undo the setup. They must be safe to repeat.
	Proxies         []Proxy          `json:"proxies,omitempty"`         // What stands between the worker and its dependencies.
	Worker          Worker           `json:"worker"`                    // The process under test. It does one run's work and exits.
	Probes          map[string]Probe `json:"probes"`                    // The commands and queries that read evidence, by name.
	Evidence        Evidence         `json:"evidence,omitzero"`         // Readings other than the checks.
	Settle          Settle           `json:"settle,omitzero"`           // When a run counts as settled.
}

// Process is a program that the lab starts, with no shell, in the plan's folder.
type Process struct {
	Command []string          `json:"command"`         // The program and its arguments.
	Env     map[string]string `json:"env,omitempty"`   // Its environment, besides PATH, HOME and a few like them.
	Files   Words             `json:"files,omitempty"` // Files that are part of its identity, besides those that the command names.
}

// Worker is the process under test.
type Worker struct {
	Process
	Digest   string `json:"digest,omitzero"`   // Refuse to run unless the worker has this digest.
	Restarts int    `json:"restarts,omitzero"` // How often a faulted run's worker is started again after it fails, as a supervisor would.
}

// Service is a process that the worker or the probes need.
type Service struct {
	Name string `json:"name"` // What steps and faults call it.
	Process
	Ready    string `json:"ready,omitzero"`    // The probe that succeeds once it is up.
	Deferred bool   `json:"deferred,omitzero"` // Leave it to a step to start, so that it can use what the setup saves.
}

// Proxy stands on one boundary. The worker finds it at ${proxy.BOUNDARY}.
type Proxy struct {
	Boundary  string `json:"boundary"`           // The boundary's name.
	Upstream  string `json:"upstream,omitzero"`  // The dependency: an http or https URL, or tcp://host:port.
	Toxiproxy string `json:"toxiproxy,omitzero"` // The URL of a running Toxiproxy, in place of the lab's own.
	Name      string `json:"name,omitzero"`      // A proxy that this Toxiproxy already has, in place of upstream.
}

// Call is a command or an HTTP request.
type Call struct {
	Command []string          `json:"command,omitempty"` // The program and its arguments.
	Env     map[string]string `json:"env,omitempty"`     // The command's environment.
	URL     string            `json:"url,omitzero"`      // The address to request, in place of a command.
	Method  string            `json:"method,omitzero"`   // GET if left out, or POST with a body.
	Headers map[string]string `json:"headers,omitempty"` // The request's headers.
	Body    string            `json:"body,omitzero"`     // The request's body, or the command's input.
	Timeout duration.Duration `json:"timeout,omitzero"`  // How long it may take; 30s if left out.
}

// Probe reads evidence and changes nothing.
type Probe struct {
	Call
	Status bool `json:"status,omitzero"` // Read the exit code or HTTP status, in place of the output.
	Worker bool `json:"worker,omitzero"` // Read what the lab saw of the worker in this run, in place of a command or a url.
}

// The fields that a probe of the worker reads.
const (
	WorkerExitCode    = "exit_code"    // of its last start
	WorkerOutput      = "output"       // what that start printed, as JSON or else as one text
	WorkerWrongResult = "wrong_result" // it exited with 0, and printed something other than in the control
	WorkerCalls       = "calls"        // through the proxies
	WorkerExtraCalls  = "extra_calls"  // beyond those of the control
	WorkerNoticed     = "noticed"      // it has made an extra call, or has failed
)

var workerFields = []string{
	WorkerExitCode, WorkerOutput, WorkerWrongResult, WorkerCalls, WorkerExtraCalls, WorkerNoticed,
}

// Step changes something: it is a call, or it stops or starts a service.
type Step struct {
	Call
	SaveAs string `json:"save_as,omitzero"` // Keep the output as ${var.NAME}.
	Field  string `json:"field,omitzero"`   // Keep only this part of JSON output.
	Stop   string `json:"stop,omitzero"`    // The service to stop.
	Start  string `json:"start,omitzero"`   // The service to start again.
}

// Evidence names the readings that are not checks.
type Evidence struct {
	Environment     Source `json:"environment,omitzero"`       // The target's own name for its environment, which must be the plan's.
	Effects         Source `json:"effects,omitzero"`           // The far side's records of a run: a list of {id, key, tenant}.
	Detected        *Check `json:"detected,omitzero"`          // Becomes true when the fault has been noticed.
	Traces          Source `json:"traces,omitzero"`            // A run's spans, kept by allow-list.
	Incidents       Source `json:"incidents,omitzero"`         // A run's incidents, kept by allow-list.
	DataLossSeconds Source `json:"data_loss_seconds,omitzero"` // In a drill: how much work was lost.
	Unrecovered     Source `json:"unrecovered,omitzero"`       // In a drill: a list of the IDs that did not come back.
}

// Settle says when readings have stopped moving.
type Settle struct {
	Readings int               `json:"readings,omitzero"` // How many identical readings in a row; 3 if left out.
	Interval duration.Duration `json:"interval,omitzero"` // The pause between readings; 250ms if left out.
}

// Proxy finds the proxy on a boundary.
func (l *Lab) Proxy(boundary string) (Proxy, bool) {
	if i := slices.IndexFunc(l.Proxies, func(p Proxy) bool { return p.Boundary == boundary }); i >= 0 {
		return l.Proxies[i], true
	}
	return Proxy{}, false
}

// Service finds a service by its name.
func (l *Lab) Service(name string) (Service, bool) {
	if i := slices.IndexFunc(l.Services, func(s Service) bool { return s.Name == name }); i >= 0 {
		return l.Services[i], true
	}
	return Service{}, false
}
