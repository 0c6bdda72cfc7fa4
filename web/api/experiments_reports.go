package api

import "github.com/sluice-console/sluice/queue/experiment"

func (a *API) routeReports() {
	route(a, op{
		route:    "POST /reports",
		id:       "send-report",
		tag:      experimentsTag,
		summary:  "Send a report",
		statuses: creates,
		accepts:  experimentFiles,
		detail: "The body is a Sluice report, signed or not, a Chaos Toolkit journal or Litmus results. " +
			"The same content again is 200. " +
			"A report that was changed after a registered key signed it is 422 bad_signature. " +
			"People sign it off through its review.",
	}, a.sendReport)
	route(a, op{
		route:   "GET /reports",
		id:      "list-reports",
		tag:     experimentsTag,
		summary: "List reports",
		detail:  "The last to arrive comes first; with plan_id, the last to have run.",
	}, a.listReports)
	route(a, op{
		route:   "GET /reports/{id}",
		id:      "get-report",
		tag:     experimentsTag,
		summary: "Read a report, with every point",
	}, a.getReport)
	route(a, op{
		route:   "GET /reports/{id}/file",
		id:      "download-report",
		tag:     experimentsTag,
		summary: "Download a report's evidence",
		detail:  "In Sluice's format, and in its envelope if a registered key signed it. An imported file is never kept.",
	},
		a.downloadReport)
	route(a, op{
		route:   "POST /reports/{id}/judgements",
		id:      "judge-point",
		tag:     experimentsTag,
		summary: "Settle an inconclusive point",
		detail: "Takes a personal token. A computed verdict, or a point that was never put to the test, " +
			"is 409 not_settleable.",
	}, a.judgePoint)
	route(a, op{
		route:   "POST /reports/{id}/ask-again",
		id:      "ask-for-sign-off-again",
		tag:     experimentsTag,
		summary: "Ask again for a sign-off that was refused",
		detail: "Takes a personal token. The report gets a new review_id. " +
			"If its sign-off is not refused, the answer is 409 not_refused.",
	}, a.askForSignOffAgain)
	route(a, op{
		route:   "POST /reports/{id}/withdraw",
		id:      "ask-to-withdraw-report",
		tag:     experimentsTag,
		summary: "Ask to withdraw a report that was sent by mistake",
		detail: "Takes a personal token. The report counts until a second person approves withdrawal.review_id. " +
			"One that a registered key has signed, or that was ever signed off, is 409 report_signed.",
	}, a.askToWithdrawReport)
}

type sendReportQuery struct {
	Release string `query:"release" doc:"For an unsigned report that names none."`
}

func (a *API) sendReport(c *call, query sendReportQuery, body rawBody) (experiment.ReportDocument, error) {
	file, err := c.file(body)
	if err != nil {
		return experiment.ReportDocument{}, err
	}
	standing, created, err := a.q.Experiments.SendReport(c.ctx, c.actor, file, query.Release)
	c.createdIf(created)
	return documentOf(a.console(c), standing, err)
}

type reportsQuery struct {
	PlanID  string `query:"plan_id"`
	Release string `query:"release"`
	Paged
}

func (a *API) listReports(c *call, query reportsQuery, _ none) (list[experiment.ReportDocument], error) {
	page, err := a.q.Experiments.Reports(c.ctx, c.actor, experiment.ReportFilter{
		PlanID:  query.PlanID,
		Release: query.Release,
		Paging:  query.paging(),
	})
	return documentsOf(a.console(c), page, err)
}

func (a *API) getReport(c *call, p ByID, _ none) (experiment.DetailDocument, error) {
	detail, err := a.q.Experiments.Report(c.ctx, c.actor, p.ID)
	return documentOf(a.console(c), detail, err)
}

func (a *API) downloadReport(c *call, p ByID, _ none) (download, error) {
	content, err := a.q.Experiments.ReportFile(c.ctx, c.actor, p.ID)
	return download{mediaType: "application/json", filename: "report-" + p.ID + ".json", content: content}, err
}

func (a *API) judgePoint(c *call, p ByID, judgement experiment.Judgement) (experiment.DetailDocument, error) {
	if err := a.q.Experiments.Judge(c.ctx, c.actor, p.ID, judgement); err != nil {
		return experiment.DetailDocument{}, err
	}
	return a.getReport(c, p, none{})
}

type reportReason struct {
	Reason string `json:"reason" doc:"Why. It goes on the record, and the next reviewer sees it."`
}

func (a *API) askForSignOffAgain(c *call, p ByID, body reportReason) (experiment.DetailDocument, error) {
	if err := a.q.Experiments.AskAgain(c.ctx, c.actor, p.ID, body.Reason); err != nil {
		return experiment.DetailDocument{}, err
	}
	return a.getReport(c, p, none{})
}

func (a *API) askToWithdrawReport(c *call, p ByID, body reportReason) (experiment.DetailDocument, error) {
	if err := a.q.Experiments.AskToWithdraw(c.ctx, c.actor, p.ID, body.Reason); err != nil {
		return experiment.DetailDocument{}, err
	}
	return a.getReport(c, p, none{})
}
