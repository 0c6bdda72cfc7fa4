package web_test

import (
	"net/url"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/queue/review"
)

func (f *fixture) pendingReview() string {
	return f.Submit(f.agent, review.Request{Key: f.name(), Category: "previs", Irreversibility: risk.Reversible}).ID
}

func (f *fixture) upload() string {
	file, _, err := f.Reviews.StoreFile(f.T.Context(), f.agent, "a.txt", []byte("text"))
	f.OK(err)
	return file.ID
}

// at is a request to a fixed path.
func at(path string, body any) func(*fixture) (string, any) {
	return func(*fixture) (string, any) { return path, body }
}

// onReview is a request about a new, pending review.
func onReview(prefix, verb string, body any) func(*fixture) (string, any) {
	return func(f *fixture) (string, any) { return prefix + review.Path(f.pendingReview()) + verb, body }
}

const approvers = "approver admin"

var reviewAccess = []accessRule{
	{"POST /api/v1/reviews", submitters, func(f *fixture) (string, any) {
		return "/api/v1/reviews", review.Request{Key: f.name(), Title: "t"}
	}},
	{"GET /api/v1/reviews", readers, nil},
	{"GET /api/v1/reviews/:id", readers, onReview("/api/v1", "", nil)},
	{"POST /api/v1/reviews/:id/decision", approvers,
		onReview("/api/v1", "/decision", `{"choice": "approve", "revision": 1}`)},
	{"POST /api/v1/reviews/decisions", approvers, func(f *fixture) (string, any) {
		return "/api/v1/reviews/decisions", review.Batch{
			Reviews: []review.BatchItem{{ID: f.pendingReview(), Revision: 1, Choice: "approve"}},
		}
	}},
	{"POST /api/v1/reviews/:id/cancel", submitters, onReview("/api/v1", "/cancel", nil)},
	{"POST /api/v1/reviews/:id/reopen", submitters, onReview("/api/v1", "/reopen", nil)},
	{"POST /api/v1/reviews/:id/claim", approvers, onReview("/api/v1", "/claim", nil)},
	{"DELETE /api/v1/reviews/:id/claim", approvers, onReview("/api/v1", "/claim", nil)},
	{"POST /api/v1/reviews/:id/comments", submitters, onReview("/api/v1", "/comments", `{"text": "hm"}`)},
	{"GET /api/v1/reviews/:id/comments", readers, onReview("/api/v1", "/comments", nil)},
	{"POST /api/v1/runs/cancel", submitters, at("/api/v1/runs/cancel", `{"run_id": "cancelled-run"}`)},
	{"PUT /api/v1/inputs", submitters, at("/api/v1/inputs", `{"name": "a", "version": "1"}`)},
	{"POST /api/v1/files", submitters, at("/api/v1/files", "text")},
	{"GET /api/v1/files/:id", readers, func(f *fixture) (string, any) { return "/api/v1/files/" + f.upload(), nil }},
	{"GET /api/v1/pressure", readers, nil},
	{"POST /api/v1/pressure/pause", "operator admin", nil},
	{"POST /api/v1/pressure/resume", "operator admin", nil},
	{"POST /api/v1/admissions", submitters, at("/api/v1/admissions", `{"key": "a", "count": 1}`)},
	{"POST /api/v1/admissions/release", submitters, at("/api/v1/admissions/release", `{"key": "a"}`)},
	{"GET /api/v1/me", anyToken, nil},
	{"GET /api/v1/policy", people, nil},
	{"PUT /api/v1/policy", "admin", at("/api/v1/policy", "{}")},
	{"GET /api/v1/events", readers, nil},
	{"GET /api/v1/openapi.json", anyone, nil},

	{"GET /", people, nil},
	{"GET /live", people, nil},
	{"GET /files/:id", people, func(f *fixture) (string, any) { return "/files/" + f.upload(), nil }},
	{"GET /reviews/:id", people, onReview("", "", nil)},
	{"POST /reviews/:id/decision", approvers, onReview("", "/decision", url.Values{
		"choice":   {"approve"},
		"revision": {"1"},
	})},
	{"POST /reviews/:id/comments", contributors, onReview("", "/comments", url.Values{"note": {"hm"}})},
	{"POST /reviews/:id/claim", approvers, onReview("", "/claim", nil)},
	{"POST /reviews/:id/unclaim", approvers, onReview("", "/unclaim", nil)},
	{"POST /reviews/:id/cancel", contributors, onReview("", "/cancel", nil)},
	{"POST /reviews/:id/reopen", contributors, onReview("", "/reopen", nil)},
	{"GET /batch", people, at("/batch?category=previs", nil)},
	{"POST /batch", approvers, func(f *fixture) (string, any) {
		id := f.pendingReview()
		return "/batch", url.Values{"category": {"previs"}, "review": {id}, "revision-" + id: {"1"}, "rest": {"approve"}}
	}},
}
