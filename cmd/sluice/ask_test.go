package main

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/review"
)

// runCounter counts how often a command really ran.
type runCounter string

func newRunCounter(t *testing.T) runCounter { return runCounter(filepath.Join(t.TempDir(), "runs")) }

// ask is the arguments of a sluice ask whose command counts itself, and then does more.
func (c runCounter) ask(more string, flags ...string) []string {
	script := []string{"--", "sh", "-c", `echo >> "$0"; ` + more, string(c)}
	return slices.Concat([]string{"ask", "--title", "Deploy"}, flags, script)
}

func (c runCounter) want(t *testing.T, runs int) {
	t.Helper()
	if lines, _ := os.ReadFile(string(c)); len(lines) != runs {
		t.Fatalf("the command ran %d times, want %d", len(lines), runs)
	}
}

func TestAskSucceedsOnlyIfApproved(t *testing.T) {
	f := newSiteFixture(t)
	plan := filepath.Join(t.TempDir(), "a,b.diff")
	f.OK(os.WriteFile(plan, []byte("+ one more\n"), 0o600))
	ask := f.agentRuns("ask", "--title", "Deploy", "--json", "--evidence", plan)
	f.Decide(f.dana, f.opened(1).ID, review.Approve)
	ask.endsSaying(0, "approved by dana", `"type": "diff"`, "+ one more")

	ask = f.agentRuns("ask", "--title", "Deploy") // with no key, the last approval counts for nothing
	f.Decide(f.dana, f.opened(2).ID, review.Reject)
	ask.endsSaying(1, "rejected by dana: checked")

	again := []string{"ask", "--title", "Deploy", "--key", "k", "--timeout", "1h"}
	ask = f.agentRuns(again...)
	id := f.opened(3).ID
	f.Advance(2 * time.Hour)
	ask.endsSaying(1, "expired")
	ask = f.agentRuns(append(again, "--reopen")...)
	ask.says("Waiting")
	f.Decide(f.dana, id, review.Approve)
	ask.endsSaying(0)
	f.agentRuns(append(again, "--reopen")...).endsSaying(0, "approved by dana")
}

func TestAskDoesNotGoByALapsedApproval(t *testing.T) {
	t.Parallel()
	db := installation{"--data", t.TempDir()}
	token := db.run(t, "token", "create", "ci", "--role", "agent")
	admin := db.person(t, "dana", "admin")
	_, url := db.serve(t)
	const lapsesAtOnce = "{reviews: {valid_for: 1ms}, rules: [{name: all, when: 'true', auto_approve: true}]}"
	against(t, url, admin, lapsesAtOnce, "policy", "apply", "-").endsSaying(0)
	ask := []string{"ask", "--title", "Deploy", "--key", "k"}
	against(t, url, token, "", ask...).exitCode()
	against(t, url, token, "", ask...).endsSaying(1, "lapsed", "--reopen")
	against(t, url, token, "", append(ask, "--reopen")...).says("Waiting for a person")

	const call = `{"session_id": "s", "tool_use_id": "u", "tool_name": "Bash", "tool_input": {"command": "git push"}}`
	against(t, url, token, call, "hook").exitCode()
	against(t, url, token, call, "hook").endsSaying(0, `"deny"`, "approved, but that has lapsed")
}

func TestAskRunsAnApprovedCommandOnce(t *testing.T) {
	f := newSiteFixture(t)
	runs := newRunCounter(t)
	_, err := f.Client(f.PersonalToken(f.dana)).CreateBudget(t.Context(), client.BudgetRequest{Name: "ops", Ceiling: "1"})
	f.OK(err)
	flags := []string{"--key", "k", "--budget", "ops", "--cost", "3"}
	ask := f.agentRuns(runs.ask("cat", flags...)...)
	ask.says("Waiting")
	ask.signal(syscall.SIGTERM)
	runs.want(t, 0)

	ask = against(t, f.URL, f.token, "from stdin", runs.ask("cat", flags...)...)
	f.Decide(f.dana, f.opened(1).ID, review.Approve)
	escalation := f.opened(2)
	runs.want(t, 0)
	topUp := review.Ballot{Choice: "add_budget", Revision: 1, Note: "once", Amount: new(2 * money.Unit)}
	_, err = f.Reviews.Decide(t.Context(), f.dana, escalation.ID, topUp)
	f.OK(err)
	ask.endsSaying(0)
	if ask.stdout.String() != "from stdin" {
		t.Errorf("stdout is %q", ask.stdout.String())
	}
	f.agentRuns(runs.ask("cat", flags...)...).endsSaying(0, "not run again")
	f.agentRuns(runs.ask("something else", flags...)...).endsSaying(1, "key_reused")
	runs.want(t, 1)
}

func TestAFailedCommandRunsAgainOnlyIfThatIsSafe(t *testing.T) {
	f := newSiteFixture(t)
	runs := newRunCounter(t)
	f.Policy("rules: [{name: all, when: 'true', auto_approve: true}]")
	for range 2 {
		f.agentRuns(runs.ask("exit 3", "--key", "clean", "--clean-failure")...).endsSaying(3)
	}
	runs.want(t, 2)
	f.agentRuns(runs.ask("exit 4", "--key", "doubtful")...).endsSaying(4, "An operator must settle")
	f.agentRuns(runs.ask("exit 4", "--key", "doubtful")...).endsSaying(1, "outcome_unknown")
	f.agentRuns(runs.ask("kill -9 $$", "--clean-failure")...).endsSaying(137, "An operator must settle")
	runs.want(t, 4)
}

func TestAskRunsNothingWithoutAnApprovalAndAGrant(t *testing.T) {
	testenv.Slow(t, "it waits for timeouts")
	f := newSiteFixture(t)
	runs := newRunCounter(t)
	ask := f.agentRuns(runs.ask("")...)
	ask.says("Waiting")
	if ask.signal(syscall.SIGINT) != 1 || f.opened(1).State != review.Cancelled {
		t.Errorf("after an interrupt the review is %s", f.opened(1).State)
	}
	f.agentRuns("ask", "--title", "t", "--", "no-such-program").endsSaying(1, "no-such-program")

	ask = f.agentRuns(runs.ask("")...)
	_, err := f.Client(f.PersonalToken(f.dana)).Halt(t.Context(), client.HaltRequest{Reason: "looking"})
	f.OK(err)
	f.Decide(f.dana, f.opened(2).ID, review.Approve)
	ask.endsSaying(1, "was not run", "halted")

	asks := []*process{against(t, f.URL, "", "", runs.ask("")...)}
	for _, url := range brokenServers(t, f) {
		asks = append(asks, against(t, url, f.token, "", runs.ask("", "--timeout", "100ms")...))
	}
	for _, ask := range asks {
		ask.endsSaying(1)
	}
	runs.want(t, 0)
}
