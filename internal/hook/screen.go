package hook

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/cli"
)

const (
	// readWithin is how long a harmless read waits for a server that does not answer.
	readWithin = time.Second
	// retryFor is how long other calls try a server that refuses connections, which is enough for a restart.
	retryFor = 2 * time.Second
)

// Screen is the hook for a named agent. It asks the policy first, and has no opinion of a call that no rule matches.
type Screen struct {
	Agent        Agent
	AskUnmatched bool          // If it is set, a call that no rule matches goes to a person.
	Timeout      time.Duration // This is how long a call may wait for a person.
	// Connect makes a client that retries a server that is away for so long.
	Connect func(patience time.Duration) (*client.Client, error)
	Say     cli.Say
}

// ReplyToStdin is Reply for the event on standard input. The timeout covers reading it too.
func (s Screen) ReplyToStdin(ctx context.Context) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	input, err := readStdin(ctx)
	if err != nil {
		return nil, err
	}
	return s.Reply(ctx, input)
}

// Reply returns the value to print as JSON, or nil to print nothing. An error means that the event was not
// understood: the caller must then exit with the status 2, which blocks the tool in every agent.
func (s Screen) Reply(ctx context.Context, input []byte) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	call, speaker, err := parseEvent(s.Agent, input)
	if err != nil {
		return nil, err
	}
	answer := s.answer(ctx, call, speaker)
	if !answer.hasOpinion() {
		return nil, nil
	}
	return speaker.reply(answer), nil
}

func (s Screen) answer(ctx context.Context, call toolCall, speaker dialect) Answer {
	patient, err := s.Connect(s.Timeout)
	if err != nil {
		return Failure(err)
	}
	seen, err := call.surveyInTime(ctx)
	if err != nil {
		return Failure(err)
	}
	checked, err := s.check(ctx, call.question(seen), seen.isHarmlessRead())
	if err != nil && seen.isHarmlessRead() && isAway(err) {
		return noOpinion
	}
	if err != nil {
		return Failure(err)
	}
	switch checked.Verdict {
	case client.VerdictDeny:
		return refusal(checked)
	case client.VerdictNone:
		if !s.AskUnmatched {
			return noOpinion
		}
	}
	request := call.review(seen)
	request.Editable = request.Editable && speaker.takesEdits
	return Hook{Sluice: patient, Timeout: s.Timeout, Say: s.Say}.ask(ctx, request)
}

// check asks what the policy makes of a call. A harmless read does not wait for a server that is away.
func (s Screen) check(ctx context.Context, question client.ReviewRequest, harmless bool) (client.Checked, error) {
	if harmless {
		checked, err := s.checkWithin(ctx, question, 0, readWithin)
		if err == nil || isAway(err) {
			return checked, err
		}
	}
	return s.checkWithin(ctx, question, retryFor, cli.Patience)
}

func (s Screen) checkWithin(
	ctx context.Context, question client.ReviewRequest, patience, limit time.Duration,
) (client.Checked, error) {
	sluice, err := s.Connect(patience)
	if err != nil {
		return client.Checked{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	checked, err := Hook{Sluice: sluice}.check(ctx, question)
	if err != nil && isAway(err) {
		return checked, awayError{err}
	}
	return checked, err
}

// awayError tells the agent what it can still do while the server is away.
type awayError struct{ cause error }

func (e awayError) Error() string {
	return "the server does not answer. Until it is back, only file tools can read, and only inside the workspace. " +
		"Cause: " + cli.Cause(e.cause)
}

func (e awayError) Unwrap() error { return e.cause }

// isAway tells a server that is down from one that refuses, as it does a revoked token.
func isAway(err error) bool {
	refused, answered := errors.AsType[*client.Error](err)
	return !answered || refused.Status >= http.StatusInternalServerError
}
