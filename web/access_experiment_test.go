package web_test

import (
	"net/url"
	"time"

	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
)

const (
	experimentReviewers = "experiment-reviewer admin"
	experimentSenders   = experimentReviewers + " lab"
	experimentReaders   = people + " lab"
)

// failedReport has a finding, and leaves expected/cause open to a judgement.
func (f *fixture) failedReport() experiment.Detail {
	r := reporttest.DuplicateCharge(reporttest.Plan(f.T))
	r.ID = f.name()
	r.Check(plan.Expected, "cause").Readings = nil
	sent, _, err := f.Experiments.SendReport(f.T.Context(), f.owner, r.JSON(), "")
	f.OK(err)
	detail, err := f.Experiments.Report(f.T.Context(), f.owner, sent.ID)
	f.OK(err)
	return detail
}

func onReport(prefix, verb string, body any) func(*fixture) (string, any) {
	return func(f *fixture) (string, any) { return prefix + "/reports/" + f.failedReport().ID + verb, body }
}

// onRefusedReport is onReport for one whose sign-off was refused.
func onRefusedReport(prefix, verb string, body any) func(*fixture) (string, any) {
	return func(f *fixture) (string, any) {
		refused := f.failedReport()
		f.Decide(f.owner, refused.ReviewID, review.Reject)
		return prefix + "/reports/" + refused.ID + verb, body
	}
}

func onExperimentFinding(prefix, verb string, body func(expiry time.Time) any) func(*fixture) (string, any) {
	return func(f *fixture) (string, any) {
		path := prefix + "/findings/" + f.failedReport().Findings[0].ID + verb
		if body == nil {
			return path, nil
		}
		return path, body(f.Clock.Now().AddDate(0, 0, 7))
	}
}

func onPlan(prefix, rest string) func(*fixture) (string, any) {
	return func(f *fixture) (string, any) {
		_, _, err := f.Experiments.SendPlan(f.T.Context(), f.owner, reporttest.PlanYAML(f.T))
		f.OK(err)
		return prefix + "/plans/lost-reply" + rest, nil
	}
}

func (f *fixture) newSigningKey() experiment.NewKey {
	return experiment.NewKey{Name: f.name(), PublicKey: dsse.GenerateKey().Public().String()}
}

func revokeSigningKey(prefix string) func(*fixture) (string, any) {
	return func(f *fixture) (string, any) {
		key, _, err := f.Experiments.RegisterKey(f.T.Context(), f.owner, f.newSigningKey())
		f.OK(err)
		return prefix + key.ID + "/revoke", nil
	}
}

var experimentAccess = []accessRule{
	{"POST /api/v1/plans", experimentSenders, func(f *fixture) (string, any) {
		return "/api/v1/plans", reporttest.PlanYAML(f.T)
	}},
	{"GET /api/v1/plans", experimentReaders, nil},
	{"GET /api/v1/plans/:id", experimentReaders, onPlan("/api/v1", "")},
	{"GET /api/v1/plans/:id/revisions", experimentReaders, onPlan("/api/v1", "/revisions")},
	{"GET /api/v1/plans/:id/revisions/:revision", experimentReaders, onPlan("/api/v1", "/revisions/1")},
	{"POST /api/v1/reports", experimentSenders, func(f *fixture) (string, any) {
		return "/api/v1/reports", reporttest.Passing(reporttest.Plan(f.T)).JSON()
	}},
	{"GET /api/v1/reports", experimentReaders, nil},
	{"GET /api/v1/reports/:id", experimentReaders, onReport("/api/v1", "", nil)},
	{"GET /api/v1/reports/:id/file", experimentReaders, onReport("/api/v1", "/file", nil)},
	{"POST /api/v1/reports/:id/judgements", experimentReviewers,
		onReport("/api/v1", "/judgements", `{"point": "expected/cause", "verdict": "pass", "reason": "r"}`)},
	{"POST /api/v1/reports/:id/ask-again", experimentReviewers,
		onRefusedReport("/api/v1", "/ask-again", `{"reason": "r"}`)},
	{"POST /api/v1/reports/:id/withdraw", experimentReviewers, onReport("/api/v1", "/withdraw", `{"reason": "r"}`)},
	{"GET /api/v1/findings", experimentReaders, nil},
	{"GET /api/v1/findings/:id", experimentReaders, onExperimentFinding("/api/v1", "", nil)},
	{"POST /api/v1/findings/:id/accept", experimentReviewers,
		onExperimentFinding("/api/v1", "/accept", func(expiry time.Time) any {
			return experiment.Acceptance{Owner: "owner", Reason: "r", ExpiresAt: expiry}
		})},
	{"GET /api/v1/releases", experimentReaders, nil},
	{"GET /api/v1/releases/:release", experimentReaders, at("/api/v1/releases/v1.0.0", nil)},
	{"GET /api/v1/signing-keys", experimentReaders, nil},
	{"POST /api/v1/signing-keys", "admin", func(f *fixture) (string, any) {
		return "/api/v1/signing-keys", f.newSigningKey()
	}},
	{"POST /api/v1/signing-keys/:id/revoke", "admin", revokeSigningKey("/api/v1/signing-keys/")},
	{"GET /api/v1/schemas/plan.v1.json", anyone, nil},
	{"GET /api/v1/schemas/report.v1.json", anyone, nil},

	{"GET /experiments", people, nil},
	{"POST /experiments", experimentReviewers, nil},
	{"GET /experiments/plans", people, nil},
	{"GET /experiments/plans/:id", people, onPlan("/experiments", "")},
	{"GET /experiments/plans/:id/revisions/:revision", people, onPlan("/experiments", "/revisions/1")},
	{"GET /experiments/reports/:id", people, onReport("/experiments", "", nil)},
	{"GET /experiments/reports/:id/file", people, onReport("/experiments", "/file", nil)},
	{"POST /experiments/reports/:id/judgements", experimentReviewers, onReport("/experiments", "/judgements", url.Values{
		"point":   {"expected/cause"},
		"verdict": {"pass"},
		"reason":  {"r"},
	})},
	{"POST /experiments/reports/:id/ask-again", experimentReviewers,
		onRefusedReport("/experiments", "/ask-again", url.Values{"reason": {"r"}})},
	{"POST /experiments/reports/:id/withdraw", experimentReviewers,
		onReport("/experiments", "/withdraw", url.Values{"reason": {"r"}})},
	{"GET /experiments/findings", people, nil},
	{"GET /experiments/findings/:id", people, onExperimentFinding("/experiments", "", nil)},
	{"POST /experiments/findings/:id/accept", experimentReviewers,
		onExperimentFinding("/experiments", "/accept", func(expiry time.Time) any {
			return url.Values{"owner": {"owner"}, "reason": {"r"}, "expires_at": {expiry.Format(time.DateOnly)}}
		})},
	{"GET /experiments/releases", people, nil},
	{"GET /experiments/releases/:release", people, at("/experiments/releases/v1.0.0", nil)},
	{"GET /settings/keys", people, nil},
	{"POST /settings/keys", "admin", func(f *fixture) (string, any) {
		key := f.newSigningKey()
		return "/settings/keys", url.Values{"name": {key.Name}, "public_key": {key.PublicKey}}
	}},
	{"POST /settings/keys/:id/revoke", "admin", revokeSigningKey("/settings/keys/")},
}
