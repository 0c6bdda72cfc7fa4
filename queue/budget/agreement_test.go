package budget_test

import (
	"fmt"
	"io/fs"
	"regexp"
	"testing"
	"time"

	"github.com/sluice-console/sluice/migrations"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

func TestARefundWaitsForItsSecondOwnerWhateverEnds(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("budgets: {top_up_limit: 1}")
		f.createShots(whole(80))
		f.spend("r1", 60)
		askedInJanuary := f.change(budget.Refund, 5, "", "").ReviewID
		f.toNextMonth()
		askedLater := f.change(budget.Refund, 10, "", "2027-01").ReviewID
		ofRun := f.change(budget.Refund, 20, "r1", "2027-01").ReviewID
		_, err := f.Reviews.CancelRun(t.Context(), f.agent, "r1", "")
		f.OK(err)
		f.Advance(time.Hour)

		due, err := budget.NextDue(f.Read(), f.Project)
		f.OK(err)
		equal(t, "when the sweep is next due", due, time.Time{})
		f.OK(f.vote(f.omar, askedInJanuary, 5))
		f.OK(f.vote(f.omar, askedLater, 10))
		f.OK(f.vote(f.omar, ofRun, 20))
		f.wantMonth("2027-01", 100, 25, 0)
		f.wantMonth("2027-02", 100, 0, 0)
		equal(t, "the record", f.lastAuthors(), "refund by dana and omar")
	})
}

func TestAnotherAmountIsACounterOfferThatTheFirstOwnerMayAccept(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("budgets: {top_up_limit: 1000}")
		id := f.topUp(f.dana, "big", 5000).ReviewID
		f.Refused(f.vote(f.dana, id, 500), "self_approval")
		f.OK(f.vote(f.omar, id, 500))
		equal(t, "the review", f.Review(id).State, review.Pending)
		f.want("{100.00 0.00 0.00}")

		f.Refused(f.vote(f.dana, id, 5000), "self_approval")
		f.Refused(f.vote(f.dana, id, 499), "self_approval")
		f.OK(f.vote(f.dana, id, 500))
		f.want("{600.00 0.00 0.00} top_up:500.00:omar+dana")
		equal(t, "its ending", f.Review(id).Ending(), "answered by dana, who granted 500.00")
	})
}

func TestACounterOfferCountsOnlyWhileItsAuthorIsAnOwner(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("budgets: {top_up_limit: 1000}")
		id := f.topUp(f.dana, "big", 5000).ReviewID
		f.OK(f.vote(f.omar, id, 500))
		f.OK(f.Accounts.SetRoles(t.Context(), f.Local(), "omar", []policy.Role{policy.Viewer}))
		f.Refused(f.vote(f.dana, id, 500), "self_approval")
		f.want("{100.00 0.00 0.00}")
	})
}

func TestASmallerAmountDoesNotOverruleTheOwnerWhoVotedFirst(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.Policy("budgets: {top_up_limit: 1000}")
		id := f.topUp(f.agent, "big", 5000).ReviewID
		f.OK(f.vote(f.dana, id, 5000))
		f.OK(f.vote(f.omar, id, 500))
		f.want("{100.00 0.00 0.00}")
		f.OK(f.vote(f.dana, id, 500))
		f.want("{600.00 0.00 0.00} top_up:500.00:omar+dana")
	})
}

func TestWhatAQuestionSaysIsShortIsJustWhatTheGateWants(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.createShots(whole(50))
		f.spend("r1", 30)
		f.hold("r1", 15)
		f.hold("r2", 40)
		id := f.refusedCall("r1", 30, "budget_exhausted")
		shortfalls := func() (text string) {
			q, err := f.Budgets.Question(t.Context(), f.dana, id)
			f.OK(err)
			for _, short := range q.Shortfalls {
				text += fmt.Sprintf("%s: %s; ", short.Scope, short.Amount)
			}
			return text
		}
		equal(t, "what is short", shortfalls(), "budget shots for 2027-01: 15.00; run r1's share of budget shots: 25.00; ")
		standing, err := f.Reviews.Standing(t.Context(), f.dana, f.Review(id).Review)
		f.OK(err)
		equal(t, "the suggested amount", standing.Options[0].Suggested, *whole(25))

		f.change(budget.TopUp, 14, "", "")
		equal(t, "what is short", shortfalls(), "budget shots for 2027-01: 1.00; run r1's share of budget shots: 25.00; ")
		f.OK(f.vote(f.dana, id, 25))
		f.refusedCall("r1", 30, "budget_held")
		f.change(budget.TopUp, 1, "", "")
		f.hold("r1", 30)
	})
}

func TestARecordForAnUnknownRunWarnsAndOffersTheKnownOnes(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.createShots(whole(10))
		f.spend("ep4", 5)
		f.refusedCall("stopped", 11, "budget_exhausted")
		const mistyped = "no call of run EP4 has used budget shots so far; check whether you meant “ep4”"
		equal(t, "the warning", f.change(budget.TopUp, 1, "EP4", "").Warning, mistyped)
		const unknown = "no call of run x has used budget shots so far; known names include “stopped”, “ep4”"
		equal(t, "the warning", f.change(budget.TopUp, 1, "x", "").Warning, unknown)
		for _, run := range []string{"", "ep4", "stopped"} {
			equal(t, "the warning for "+run, f.change(budget.TopUp, 1, run, "").Warning, "")
		}
	})
}

func TestARunsTopUpIsNotGrantedOnceNoCeilingBindsTheRun(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.createShots(whole(10))
		request := budget.TopUpRequest{Key: "k", Amount: *whole(50), Reason: "retakes", RunID: "ep4"}
		asked, err := f.Budgets.TopUp(t.Context(), f.agent, "shots", request)
		f.OK(err)
		f.ceilings(budget.FromNow, nil, whole(0))
		ballot := review.Ballot{Choice: budget.AddBudget, Revision: 1, Amount: whole(50)}
		_, err = f.Reviews.Decide(t.Context(), f.dana, asked.ReviewID, ballot)
		f.Refused(err, "already_decided")
		equal(t, "top-ups", len(f.Events("budget.topped_up")), 0)
	})
}

// The stored databases are all SQLite's, so this runs the migration's update again on both.
func TestTheMigrationFindsTheKindOfEachQuestion(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("budgets: {top_up_limit: 1}")
		f.createShots(whole(60))
		f.spend("r1", 50)
		f.change(budget.Refund, 5, "", "")
		f.change(budget.TopUp, 5, "", "")
		f.refusedCall(`"request":{"kind":"refund"`, 70, "budget_exhausted")
		folder := "sqlite"
		if f.Database.Options.PostgresURL != "" {
			folder = "postgres"
		}
		files, err := fs.Glob(migrations.Files, folder+"/*_amendments.sql")
		f.OK(err)
		script, err := fs.ReadFile(migrations.Files, files[0])
		f.OK(err)
		update := regexp.MustCompile(`UPDATE budget_questions [^;]*`).Find(script)
		f.OK(f.Store.Do(t.Context(), store.Command{Stream: f.Project, Run: func(tx *store.Tx) error {
			if err := tx.Exec("UPDATE budget_questions SET kind = 'lost'"); err != nil {
				return err
			}
			return tx.Exec(string(update))
		}}))
		_, err = f.Store.Verify(t.Context(), nil)
		f.OK(err)
	})
}
