package gate

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Content is the part of a result or a finding that is kept outside the log, and can be erased.
type Content struct {
	Result   json.RawMessage `json:"result,omitempty"`
	Evidence json.RawMessage `json:"evidence,omitempty"`
	Outputs  []Output        `json:"outputs,omitempty"`
}

// putContent returns the body that names the content, or "" if there is none.
func (t turn) putContent(actionID string, content Content) (string, error) {
	data, err := exactjson.Marshal(content)
	if err != nil || string(data) == "{}" {
		return "", err
	}
	return t.PutBody(actionID, data)
}

func readContent(r store.Reader, a Action, body string) (content Content, erased bool, err error) {
	if body == "" {
		return Content{}, false, nil
	}
	data, found, err := store.Body(r, a.Project, a.ActionID, body)
	if found {
		err = json.Unmarshal(data, &content)
	}
	return content, !found, err
}

// Detail is an action with its arguments and all that was said of it.
type Detail struct {
	Action
	Arguments json.RawMessage
	Contents  map[string]Content // by the Body of an attempt or a finding
	Erased    bool               // some of it is gone
	Settles   time.Time          // when "not applied" can be believed, if it is in doubt
	// CompensatedBy is the action that has undone this one, if an operator asked for that.
	CompensatedBy string
}

// Result is what the action gave when it succeeded.
func (d Detail) Result() json.RawMessage {
	var words []Word
	for _, t := range d.Attempts {
		if t.State == Succeeded {
			words = append(words, t.Word)
		}
	}
	for _, f := range d.Findings {
		if f.Applied {
			words = append(words, f.Word)
		}
	}
	if i := slices.IndexFunc(words, func(w Word) bool { return len(d.Contents[w.Body].Result) > 0 }); i >= 0 {
		return d.Contents[words[i].Body].Result
	}
	return nil
}

// ReadDetail reads an action by its ID, with its bodies.
func (s *Service) ReadDetail(r store.Reader, project, id string) (Detail, error) {
	a, err := Find(r, project, id)
	if err != nil {
		return Detail{}, err
	}
	return s.withContent(r, a)
}

func (s *Service) withContent(r store.Reader, a Action) (d Detail, err error) {
	d = Detail{Action: a, Contents: map[string]Content{}}
	if a.Args != "" {
		var found bool
		if d.Arguments, found, err = store.Body(r, a.Project, a.ActionID, a.Args); err != nil {
			return d, err
		}
		d.Erased = !found
	}
	for _, word := range a.words() {
		content, erased, err := readContent(r, a, word.Body)
		if err != nil {
			return d, err
		}
		d.Contents[word.Body], d.Erased = content, d.Erased || erased
	}
	if a.CompensationAsked() {
		d.CompensatedBy, err = compensatedBy(r, a)
		if err != nil {
			return d, err
		}
	}
	if !a.InDoubt() {
		return d, nil
	}
	rules, err := s.policies.Current(r, a.Project)
	if err == nil {
		d.Settles = a.SettlesAt(rules.Gate.SettleTime)
	}
	return d, err
}

// Get returns an action as soon as there is something for its agent to do, or when wait is over:
// once it has succeeded or failed, once it has stopped running, or once an operator allows a retry.
func (s *Service) Get(ctx context.Context, actor policy.Actor, id string, wait time.Duration) (Detail, error) {
	var first, a Action
	err := s.guard.Await(ctx, actor, policy.Read, id, min(wait, review.MaxWait), func(r store.Reader) (_ bool, err error) {
		if a, err = Find(r, actor.Project, id); err != nil {
			return false, err
		}
		if first.ActionID == "" {
			first = a
		}
		state := a.State()
		return state == Succeeded || state == Failed || state != first.State() || (first.Escalated && !a.Escalated), nil
	})
	if err != nil {
		return Detail{}, err
	}
	return s.withContent(s.guard.Store().Read(ctx), a)
}
