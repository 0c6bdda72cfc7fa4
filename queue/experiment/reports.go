package experiment

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/store"
)

// Detail is a report with its evidence, and all that follows from it.
type Detail struct {
	Standing
	Evidence   *report.Report
	Assessment report.Assessment
	Findings   []Finding
	// Withdrawable says that nobody has signed it, or asked to withdraw it.
	Withdrawable bool
}

// Report returns one report whole.
func (s *Service) Report(ctx context.Context, actor policy.Actor, id string) (Detail, error) {
	return query(ctx, s, actor, func(r records) (d Detail, err error) {
		d.Standing, err = r.standingByID(id)
		if err != nil {
			return d, err
		}
		d.Evidence, err = r.evidence(d.Report)
		if err != nil {
			return d, err
		}
		d.Assessment = report.Assess(d.Evidence, d.Judgements...)
		d.reword(d.Assessment)
		signed, err := r.wasEverSigned(d.Report)
		if err != nil {
			return d, err
		}
		d.Withdrawable = !signed && d.Withdrawal == nil
		d.Findings, err = r.findingsOf(id)
		return d, err
	})
}

// ReportFile returns a report as a file that can be read again: in its envelope, if a registered key signed it.
func (s *Service) ReportFile(ctx context.Context, actor policy.Actor, id string) ([]byte, error) {
	return query(ctx, s, actor, func(r records) ([]byte, error) {
		of, err := r.report(id)
		switch {
		case err != nil:
			return nil, err
		case of.Signature != nil && of.Signature.Envelope != "":
			return r.body(id, of.Signature.Envelope)
		default:
			return r.body(id, of.Body)
		}
	})
}

// ReportFilter picks reports. The zero value is all of them.
type ReportFilter struct {
	PlanID  string
	Release string
	store.Paging
}

// Reports lists reports, the last to arrive first. Those of one plan come by when they ran instead.
func (s *Service) Reports(ctx context.Context, actor policy.Actor, filter ReportFilter) (store.Page[Standing], error) {
	return query(ctx, s, actor, func(r records) (store.Page[Standing], error) {
		cursor := func(last Report) string { return last.ID }
		page, err := store.ReadPage(r.Reader, filter.Paging, cursor, func(reader store.Reader) ([]Report, error) {
			return filter.read(r.through(reader))
		})
		if err != nil {
			return store.Page[Standing]{}, err
		}
		return loadPage(r, page, cursor, records.standing)
	})
}

func (f ReportFilter) read(r records) ([]Report, error) {
	var where store.Where
	where.If(f.Release != "", "release_name = ?", f.Release)
	where.If(f.PlanID != "", "plan_id = ?", f.PlanID)
	lastID, err := f.CursorID()
	if err != nil {
		return nil, err
	}
	if lastID != "" {
		last, err := selectFirst[Report](r, "reports", "id = ?", lastID)
		if err != nil {
			return nil, err
		}
		if last == nil {
			return nil, store.ErrCursor
		}
		where.If(f.PlanID == "", "seq < ?", last.Seq)
		where.If(f.PlanID != "", "(ran_at, seq) < (?, ?)", last.RanAt, last.Seq)
	}
	order := " ORDER BY seq DESC"
	if f.PlanID != "" {
		order = latestFirst
	}
	return selectAll[Report](r, "reports", where.SQL()+order+" LIMIT ?", append(where.Args(), f.Size()+1)...)
}
