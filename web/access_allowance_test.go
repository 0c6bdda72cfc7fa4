package web_test

import (
	"encoding/json"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/review"
)

// command is a request to run a shell command, in a run that an allowance can be given for.
func (f *fixture) command(runID, args string) review.Request {
	request := review.Request{
		Key:    f.name(),
		Title:  "Run a command",
		Action: &review.Action{Name: "Bash", Args: json.RawMessage(args)},
		Facts:  json.RawMessage(`{"kind": "shell", "plain": true}`),
	}
	request.RunID = runID
	return request
}

// allowance gives a new allowance, and returns its ID.
func (f *fixture) allowance() string {
	asked := f.Submit(f.agent, f.command(f.name(), `{"command": "npm test"}`))
	ballot := review.Ballot{Choice: review.Approve, Revision: 1, Allow: &review.Allow{For: duration.Duration(time.Hour)}}
	approved, err := f.Reviews.Decide(f.T.Context(), f.owner, asked.ID, ballot)
	f.OK(err)
	return approved.GaveAllowance
}

// onAllowance is a request about a new allowance.
func onAllowance(prefix, verb string) func(*fixture) (string, any) {
	return func(f *fixture) (string, any) { return prefix + "/allowances/" + f.allowance() + verb, nil }
}

const revokers = "approver operator admin"

var allowanceAccess = []accessRule{
	{"GET /api/v1/allowances", readers, nil},
	{"GET /api/v1/allowances/:id", readers, onAllowance("/api/v1", "")},
	{"DELETE /api/v1/allowances/:id", revokers, onAllowance("/api/v1", "")},
	{"GET /allowances", people, nil},
	{"POST /allowances/:id/revoke", revokers, onAllowance("", "/revoke")},
	{"POST /load/offer", "admin", nil},
}
