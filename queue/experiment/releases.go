package experiment

import (
	"context"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Release says whether a release is qualified, and what it lacks. One that no report names lacks everything.
func (s *Service) Release(ctx context.Context, actor policy.Actor, name string) (Release, error) {
	return query(ctx, s, actor, func(r records) (Release, error) {
		if err := check.Key("release", name); err != nil {
			return Release{}, err
		}
		blank, err := s.blankRelease(r)
		if err != nil {
			return Release{}, err
		}
		release, err := r.release(blank, name)
		if err != nil {
			return Release{}, err
		}
		release.Coverage, err = r.coverage(release)
		return release, err
	})
}

// mostReleases bounds a page, since each release reads a report for every required plan.
const mostReleases = 20

// Releases lists the releases that reports have named, the last to get one first.
func (s *Service) Releases(ctx context.Context, actor policy.Actor, paging store.Paging) (store.Page[Release], error) {
	paging.Limit = min(paging.Size(), mostReleases)
	return query(ctx, s, actor, func(r records) (store.Page[Release], error) {
		names, err := r.releaseNames(paging)
		if err != nil {
			return store.Page[Release]{}, err
		}
		blank, err := s.blankRelease(r)
		if err != nil {
			return store.Page[Release]{}, err
		}
		load := func(r records, row releaseRow) (Release, error) { return r.release(blank, row.name) }
		return loadPage(r, names, releaseRow.cursor, load)
	})
}

type releaseRow struct {
	name string
	seq  int64
}

func (row releaseRow) cursor() string { return store.NumberCursor(row.seq) }

func (r records) releaseNames(paging store.Paging) (store.Page[releaseRow], error) {
	var where store.Where
	where.And("project = ?", r.project)
	if err := resumeBefore(&where, "seq", paging); err != nil {
		return store.Page[releaseRow]{}, err
	}
	scan := func(row store.Row) (release releaseRow, err error) {
		err = row.Scan(&release.name, &release.seq)
		return release, err
	}
	statement := "SELECT name, seq FROM releases WHERE " + where.SQL() + " ORDER BY seq DESC LIMIT ?"
	rows, err := store.All(r, scan, statement, append(where.Args(), paging.Size()+1)...)
	if err != nil {
		return store.Page[releaseRow]{}, err
	}
	return store.PageOf(rows, paging, releaseRow.cursor), nil
}

// blankRelease holds what is the same for every release: the required plans and the project's findings.
func (s *Service) blankRelease(r records) (blank Release, err error) {
	rules, err := s.rules(r)
	if err != nil {
		return blank, err
	}
	for _, id := range rules.RequiredPlans {
		blank.Plans = append(blank.Plans, Evidence{PlanID: id})
	}
	open, err := FindingFilter{State: Open}.read(r)
	if err != nil {
		return blank, err
	}
	accepted, err := FindingFilter{State: Accepted}.read(r)
	if err != nil {
		return blank, err
	}
	reopening, err := r.fixedUnderRevokedKeys()
	if err != nil {
		return blank, err
	}
	blank.Open = open.Items
	for _, f := range reopening {
		FixLapsed{}.apply(&f, store.Event{Time: r.now})
		if f.State == Open {
			blank.Open = append(blank.Open, f)
		}
	}
	blank.Risks = accepted.Items
	return blank, nil
}

func (r records) release(blank Release, name string) (Release, error) {
	release := Release{Name: name, Open: blank.Open, Risks: slices.Clone(blank.Risks)}
	for _, required := range blank.Plans {
		evidence, err := r.evidenceFor(name, required.PlanID)
		if err != nil {
			return release, err
		}
		release.Plans = append(release.Plans, evidence)
		for _, risk := range evidence.Risks {
			if !slices.ContainsFunc(release.Risks, func(f Finding) bool { return f.ID == risk.ID }) {
				release.Risks = append(release.Risks, risk)
			}
		}
	}
	return release, nil
}

func (r records) evidenceFor(release, planID string) (Evidence, error) {
	run, err := r.latestRunFor(release, planID)
	if err != nil {
		return Evidence{}, err
	}
	if run == nil {
		return evaluatePlan(planID, nil, nil, r.now), nil
	}
	latest, err := r.standing(*run)
	if err != nil {
		return Evidence{}, err
	}
	outdated, err := r.awaitsReassessment(*run)
	if err != nil {
		return Evidence{}, err
	}
	if outdated {
		reasons := sentence("Sluice is assessing its report again after an upgrade. Check again in a moment.")
		return Evidence{PlanID: planID, Result: NotQualified, Report: &latest, Reasons: reasons}, nil
	}
	var findings []Finding
	if len(latest.Failures) > 0 {
		findings, err = r.findingsOf(latest.ID)
		if err != nil {
			return Evidence{}, err
		}
	}
	return evaluatePlan(planID, &latest, findings, r.now), nil
}
