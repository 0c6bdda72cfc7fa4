package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/experiment"
)

type releaseCommand struct {
	Check releaseCheckCommand `cmd:"" help:"Print what a release lacks. It exits 0 only if the release is qualified."`
}

type releaseCheckCommand struct {
	Release string `arg:"" help:"As its reports name it."`
	JSON    bool   `help:"Print JSON."`
	waitFlags
	serverFlags
}

func (c releaseCheckCommand) Run(ctx context.Context) error {
	if strings.TrimSpace(c.Release) == "" {
		return errors.New("the release's name is empty; is a variable unset?")
	}
	sluice, err := c.client(c.patience()...)
	if err != nil {
		return err
	}
	if c.Wait > 0 {
		awaited := func() (string, error) { return awaitedSignOff(ctx, sluice, c.Release) }
		if err := untilDecided(ctx, c.deadline(), awaited); err != nil {
			return err
		}
	}
	check, err := sluice.CheckRelease(ctx, c.Release)
	if err != nil {
		return err
	}
	if c.JSON {
		if err := printJSON(check); err != nil {
			return err
		}
	} else {
		printReleaseCheck(check)
	}
	if !check.Qualified {
		return exitCode(1)
	}
	return nil
}

// awaitedSignOff returns the page of a report that waits for its sign-off, or "" if there is no reason to wait:
// either no report waits, or some plan would keep the release from qualifying whatever is signed off.
func awaitedSignOff(ctx context.Context, sluice *client.Client, release string) (page string, err error) {
	check, err := sluice.CheckRelease(ctx, release)
	if err != nil {
		return "", err
	}
	for _, required := range check.Plans {
		if len(required.Reasons) == 0 {
			continue
		}
		latest, err := latestReport(ctx, sluice, client.ReportFilter{PlanID: required.PlanID, Release: release})
		switch {
		case err != nil:
			return "", err
		case latest.SignOff == string(experiment.SignOffPending):
			page = cmp.Or(page, latest.URL)
		case !latest.Qualifying: // a report that does qualify has been signed off since the check above
			return "", nil
		}
	}
	return page, nil
}

func latestReport(ctx context.Context, sluice *client.Client, filter client.ReportFilter) (client.Report, error) {
	for latest, err := range sluice.Reports(ctx, filter) {
		if err != nil || !latest.Withdrawn {
			return latest, err
		}
	}
	return client.Report{}, nil
}

func printReleaseCheck(check client.ReleaseCheck) {
	answer := "is not qualified"
	if check.Qualified {
		answer = "is qualified"
	}
	printResultLine(0, "Release %s %s: %s", check.Release, answer, check.URL)
	for _, required := range check.Plans {
		switch required.Result {
		case "qualified":
			printResultLine(1, "Plan %s: its latest report qualifies.", required.PlanID)
		case "accepted_risk":
			printResultLine(1, "Plan %s: it failed, and passes only under an accepted risk.", required.PlanID)
		}
		if judged := required.PassedByJudgement; judged > 0 {
			printResultLine(1, "Plan %s: %s passed by judgement.", required.PlanID, words.Count(judged, "point"))
		}
	}
	for _, reason := range check.Reasons {
		printResultLine(1, "%s", reason)
	}
	for _, f := range check.AcceptedRisks {
		printResultLine(1, "Accepted risk in plan %s: %s (%s), owned by %s until %s: %s",
			f.PlanID, cmp.Or(f.Headline, f.Title), f.Point, f.Risk.Owner,
			f.Risk.ExpiresAt.UTC().Format("2006-01-02 15:04 UTC"), f.Risk.Reason)
	}
	printCoverage(check.Coverage)
}

// printCoverage gives the count and the first gap. The release's page has the rest.
func printCoverage(coverage client.Coverage) {
	all := 0
	for _, boundary := range coverage.Boundaries {
		all += len(boundary.Classes)
	}
	if len(coverage.Gaps) > 0 {
		printResultLine(1, "Coverage: %d of %d. Gaps do not block the release. To cover more: %s",
			all-len(coverage.Gaps), all, coverage.Gaps[0].Next)
	}
}
