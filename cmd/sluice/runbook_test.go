package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store/storetest"
)

// runbook gives the shell blocks of docs/recovery.md: those before the servers start, and those after.
func runbook(t *testing.T) (stopped, started string) {
	t.Helper()
	page := must(os.ReadFile("../../docs/recovery.md"))(t)
	_, steps, _ := strings.Cut(string(page), "\n## Runbook\n")
	steps, _, _ = strings.Cut(steps, "\n## ")
	before, after, _ := strings.Cut(steps, "Start the servers")
	blocks := func(text string) (script string) {
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(text, -1) {
			script += block[1]
		}
		return script
	}
	return blocks(before), blocks(after)
}

func TestTheRunbookRecoversWithoutASecondPayment(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		testenv.Slow(t, "it runs the runbook's scripts")
		bash := testenv.Program(t, "bash")
		testenv.Program(t, "curl")
		testenv.Program(t, "jq")
		here := installation(db.Flags())
		dir := t.TempDir()
		backup := filepath.Join(dir, "nightly backup")
		f := newClusterFixture(t, here, 1)
		server := f.serve(0, here)
		follow := func(script string) string {
			t.Helper()
			shell := exec.CommandContext(t.Context(), bash, "-euo", "pipefail", "-c", script)
			shell.Dir = dir
			database := "SLUICE_" + strings.ToUpper(strings.TrimPrefix(here[0], "--")) + "=" + here[1]
			shell.Env = append(os.Environ(), database, "BACKUP="+backup, "SLUICE_URL="+server.url, "SLUICE_TOKEN="+f.tokens[1])
			said, err := shell.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, said)
			}
			return string(said)
		}
		pay := func(run string) (client.Grant, error) {
			request := client.ActionRequest{Key: run + "/pay", RunID: run, Action: client.Action{Name: "invoice.pay"}}
			return server.agent.Begin(t.Context(), request)
		}

		must(pay("under-way"))(t)
		here.run(t, "backup", backup)
		must(pay("forgotten"))(t)
		server.signal(os.Kill)

		stopped, started := runbook(t)
		follow(stopped)
		server = f.serve(0, here)
		if said := follow(started); !strings.Contains(said, "under-way/pay\n") {
			t.Errorf("the unknown outcome was not listed:\n%s", said)
		}
		for run, want := range map[string]string{"under-way": "outcome_unknown", "forgotten": "halted", "new": ""} {
			if grant, err := pay(run); client.Code(err) != want || grant.Proceed != (want == "") {
				t.Errorf("run %s got %v, want %q", run, err, want)
			}
		}
	})
}

func TestCopyRefusesBesideAServerAndThenServesTheSameWork(t *testing.T) {
	t.Parallel()
	old := installation(storetest.SQLite(t).Flags())
	moved := installation(storetest.Postgres(t).Flags())
	f := newClusterFixture(t, old, 1)
	server := f.serve(0, old)
	review := must(server.agent.Submit(t.Context(), client.ReviewRequest{Key: "k", Title: "Asked on SQLite"}))(t)
	old.refuses(t, "a server is running", "copy", "--to", moved[1])
	server.signal(os.Kill)
	old.run(t, "copy", "--to", moved[1])

	server = f.serve(0, moved)
	must(server.admins[0].Decide(t.Context(), review.ID, client.Ballot{Choice: "approve", Revision: 1}))(t)
	moved.run(t, "erase", review.ID, "--reason", "a test")
	sheet := moved.run(t, "audit", "export", "--format", "csv", "--subject", review.ID, "--from", "2020-01-01")
	if !strings.Contains(sheet, "review.opened") || !strings.Contains(sheet, "review.erased") {
		t.Errorf("the export is:\n%s", sheet)
	}
}
