package report_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
)

func TestReadTellsTheFormatFromTheContent(t *testing.T) {
	p, key := reporttest.Plan(t), dsse.GenerateKey()
	r := reporttest.Passing(p)
	asYAML, _ := yaml.JSONToYAML(r.JSON())
	for _, data := range [][]byte{reporttest.PlanYAML(t), p.JSON()} {
		if got, err := report.Read(data); err != nil || got.Report != nil || got.Plan.Digest() != p.Digest() {
			t.Errorf("a plan read as %+v, %v", got, err)
		}
	}
	for _, data := range [][]byte{r.JSON(), asYAML, r.Sign(key).JSON()} {
		if got, err := report.Read(data); err != nil || got.Plan != nil || got.Report.Digest() != r.Digest() {
			t.Errorf("a report read as %+v, %v", got, err)
		}
	}
	signed, _ := report.Read(r.Sign(key).JSON())
	if _, err := signed.Envelope.Verify(key.Public()); err != nil {
		t.Error(err)
	}
	a, b := imported(t, journal).Format, imported(t, chaosResult).Format
	if a != report.ChaosToolkit || b != report.Litmus {
		t.Errorf("imports read as %s and %s", a, b)
	}
}

func TestReadSaysWhyItRefuses(t *testing.T) {
	good := string(reporttest.Passing(reporttest.Plan(t)).JSON())
	edit := func(old, change string) string { return strings.Replace(good, old, change, 1) }
	for _, c := range []struct{ file, want string }{
		{"", "is empty"},
		{"a: b", "is not a Sluice plan or report"},
		{`{"title": "x", "method": []}`, "send the journal.json"},
		{good[:200], "not valid JSON"},
		{edit(`/v1",`, `/v2", "novel": 1,`), "schema must be one of sluice.report/v1"},
		{edit(`"seed"`, `"log"`), "log is not a known field"},
		{edit(`"seed": 1`, `"seed": 1, "seed": 2`), "duplicate key"},
		{edit(`"ch_1"`, `"https://pay.internal/ch_1"`), "effects[0].id must be an ID"},
		{edit(`"id": "control"`, `"id": "fault-1"`), "runs[1].id is used twice"},
		{edit(`"run": "fault-1"`, `"run": "fault-9"`), "must be the id of one of the runs"},
		{string(dsse.Sign(dsse.GenerateKey(), "text/plain", []byte(good)).JSON()), "payloadType must be"},
		{strings.Repeat(" ", report.MaxSize+1), "larger than 16 MiB"},
	} {
		if _, err := report.Read([]byte(c.file)); problem.Code(err) == "" || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestAReportTooLargeToSignIsRefusedUnsigned(t *testing.T) {
	testenv.Slow(t, "it builds a very large report")
	r := reporttest.Passing(reporttest.Plan(t))
	code := strings.Repeat("x", 128)
	r.Receipt.Removed = slices.Repeat([]string{code}, 90_000)
	err := r.Validate()
	if problem.Code(err) != "too_large" || !strings.Contains(err.Error(), "with a signature it fits in 16 MiB") {
		t.Errorf("got %v", err)
	}
	largest := dsse.Sign(dsse.GenerateKey(), report.PayloadType, make([]byte, 11<<20))
	if len(largest.JSON()) > report.MaxSize-1<<20 {
		t.Errorf("signed, the largest report has %d bytes, which leaves no room for a plan's checks", len(largest.JSON()))
	}
}

func TestTheSchemasAgreeWithTheReader(t *testing.T) {
	valid := func(schema, document []byte) bool {
		compiler := jsonschema.NewCompiler()
		parsed, _ := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
		if err := compiler.AddResource("schema.json", parsed); err != nil {
			t.Fatal(err)
		}
		value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(document))
		return compiler.MustCompile("schema.json").Validate(value) == nil
	}
	asWritten, _ := yaml.YAMLToJSON(reporttest.PlanYAML(t, "invariants:", "invariants:\n  - A sentence"))
	good := reporttest.Passing(reporttest.Plan(t)).JSON()
	fromJournal := imported(t, journal).JSON()
	if !valid(plan.Schema(), asWritten) || !valid(report.Schema(), good) || !valid(report.Schema(), fromJournal) {
		t.Error("a schema refuses what the reader takes")
	}
	if valid(plan.Schema(), good) || valid(report.Schema(), bytes.Replace(good, []byte("faulted"), []byte("broken"), 1)) {
		t.Error("a schema takes what the reader refuses")
	}
}

func fuzzRead(f *testing.F, seeds ...[]byte) {
	f.Helper()
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		document, err := report.Read(data)
		if err != nil && problem.Code(err) == "" {
			t.Fatalf("not a problem: %v", err)
		}
		r := document.Report
		if r == nil {
			return
		}
		if again, err := report.Read(r.JSON()); err != nil || again.Report.Digest() != r.Digest() {
			t.Fatalf("%s does not read back: %v", r.JSON(), err)
		}
		if a := report.Assess(r); a.Verdict == report.Pass && a.Activation != report.ActivationProven {
			t.Fatalf("%s passes with no proof of the fault", r.JSON())
		}
	})
}

func FuzzReport(f *testing.F) {
	r := reporttest.Passing(reporttest.Plan(f))
	fuzzRead(f, r.JSON(), r.Sign(dsse.GenerateKey()).JSON())
}

func FuzzChaosToolkit(f *testing.F) { fuzzRead(f, []byte(journal)) }

func FuzzLitmus(f *testing.F) { fuzzRead(f, []byte(chaosResult)) }
