package experiment

import (
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/store"
)

func registerReports(schema *store.Schema) {
	schema.Tables("reports", "releases")
	store.Project(schema, applyReceived)
	projectReport[Signature](schema)
	projectReport[Comparison](schema)
	projectReport[Judged](schema)
	projectReport[SignOffAsked](schema)
	projectReport[SignedOff](schema)
	projectReport[ReportRejected](schema)
	projectReport[ReportSuperseded](schema)
	projectReport[AskedAgain](schema)
	projectReport[WithdrawalAsked](schema)
	projectReport[ReportWithdrawn](schema)
	projectReport[ReportKept](schema)
	projectReport[ReportReinstated](schema)
	projectReport[Reassessed](schema)
	store.Project(schema, applyRules)
}

func applyReceived(w store.Writer, e store.Event, received Received) error {
	r := received.report(e)
	err := w.Exec("INSERT INTO reports VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
		e.Stream, r.ID, r.Seq, r.Digest, r.Plan.ID, r.Plan.Digest, r.Release, r.RanAt, store.JSON(r))
	if err != nil {
		return err
	}
	words := []string{r.Title, r.Plan.ID, r.Release, r.RunID}
	if err := search.Add(w, e, search.Entry{Kind: search.Report, ID: r.ID, Words: words}); err != nil {
		return err
	}
	if r.Release != "" {
		const upsert = "INSERT INTO releases VALUES (?, ?, ?) ON CONFLICT (project, name) DO UPDATE SET seq = excluded.seq"
		if err := w.Exec(upsert, e.Stream, r.Release, r.Seq); err != nil {
			return err
		}
	}
	return ensurePlan(w, e.Stream, r.Plan.ID)
}

func projectReport[T reportChange](schema *store.Schema) {
	store.Project(schema, func(w store.Writer, e store.Event, change T) error {
		r, err := recordsAt(w, e).report(e.Subject)
		if err != nil {
			return err
		}
		change.apply(&r, e)
		const update = "UPDATE reports SET record = ?, withdrawn = ? WHERE project = ? AND id = ?"
		return w.Exec(update, store.JSON(r), r.IsWithdrawn(), e.Stream, r.ID)
	})
}

// FindReport reads a report by its ID, without its evidence.
func FindReport(r store.Reader, project, id string) (Report, error) {
	return records{Reader: r, project: project}.report(id)
}

func (r records) report(id string) (Report, error) {
	return selectByID[Report](r, "reports", "report", id)
}

const latestFirst = " ORDER BY ran_at DESC, seq DESC"

// latestRun, like latestRunFor, passes over the reports that are withdrawn.
func (r records) latestRun(planID string) (*Report, error) {
	return selectFirst[Report](r, "reports", "plan_id = ? AND withdrawn = 0"+latestFirst, planID)
}

func (r records) latestRunFor(release, planID string) (*Report, error) {
	const condition = "release_name = ? AND plan_id = ? AND withdrawn = 0" + latestFirst
	return selectFirst[Report](r, "reports", condition, release, planID)
}

func (r records) evidence(of Report) (*report.Report, error) {
	evidence := &report.Report{}
	return evidence, r.decodeBody(of.ID, of.Body, evidence)
}
