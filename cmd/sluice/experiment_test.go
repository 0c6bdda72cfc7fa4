package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/store/storetest"
)

const greenJournal = `{"chaoslib-version": "1.40.0", "status": "completed",
	"experiment": {"title": "Cut the cache", "method": [{"name": "cut"}], "rollbacks": [{"name": "join"}]},
	"run": [{"activity": {"type": "action"}, "status": "succeeded", "output": "CANARY-7f3a"}],
	"rollbacks": [{"status": "succeeded"}]}`

// pipelineFixture is a CI job's folder and settings.
type pipelineFixture struct {
	t               *testing.T
	dir, url, token string
}

func (p pipelineFixture) write(name string, content []byte) {
	p.t.Helper()
	p.ok(os.WriteFile(filepath.Join(p.dir, name), content, 0o600))
}

func (p pipelineFixture) ok(err error) {
	p.t.Helper()
	noError(p.t, err)
}

func (p pipelineFixture) start(line string) *process {
	c := command(p.t, strings.Fields(line)...)
	c.Dir = p.dir
	c.Env = append(c.Env, "SLUICE_URL="+p.url, "SLUICE_TOKEN="+p.token)
	return c.start()
}

// waitsFor wants a command to stay until decide has run, and then to succeed.
func (p pipelineFixture) waitsFor(line string, decide func()) {
	p.t.Helper()
	p.run(line+" --wait 1ms", 1)
	c := p.start(line + " --wait 1h")
	c.says("(Waiting for a person)")
	decide()
	if c.exitCode() != 0 {
		p.t.Fatalf("sluice %s: %s%s", line, c.stdout.String(), c.stderr.String())
	}
}

// run wants an exit status, and each of the texts somewhere in the output. It returns stdout.
func (p pipelineFixture) run(line string, status int, texts ...string) string {
	p.t.Helper()
	c := p.start(line)
	c.endsSaying(status, texts...)
	return c.stdout.String()
}

// approve decides the review of the one thing that a command sent.
func (p pipelineFixture) approve(reviewer *client.Client, sent string) {
	p.t.Helper()
	var things []client.Report
	p.ok(json.Unmarshal([]byte(sent), &things))
	review, err := reviewer.Review(p.t.Context(), things[0].ReviewID)
	p.ok(err)
	ballot := client.Ballot{Choice: "approve", Revision: review.Revision, Note: "ran it again"}
	_, err = reviewer.Decide(p.t.Context(), review.ID, ballot)
	p.ok(err)
}

func TestAPipelineQualifiesARelease(t *testing.T) {
	testenv.Slow(t, "it runs many commands against a server")
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		sluice := installation(db.Flags())
		_, url := sluice.serve(t)
		ci := pipelineFixture{t, t.TempDir(), url, sluice.run(t, "token", "create", "ci", "--role", "lab")}
		admin := pipelineFixture{t, ci.dir, url, sluice.person(t, "dana", "admin")}
		dana := client.New(url, admin.token)
		ci.ok(dana.ApplyPolicy(t.Context(), []byte("experiments: {required_plans: [lost-reply]}")))
		ci.write("plan.yaml", reporttest.PlanYAML(t))
		ci.write("report.json", reporttest.Passing(reporttest.Plan(t)).JSON())
		ci.write("journal.json", []byte(greenJournal))

		ci.run("key generate ci.key", 0)
		admin.run("key register ci.key.pub", 0, "the key ci ")
		ci.waitsFor("plan send plan.yaml", func() { ci.approve(dana, ci.run("plan send plan.yaml --json", 0)) })
		ci.run("release check v1.0.0 --wait 1h", 1, "no report for this release")
		ci.run("report send absent.json report.json", 1, "absent.json", "report.json: pass", "It is not signed.")
		signed := ci.run("report send report.json --release v1.0.0 --sign ci.key --json", 0)
		ci.waitsFor("release check v1.0.0", func() { ci.approve(dana, signed) })
		ci.run("release check v1.0.0", 0, "is qualified")

		imported := ci.run("report send journal.json --plan plan.yaml --release v2 --sign ci.key --json", 0,
			`"verdict": "inconclusive"`)
		settleEveryPoint(ci, dana, "v2")
		ci.approve(dana, imported)
		ci.run("release check v2 --json", 0, `"qualified": true`)

		ci.write("signed.json", []byte(ci.run("report sign report.json --sign ci.key", 0)))
		ci.run("report verify signed.json", 0, "by the key ci")
		admin.run("key revoke ci", 0)
		ci.run("key list", 0, "revoked")
		ci.run("report verify signed.json", 1, "is revoked")
		ci.run("release check v1.0.0 --wait 1h", 1, "dana has revoked")
	})
}

func settleEveryPoint(p pipelineFixture, reviewer *client.Client, release string) {
	for listed, err := range reviewer.Reports(p.t.Context(), client.ReportFilter{Release: release}) {
		p.ok(err)
		whole, err := reviewer.Report(p.t.Context(), listed.ID)
		p.ok(err)
		for _, point := range append(whole.Points, client.ReportPoint{ID: "runtime", Settleable: true}) {
			if point.Settleable {
				judgement := client.Judgement{Point: point.ID, Verdict: "pass", Reason: "I watched it"}
				_, err := reviewer.Judge(p.t.Context(), whole.ID, judgement)
				p.ok(err)
			}
		}
	}
}

func TestPlansAndSignaturesAreCheckedWithNoServer(t *testing.T) {
	t.Parallel()
	p := pipelineFixture{t: t, dir: t.TempDir()}
	p.write("plan.yaml", reporttest.PlanYAML(t))
	p.write("weak.yaml", reporttest.PlanYAML(t, "at_most: 1", "at_most: 2", "recovery_target_minutes: 5", ""))
	p.write("bad.yaml", reporttest.PlanYAML(t, "environment:", "surroundings:"))
	p.run("plan check weak.yaml --against plan.yaml", 0,
		"weakening: invariants[one-charge].at_most was 1 and is now 2", "warning: recovery_target_minutes")
	p.run("plan check bad.yaml", 1, "bad.yaml: line 3")

	p.write("report.json", reporttest.DuplicateCharge(reporttest.Plan(t)).JSON())
	p.run("key generate ci.key", 0)
	p.run("key generate ci.key", 1, "never replaced")
	p.run("key register ci.key", 1, "is a private key")
	p.run("report sign report.json --sign ci.key --release v2", 1, "run the experiment again")
	p.run("report sign report.json --sign ci.key --plan weak.yaml", 1, "--plan is only for")
	signed := p.run("report sign report.json --sign ci.key", 0)
	p.write("signed.json", []byte(signed))
	p.run("report verify signed.json --public-key ci.key.pub", 0, "by its evidence: fail", "took effect 2 times")
	p.run("report verify signed.json", 1, "say whom to trust")
	p.run("report verify report.json", 1, "it is not signed")

	envelope, err := dsse.Parse([]byte(signed))
	p.ok(err)
	envelope.Payload = bytes.Replace(envelope.Payload, []byte("invoice-2"), []byte("invoice-3"), 1)
	p.write("changed.json", envelope.JSON())
	p.run("report verify changed.json --public-key ci.key.pub", 1, "changed after signing")
	p.run("report sign changed.json --sign ci.key", 1, "changed after signing")

	p.write("journal.json", []byte(greenJournal))
	envelope, err = dsse.Parse([]byte(p.run("report sign journal.json --sign ci.key", 0)))
	p.ok(err)
	if bytes.Contains(envelope.Payload, []byte("CANARY")) {
		t.Error("a journal's output was signed into the report")
	}
}
