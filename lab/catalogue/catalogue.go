// Package catalogue holds the experiments that run with no set-up. Each is an ordinary plan, whose processes
// are the sluice binary itself: a real server, a vendor's sandbox and a sample workflow, all on loopback.
package catalogue

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

//go:embed stage.yaml gateway.yaml plans/*.yaml
var files embed.FS

// Entry is one experiment of the catalogue.
type Entry struct {
	Name string `json:"name"`
	// Protection is what the workflow does about the fault, and what its unprotected twin leaves out.
	Protection string `json:"protection"`
	// TwinFails is the ID of the point that the twin fails for that reason.
	TwinFails string `json:"twin_fails"`
}

var entries = []Entry{
	{"duplicate-event", "keys the payment by the event's ID", "effects/duplicates"},
	{"stale-asset", "names the asset's version in the review and at the gate", "invariants/nothing-stale"},
	{"privilege-escalation", "takes every tool call through the gate, under a limited token", "effects/scope"},
	{"budget-exhaustion", "holds each render's cost against a budget", "invariants/within-ceiling"},
	{"human-congestion", "asks for admission before it renders", "invariants/no-pile-up"},
	{"vendor-outage", "names the vendor at the gate, so that its breaker can open", "invariants/no-hammering"},
	{"disaster-recovery", "sends the vendor an idempotency key", "effects/duplicates"},
	{"model-throttle", "waits as long as Retry-After says", "blast_radius"},
	{"slow-dependency", "gives the call a deadline, and goes on without it", "invariants/in-time"},
	{"lost-response", "treats silence as unknown, and looks the payment up", "effects/duplicates"},
	{"malformed-success", "checks the reply's content as well as its status", "invariants/nothing-broken"},
	{"partial-stream", "wants the closing event, and resumes after the last whole one", "invariants/nothing-broken"},
	{"worker-kill", "uses keys that outlive the process", "effects/duplicates"},
	{"stale-fallback", "refuses a fallback's reply that is too old", "invariants/nothing-stale"},
	{"memory-pressure", "shrinks its batch when memory is refused", "invariants/nothing-broken"},
	{"gateway-lost-response", "calls through the gateway, which sends no repeat of a call in doubt", "effects/duplicates"},
	{"gateway-partial-stream", "calls through the gateway, which breaks off a cut stream", "invariants/nothing-broken"},
	{"gateway-budget-exhaustion", "calls through the gateway, which holds each cost", "invariants/within-ceiling"},
}

// Entries lists the catalogue.
func Entries() []Entry { return slices.Clone(entries) }

// Find looks an entry up by its name.
func Find(name string) (Entry, bool) {
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Name == name }); i >= 0 {
		return entries[i], true
	}
	return Entry{}, false
}

// Plan is the entry's own file laid over the stage that all of them share. The twin's has the same fault
// and checks, and an ID of its own, so that neither's report can be taken for the other's.
func (e Entry) Plan(unprotected bool) ([]byte, error) {
	layers, err := e.layers()
	if err != nil {
		return nil, err
	}
	id := e.Name
	if unprotected {
		id += "-unprotected"
	}
	var whole any
	for _, layer := range slices.Insert(layers, 0, []byte("id: "+id)) {
		var tree any
		if err := yaml.UnmarshalWithOptions(layer, &tree, yaml.UseOrderedMap()); err != nil {
			return nil, fmt.Errorf("plan %s: %w", id, err)
		}
		whole = overlay(whole, tree)
	}
	if unprotected {
		whole = rewrite(whole, "title", func(title any) any { return fmt.Sprint(title, " (protection off)") })
		whole = rewrite(whole, "SLUICE_UNPROTECTED", func(any) any { return "true" })
	}
	return yaml.MarshalWithOptions(whole, yaml.IndentSequence(true), yaml.UseLiteralStyleIfMultiline(true))
}

// layers reads the files that make up the entry's plan, from the top one down.
func (e Entry) layers() ([][]byte, error) {
	names := []string{"plans/" + e.Name + ".yaml"}
	if strings.HasPrefix(e.Name, "gateway-") {
		names = append(names, "gateway.yaml")
	}
	var layers [][]byte
	for _, name := range append(names, "stage.yaml") {
		layer, err := files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	return layers, nil
}

// Title is the heading of the entry's plan.
func (e Entry) Title() (string, error) {
	source, err := e.Plan(false)
	if err != nil {
		return "", err
	}
	p, err := plan.Parse(source)
	if err != nil {
		return "", err
	}
	return p.Title, nil
}

// Options completes options so that they run the entry. program is the path of the sluice binary.
func (e Entry) Options(options lab.Options, program string, unprotected bool) (_ lab.Options, err error) {
	options.Plan, err = e.Plan(unprotected)
	options.Variables = map[string]string{"sluice": program}
	options.Basis = report.Sample
	options.OwnFixture = true
	options.Rerun = []string{e.Name}
	if unprotected {
		options.Rerun = append(options.Rerun, "--unprotected")
	}
	return options, err
}
