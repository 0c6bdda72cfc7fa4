package gate

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Detail is an action with its arguments and the content of its results and findings.
type Detail struct {
	Action
	Arguments json.RawMessage
	// Contents is keyed by the Body of an attempt or a finding.
	Contents map[string]Content
	// Erased is true if the arguments or some content have been erased.
	Erased bool
	// Settles is when "not applied" can be believed. It is set only for an action in doubt.
	Settles time.Time
	// CompensatedBy is the action that has undone this one, if an operator asked for that.
	CompensatedBy string
}

// Result is what the action gave when it succeeded. A worker's result comes before that of a finding.
func (d Detail) Result() json.RawMessage {
	for _, attempt := range d.Attempts {
		if result := d.Contents[attempt.Body].Result; attempt.State == Succeeded && len(result) > 0 {
			return result
		}
	}
	for _, finding := range d.Findings {
		if result := d.Contents[finding.Body].Result; finding.Applied && len(result) > 0 {
			return result
		}
	}
	return nil
}

// ReadDetail reads an action by its ID, with its bodies.
func (s *Service) ReadDetail(r store.Reader, project, id string) (Detail, error) {
	a, err := Find(r, project, id)
	if err != nil {
		return Detail{}, err
	}
	return s.detailOf(r, a)
}

// mostBodiesInCommand is how many bodies of results and findings a command reads for its own answer.
// Each may hold a megabyte, and an action may have a hundred.
const mostBodiesInCommand = 2

// startDetail reads an action for the answer of the command that changed it. If the action has many bodies, it leaves
// Contents nil, and finishDetail reads them once the writer is free. A body never changes, so the answer is the same.
func (s *Service) startDetail(tx *store.Tx, id string) (Detail, error) {
	a, err := Find(tx, tx.Stream(), id)
	if err != nil {
		return Detail{}, err
	}
	withBody := slices.DeleteFunc(a.reports(), func(report Word) bool { return report.Body == "" })
	if len(withBody) > mostBodiesInCommand {
		return Detail{Action: a}, nil
	}
	return s.detailOf(tx, a)
}

// finishDetail reads what startDetail left out. Call it after the command has committed.
func (s *Service) finishDetail(ctx context.Context, d Detail) (Detail, error) {
	if d.Contents != nil {
		return d, nil
	}
	return s.detailOf(s.guard.Store().Read(ctx), d.Action)
}

func (s *Service) detailOf(r store.Reader, a Action) (Detail, error) {
	d := Detail{Action: a, Contents: map[string]Content{}}
	if a.Args != "" {
		arguments, found, err := store.Body(r, a.Project, a.ActionID, a.Args)
		if err != nil {
			return Detail{}, err
		}
		d.Arguments = arguments
		d.Erased = !found
	}
	for _, report := range a.reports() {
		content, erased, err := readContent(r, a, report.Body)
		if err != nil {
			return Detail{}, err
		}
		d.Contents[report.Body] = content
		d.Erased = d.Erased || erased
	}
	if a.CompensationAsked() {
		id, err := compensatedBy(r, a)
		if err != nil {
			return Detail{}, err
		}
		d.CompensatedBy = id
	}
	if a.InDoubt() {
		rules, err := s.policies.Current(r, a.Project)
		if err != nil {
			return Detail{}, err
		}
		d.Settles = a.SettlesAt(rules.Gate.SettleTime)
	}
	return d, nil
}

// Get returns an action as soon as there is something for its agent to do, or when wait is over:
// once it has succeeded or failed, once it has stopped running, or once an operator allows a retry.
func (s *Service) Get(ctx context.Context, actor policy.Actor, id string, wait time.Duration) (Detail, error) {
	var first, latest Action
	ready := func(r store.Reader) (bool, error) {
		a, err := Find(r, actor.Project, id)
		if err != nil {
			return false, err
		}
		latest = a
		if first.ActionID == "" {
			first = a
		}
		state := a.State()
		retryAllowed := first.Escalated && !a.Escalated
		return state == Succeeded || state == Failed || state != first.State() || retryAllowed, nil
	}
	if err := s.guard.Await(ctx, actor, policy.Read, id, min(wait, review.MaxWait), ready); err != nil {
		return Detail{}, err
	}
	return s.detailOf(s.guard.Store().Read(ctx), latest)
}
