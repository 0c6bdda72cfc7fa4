package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
)

// litmusResults finds the ChaosResults in a file that holds one, an array or a Kubernetes list.
func litmusResults(root node) []node {
	candidates := slices.Concat([]node{root}, root.items(), root.at("items").items())
	return slices.DeleteFunc(candidates, func(n node) bool { return n.at("kind").word() != "chaosresult" })
}

// importLitmus makes one report, in which each result is a faulted run.
func importLitmus(results []node) (*Report, error) {
	const mostResults = 100
	if len(results) > mostResults {
		return nil, problem.Field("items", "has %d results; the most is %d", len(results), mostResults)
	}
	r := &Report{
		Schema:     Version,
		Format:     Litmus,
		Basis:      Imported,
		Completion: Complete,
		Injector:   Injector{Name: "litmus"},
	}
	var experiments, identity []string
	for i, result := range results {
		experiment := nameOr(result.at("spec", "experiment"), "experiment")
		experiments = append(experiments, experiment)
		metadata := result.at("metadata")
		identity = append(identity, metadata.at("uid").text(), metadata.at("resourceVersion").text())
		for _, tally := range []string{"passedRuns", "failedRuns", "stoppedRuns"} {
			identity = append(identity, result.at("status", "history", tally).text())
		}
		readLitmusResult(fmt.Sprintf("%s-%d", experiment, i+1), result.at("status")).addTo(r)
	}
	slices.Sort(experiments)
	experiments = slices.Compact(experiments)
	r.Title = "Litmus: " + strings.Join(brief(experiments), ", ")
	r.Plan.ID = nameOr(node{"litmus-" + strings.Join(experiments, "+")}, "litmus-"+shortDigest(experiments))
	r.ID = "litmus-" + shortDigest(identity) // a result has no times, so only this tells two runs apart
	return r, nil
}

func shortDigest(parts []string) string {
	return strings.TrimPrefix(ids.Digest([]byte(strings.Join(parts, "\n"))), "sha256:")[:12]
}

func nameOr(n node, fallback string) string {
	if check.Name("name", n.text()) != nil {
		return fallback
	}
	return n.text()
}
