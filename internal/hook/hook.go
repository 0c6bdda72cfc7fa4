// Package hook is the PreToolUse hook of a coding agent: it turns a tool call into a review, and the
// decision into the agent's answer. It also writes the settings that make an agent call the hook.
//
// A coding agent runs its tool if the hook fails, says nothing or is late. So nothing here returns an
// error for a tool call: every path ends in time with an Answer, and any fault is a denial. The caller
// must print that answer on stdout and exit with the status 0.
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

// event is the only event of a coding agent that the hook answers.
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
func (h Hook) Answer(ctx context.Context, input []byte) Answer {
	ctx, cancel := context.WithTimeout(ctx, h.Timeout)
	defer cancel()
	call, err := parseToolCall(input)
	if err != nil {
		return Failure(err)
	}
	asked, err := h.submit(ctx, call)
	if err != nil {
		return Failure(err)
	}
	if asked.State != client.Pending {
		return answerFor(asked)
	}
	h.Say("Waiting for a person: %s", asked.URL)
	decided, err := h.Sluice.Wait(ctx, asked.ID)
	if err == nil {
		return answerFor(decided)
	}
	cli.Withdraw(ctx, h.Sluice, asked.ID, "the coding agent stopped waiting", h.Say)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return denial("No decision came from Sluice within %s, so this was not approved.", duration.Duration(h.Timeout))
	}
	return Failure(err)
}

func (h Hook) submit(ctx context.Context, call toolCall) (client.Review, error) {
	ctx, cancel := context.WithTimeout(ctx, cli.Patience)
	defer cancel()
	request := call.review()
	// The review has a deadline of its own, so that it leaves the queue even if this process is killed.
	request.Timeout = client.Duration(h.Timeout + 2*cli.WithdrawTimeout)
	return h.Sluice.Submit(ctx, request)
}
