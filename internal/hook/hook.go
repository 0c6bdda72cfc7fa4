// Package hook is what a coding agent calls before it uses a tool. It tells the policy what the call is, turns the
// call into a review, and turns the decision into the agent's answer. It also writes the settings that make an agent
// call the hook.
//
// The hook has two forms. [Screen] is told which agent calls it, and keeps out of calls that no rule matches.
// [Hook] is not told: it asks about every call, and answers as Claude Code expects.
//
// A coding agent runs its tool if the hook fails or is late. So every path ends in time, and any fault is a denial.
package hook

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/web/wire"
)

// event is what Claude Code calls the moment before it uses a tool.
const event = "PreToolUse"

// Hook asks people about tool calls.
type Hook struct {
	Sluice  *client.Client
	Timeout time.Duration // how long a call may wait for a person
	Say     cli.Say
}

// AnswerStdin answers the tool call on standard input. The timeout covers reading it too.
// It reads before it calls connect, so that the agent can write the whole call even if the hook is not set up.
func AnswerStdin(
	ctx context.Context, connect func() (*client.Client, error), timeout time.Duration, say cli.Say,
) (answer Answer) {
	defer func() {
		if cause := recover(); cause != nil {
			answer = Failure(fmt.Errorf("%v", cause))
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	input, err := readStdin(ctx)
	if err != nil {
		return Failure(err)
	}
	sluice, err := connect()
	if err != nil {
		return Failure(err)
	}
	return Hook{Sluice: sluice, Timeout: timeout, Say: say}.Answer(ctx, input)
}

// readStdin gives up on an input that never ends. Its goroutine is then left until the process exits.
func readStdin(ctx context.Context) ([]byte, error) {
	var input []byte
	read := make(chan error, 1)
	go func() {
		var err error
		input, err = cli.ReadInput("-", wire.MaxJSON)
		read <- err
	}()
	select {
	case err := <-read:
		if err != nil {
			return nil, fmt.Errorf("the tool call could not be read: %w", err)
		}
		return input, nil
	case <-ctx.Done():
		return nil, errors.New("the tool call on standard input did not end")
	}
}

// Answer asks people about one tool call. If nobody decides in time, it cancels the review and denies the call.
// The caller must print the answer on stdout and exit with the status 0.
func (h Hook) Answer(ctx context.Context, input []byte) Answer {
	ctx, cancel := context.WithTimeout(ctx, h.Timeout)
	defer cancel()
	call, err := parseToolCall(input)
	if err != nil {
		failure := Failure(err)
		failure.forGemini = call.Event == dialects[Gemini].event
		return failure
	}
	seen, err := call.surveyInTime(ctx)
	if err != nil {
		return Failure(err)
	}
	// In this form a rule may approve any shell line, which a fact that says "not plain" would forbid.
	if seen.Plain != nil && !*seen.Plain {
		seen.Plain = nil
	}
	checked, err := h.check(ctx, call.question(seen))
	if err != nil {
		return Failure(err)
	}
	if checked.HaltID != "" {
		return refusal(checked)
	}
	return h.ask(ctx, call.review(seen))
}

// ask submits a review and waits for its end. Only an approved review allows a call, and only if no halt has come
// since, because an agent's tool does not pass the gate, which would otherwise look.
func (h Hook) ask(ctx context.Context, request client.ReviewRequest) Answer {
	ended, err := h.decision(ctx, request)
	if errors.Is(err, errUndecided) {
		return denial("No decision came from Sluice within %s, so this was not approved.", duration.Duration(h.Timeout))
	}
	if err != nil {
		return Failure(err)
	}
	answer := answerFor(ended)
	if !answer.Allows() {
		return answer
	}
	request.Evidence = nil
	if len(answer.UpdatedInput) > 0 {
		request.Action = &client.Action{Name: request.Action.Name, Args: answer.UpdatedInput}
	}
	checked, err := h.check(ctx, request)
	if err != nil {
		return Failure(err)
	}
	if checked.Verdict == client.VerdictDeny {
		cli.Withdraw(ctx, h.Sluice, ended.ID, "the coding agent was stopped: "+checked.Reason, h.Say)
		return refusal(checked)
	}
	return answer
}

var errUndecided = errors.New("nobody decided in time")

// decision returns the review once it has ended. If it gives up waiting, it cancels the review.
func (h Hook) decision(ctx context.Context, request client.ReviewRequest) (client.Review, error) {
	asked, err := h.submit(ctx, request)
	if err != nil || asked.State != client.Pending {
		return asked, err
	}
	h.Say("Waiting for a person: %s", asked.URL)
	decided, err := h.Sluice.Wait(ctx, asked.ID)
	if err == nil {
		return decided, nil
	}
	cli.Withdraw(ctx, h.Sluice, asked.ID, "the coding agent stopped waiting", h.Say)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return decided, errUndecided
	}
	if ctx.Err() != nil {
		return decided, errors.New("the hook was stopped before anybody decided")
	}
	return decided, err
}

func (h Hook) submit(ctx context.Context, request client.ReviewRequest) (client.Review, error) {
	ctx, cancel := context.WithTimeout(ctx, cli.Patience)
	defer cancel()
	// The review has a deadline of its own, so that it leaves the queue even if this process is killed.
	request.Timeout = client.Duration(h.Timeout + 2*cli.WithdrawTimeout)
	return h.Sluice.Submit(ctx, request)
}

func (h Hook) check(ctx context.Context, request client.ReviewRequest) (client.Checked, error) {
	ctx, cancel := context.WithTimeout(ctx, cli.Patience)
	defer cancel()
	checked, err := h.Sluice.Check(ctx, request)
	if err == nil && checked.Verdict == "" {
		return checked, errors.New("something other than Sluice answered")
	}
	return checked, err
}
