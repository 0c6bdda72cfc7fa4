package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/review"
)

// tally counts how often a command really ran.
type tally string

func newTally(t *testing.T) tally { return tally(filepath.Join(t.TempDir(), "runs")) }

// ask is the arguments of a sluice ask whose command adds to the tally, and then does more.
func (f tally) ask(more string, flags ...string) []string {
	return append(append([]string{"ask", "--title", "Deploy"}, flags...), "--", "sh", "-c", `echo >> "$0"; `+more, string(f))
}

func (f tally) want(t *testing.T, runs int) {
	t.Helper()
	if lines, _ := os.ReadFile(string(f)); len(lines) != runs {
		t.Fatalf("the command ran %d times, want %d", len(lines), runs)
	}
}

func TestAskSucceedsOnlyIfApproved(t *testing.T) {
	d := newDesk(t)
	plan := filepath.Join(t.TempDir(), "a,b.diff")
	d.OK(os.WriteFile(plan, []byte("+ one more\n"), 0o600))
	ask := d.agentRuns("ask", "--title", "Deploy", "--json", "--evidence", plan)
	d.Decide(d.dana, d.opened(1).ID, review.Approve)
	ask.endsSaying(0, "approved by dana", `"type": "diff"`, "+ one more")

	ask = d.agentRuns("ask", "--title", "Deploy") // with no key, the last approval counts for nothing
	d.Decide(d.dana, d.opened(2).ID, review.Reject)
	ask.endsSaying(1, "rejected by dana: checked")

	again := []string{"ask", "--title", "Deploy", "--key", "k", "--timeout", "1h"}
	ask = d.agentRuns(again...)
	id := d.opened(3).ID
	d.Advance(2 * time.Hour)
	ask.endsSaying(1, "expired")
	ask = d.agentRuns(append(again, "--reopen")...)
	ask.says("Waiting")
	d.Decide(d.dana, id, review.Approve)
	ask.endsSaying(0)
	d.agentRuns(append(again, "--reopen")...).endsSaying(0, "approved by dana")
}

func TestAskDoesNotGoByALapsedApproval(t *testing.T) {
	t.Parallel()
	db := installation{"--data", t.TempDir()}
	token, admin := db.run(t, "token", "create", "ci", "--role", "agent"), db.person(t, "dana", "admin")
	_, url := db.serve(t)
	against(t, url, admin, "{reviews: {valid_for: 1ms}, rules: [{name: all, when: 'true', auto_approve: true}]}", "policy", "apply", "-").endsSaying(0)
	ask := []string{"ask", "--title", "Deploy", "--key", "k"}
	against(t, url, token, "", ask...).exitCode()
	against(t, url, token, "", ask...).endsSaying(1, "lapsed", "--reopen")
	against(t, url, token, "", append(ask, "--reopen")...).says("Waiting for a person")

	const call = `{"session_id": "s", "tool_use_id": "u", "tool_name": "Bash", "tool_input": {"command": "git push"}}`
	against(t, url, token, call, "hook").exitCode()
	against(t, url, token, call, "hook").endsSaying(0, `"deny"`, "approved, but that has lapsed")
}

func TestAskRunsAnApprovedCommandOnce(t *testing.T) {
	d, runs := newDesk(t), newTally(t)
	_, err := d.Client(d.PersonalToken(d.dana)).CreateBudget(t.Context(), client.BudgetRequest{Name: "ops", Ceiling: "1"})
	d.OK(err)
	flags := []string{"--key", "k", "--budget", "ops", "--cost", "3"}
	ask := d.agentRuns(runs.ask("cat", flags...)...)
	ask.says("Waiting")
	ask.signal(syscall.SIGTERM)
	runs.want(t, 0)

	ask = against(t, d.URL, d.token, "from stdin", runs.ask("cat", flags...)...)
	d.Decide(d.dana, d.opened(1).ID, review.Approve)
	escalation := d.opened(2)
	runs.want(t, 0)
	_, err = d.Reviews.Decide(t.Context(), d.dana, escalation.ID, review.Ballot{Choice: "add_budget", Revision: 1, Note: "once", Amount: new(2 * money.Unit)})
	d.OK(err)
	if ask.endsSaying(0); ask.stdout.String() != "from stdin" {
		t.Errorf("stdout is %q", ask.stdout.String())
	}
	d.agentRuns(runs.ask("cat", flags...)...).endsSaying(0, "not run again")
	d.agentRuns(runs.ask("something else", flags...)...).endsSaying(1, "key_reused")
	runs.want(t, 1)
}

func TestAFailedCommandRunsAgainOnlyIfThatIsSafe(t *testing.T) {
	d, runs := newDesk(t), newTally(t)
	d.Policy("rules: [{name: all, when: 'true', auto_approve: true}]")
	for range 2 {
		d.agentRuns(runs.ask("exit 3", "--key", "clean", "--clean-failure")...).endsSaying(3)
	}
	runs.want(t, 2)
	d.agentRuns(runs.ask("exit 4", "--key", "doubtful")...).endsSaying(4, "An operator settles")
	d.agentRuns(runs.ask("exit 4", "--key", "doubtful")...).endsSaying(1, "outcome_unknown")
	d.agentRuns(runs.ask("kill -9 $$", "--clean-failure")...).endsSaying(137, "An operator settles")
	runs.want(t, 4)
}

func TestAskRunsNothingWithoutAnApprovalAndAGrant(t *testing.T) {
	d, runs := newDesk(t), newTally(t)
	ask := d.agentRuns(runs.ask("")...)
	ask.says("Waiting")
	if ask.signal(syscall.SIGINT) != 1 || d.opened(1).State != review.Cancelled {
		t.Errorf("after an interrupt the review is %s", d.opened(1).State)
	}
	d.agentRuns("ask", "--title", "t", "--", "no-such-program").endsSaying(1, "no-such-program")

	ask = d.agentRuns(runs.ask("")...)
	_, err := d.Client(d.PersonalToken(d.dana)).Halt(t.Context(), client.HaltRequest{Reason: "looking"})
	d.OK(err)
	d.Decide(d.dana, d.opened(2).ID, review.Approve)
	ask.endsSaying(1, "was not run", "halted")

	asks := []*process{against(t, d.URL, "", "", runs.ask("")...)}
	for _, url := range brokenServers(t, d) {
		asks = append(asks, against(t, url, d.token, "", runs.ask("", "--timeout", "100ms")...))
	}
	for _, ask := range asks {
		ask.endsSaying(1)
	}
	runs.want(t, 0)
}

func TestTheCommandThatIsShownIsTheOneThatRuns(t *testing.T) {
	t.Parallel()
	words := []string{"", "a b", "it's", "$HOME", "*", "~", "x;y", "--k=v", "line\nbreak", `\`, "é"}
	printed, err := exec.Command("sh", "-c", shellQuote(append([]string{"printf", "%s|"}, words...))).Output()
	if err != nil || string(printed) != strings.Join(words, "|")+"|" {
		t.Errorf("the shell read %q (%v)", printed, err)
	}
}
