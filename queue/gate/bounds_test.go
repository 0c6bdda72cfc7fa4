package gate_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store/storetest"
)

// failWith begins an attempt and reports its failure, with a result of about a size and one output.
func (f fixture) failWith(request gate.Request, label string, size int) gate.Detail {
	f.T.Helper()
	grant := f.begin(request)
	detail, err := f.Gate.Report(f.T.Context(), f.agent, grant.ActionID, gate.Result{
		AttemptID: grant.AttemptID,
		Outcome:   gate.Failed,
		Result:    json.RawMessage(`"` + strings.Repeat("x", size) + `"`),
		Outputs:   []gate.Output{{Label: label}},
	})
	f.OK(err)
	return detail
}

func TestAnActionsManyResultsAreReadAfterItsCommand(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		var log storetest.StatementLog
		db.Options.Trace = log.Record
		f := newFixture(queuetest.New(t, db))
		request := pay("a", maxAttempts(9))
		for i := range 4 {
			reported := f.failWith(request, fmt.Sprint("take ", i), 1)
			equal(t, "the output", reported.Contents[reported.Last().Body].Outputs[0].Label, fmt.Sprint("take ", i))
		}

		log.Take()
		grant := f.begin(request)
		for _, statement := range log.Take() {
			if strings.HasPrefix(statement.Query, "UPDATE heads") {
				break // That is the end of the command.
			}
			equal(t, "a read of a body", strings.Contains(statement.Query, "FROM bodies"), false)
		}
		equal(t, "the arguments", string(grant.Arguments), `{"invoice":"a"}`)
		equal(t, "the first output", grant.Contents[grant.Attempts[0].Body].Outputs[0].Label, "take 0")
	})
}

func TestAnEscalationReadsOnlyTheLatestOfLargeResults(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		for _, label := range []string{"first", "second", "third", "fourth"} {
			f.failWith(pay("a", maxAttempts(4)), label, 800_000)
		}
		var outputs []string
		for _, evidence := range f.Review(f.exhausts(pay("b", cost("101")))).Content.Evidence {
			if label, ok := strings.CutPrefix(evidence.Label, "Output of a: "); ok {
				outputs = append(outputs, label)
			}
		}
		equal(t, "the outputs", fmt.Sprint(outputs), "[second third fourth]")
	})
}

func TestEachAttemptMayNameOtherInputsAndAllOfThemCount(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		numbered := func(from, to int) gate.Request {
			request := pay("a", maxAttempts(9))
			request.Inputs = map[string]string{}
			for i := from; i <= to; i++ {
				request.Inputs[fmt.Sprint(i)] = "v1"
			}
			return request
		}
		f.report(f.begin(numbered(1, 60)), gate.Failed)
		second := f.report(f.begin(numbered(50, 100)), gate.Failed)
		equal(t, "the inputs stored with the second attempt", len(second.Last().Inputs), 100)
		third := f.report(f.begin(numbered(101, 160)), gate.Failed)
		equal(t, "the inputs stored with the third attempt", len(third.Last().Inputs), 60)
		equal(t, "the action's inputs", len(third.Inputs()), 160)

		_, err := f.Reviews.SetInput(t.Context(), f.agent, review.Input{Name: "99", Version: "v2"})
		f.OK(err)
		equal(t, "the field", f.refuses(pay("a"), "context_stale").Field, "inputs.99")
		renewed := pay("a")
		renewed.Inputs = map[string]string{"99": "v2"}
		equal(t, "the version", f.begin(renewed).Inputs()["99"], "v2")
	})
}

func TestOnlyTheSameWorkBlocksACallHoweverManyOutcomesAreUnknown(t *testing.T) {
	testenv.Slow(t, "it makes 500 calls")
	each(t, func(t *testing.T, f fixture) {
		for i := range 250 {
			f.begin(pay("in runs", key(fmt.Sprint("a", i)), run(fmt.Sprint(i)), unpriced))
			f.begin(pay("in none", key(fmt.Sprint("b", i)), unpriced))
		}
		other := f.as(f.Agent("other"))
		last := other.begin(pay("in runs", key("last"), run("last"), unpriced))
		f.Advance(time.Minute)
		equal(t, "unknowns", f.unknowns(), 501)

		wantText(t, other.refuses(pay("in runs"), "duplicates_unknown").Detail, "the key last")
		other.report(last, gate.Succeeded)
		other.report(other.begin(pay("in runs")), gate.Succeeded)
		other.report(other.begin(pay("in none", run("new"))), gate.Succeeded)

		f.refuses(pay("in runs", key("next")), "duplicates_unknown")
		f.Advance(24 * time.Hour)
		f.begin(pay("in runs", key("next")))
		f.begin(pay("in none", key("next in a run"), run("new")))
	})
}
