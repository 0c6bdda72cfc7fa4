package web_test

import "net/url"

var operationsAccess = []accessRule{
	{"POST /api/v1/reviews/:id/erase", "admin", onReview("/api/v1", "/erase", `{"reason": "a secret"}`)},
	{"POST /reviews/:id/erase", "admin", onReview("", "/erase", url.Values{
		"reason":     {"a secret"},
		"understood": {"yes"},
	})},
	{"GET /audit/export", people, nil},
	{"GET /audit/decisions", people, nil},
	{"GET /audit/decisions.csv", people, nil},
	{"GET /api/v1/decisions", readers, nil},
}
