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
	page := succeeds(os.ReadFile("../../docs/recovery.md"))(t)
	before, after, _ := strings.Cut(string(page), "Start the servers")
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
		bash, _, _ := testenv.Program(t, "bash"), testenv.Program(t, "curl"), testenv.Program(t, "jq")
		here, dir := installation(db.Flags()), t.TempDir()
		a, backup := newArena(t, here, 1), filepath.Join(dir, "nightly backup")
		server := a.serve(0, here)
		follow := func(script string) string {
			t.Helper()
			shell := exec.CommandContext(t.Context(), bash, "-euo", "pipefail", "-c", script)
			shell.Dir = dir
			shell.Env = append(os.Environ(), "SLUICE_"+strings.ToUpper(here[0][2:])+"="+here[1], "BACKUP="+backup, "SLUICE_URL="+server.url, "SLUICE_TOKEN="+a.tokens[1])
			said, err := shell.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, said)
			}
			return string(said)
		}
		pay := func(run string) (client.Grant, error) {
			return server.agent.Begin(t.Context(), client.ActionRequest{Key: run + "/pay", RunID: run, Action: client.Action{Name: "invoice.pay"}})
		}

		succeeds(pay("under-way"))(t)
		here.run(t, "backup", backup)
		succeeds(pay("forgotten"))(t)
		server.signal(os.Kill)

		stopped, started := runbook(t)
		follow(stopped)
		server = a.serve(0, here)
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
	old, moved := installation(storetest.SQLite(t).Flags()), installation(storetest.Postgres(t).Flags())
	a := newArena(t, old, 1)
	server := a.serve(0, old)
	review := succeeds(server.agent.Submit(t.Context(), client.ReviewRequest{Key: "k", Title: "Asked on SQLite"}))(t)
	old.refuses(t, "a server is running", "copy", "--to", moved[1])
	server.signal(os.Kill)
	old.run(t, "copy", "--to", moved[1])

	server = a.serve(0, moved)
	succeeds(server.admins[0].Decide(t.Context(), review.ID, client.Ballot{Choice: "approve", Revision: 1}))(t)
	moved.run(t, "erase", review.ID, "--reason", "a test")
	if sheet := moved.run(t, "audit", "export", "--format", "csv", "--subject", review.ID, "--from", "2020-01-01"); !strings.Contains(sheet, "review.opened") || !strings.Contains(sheet, "review.erased") {
		t.Errorf("the export is:\n%s", sheet)
	}
}
