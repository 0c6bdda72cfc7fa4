package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/web/wire"
)

// A coding agent runs its tool if the hook fails, says nothing or is late. So every path
// through this file ends in time, with an answer on stdout and the exit status 0.

type hookCommand struct {
	Run    hookRunCommand    `cmd:"" default:"withargs" help:"Ask about the tool call on stdin. This is what plain sluice hook does."`
	Config hookConfigCommand `cmd:"" help:"Print the settings that make a coding agent call the hook, or put them in its settings file."`
	Policy hookPolicyCommand `cmd:"" help:"Print a starter policy that lets read-only tools through."`
}

type hookTimeout struct {
	Timeout duration.Duration `default:"9m" help:"How long to wait for a person. Keep it below the agent's own limit for hooks."`
}

type hookRunCommand struct {
	serverFlags
	hookTimeout
}

// withdrawWithin bounds the cancelling of a review that nobody waits for any more.
const withdrawWithin = 2 * time.Second

func (c hookRunCommand) Run(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	return c.answer(ctx).print()
}

func (c hookRunCommand) answer(ctx context.Context) (answer hookAnswer) {
	defer func() {
		if cause := recover(); cause != nil {
			answer = hookFailure(fmt.Errorf("%v", cause))
		}
	}()
	timeout := c.Timeout.Std()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	input, err := readHookInput(ctx)
	if err != nil {
		return hookFailure(err)
	}
	sluice, err := c.client(client.WithPatience(timeout))
	if err != nil {
		return hookFailure(err)
	}
	return answerToolCall(ctx, sluice, input, timeout, say)
}

// readHookInput gives up on an input that never ends. The reader is then left to the exit that follows.
func readHookInput(ctx context.Context) ([]byte, error) {
	var input []byte
	read := make(chan error, 1)
	go func() {
		var err error
		input, err = readInput("-", wire.MaxJSON)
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

// answerToolCall asks people about one tool call, and waits until ctx ends, which is expected after timeout.
func answerToolCall(ctx context.Context, sluice *client.Client, input []byte, timeout time.Duration, tell func(string, ...any)) hookAnswer {
	call, err := parseToolCall(input)
	if err != nil {
		return hookFailure(err)
	}
	request := call.review()
	request.Timeout = client.Duration(timeout + 2*withdrawWithin) // clears the queue even if this process is killed
	soon, cancel := context.WithTimeout(ctx, commandPatience)
	defer cancel()
	asked, err := sluice.Submit(soon, request)
	if err != nil {
		return hookFailure(err)
	}
	if asked.State != client.Pending {
		return hookVerdict(asked)
	}
	tell("Waiting for a person: %s", asked.URL)
	decided, err := sluice.Wait(ctx, asked.ID)
	if err == nil {
		return hookVerdict(decided)
	}
	withdraw(ctx, sluice, asked.ID, "the coding agent stopped waiting")
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return hookDenial("No decision came from Sluice within %s, so this was not approved.", duration.Duration(timeout))
	}
	return hookFailure(err)
}

// withdraw takes a review out of the queue, even after ctx has ended.
func withdraw(ctx context.Context, sluice *client.Client, id, reason string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawWithin)
	defer cancel()
	if _, err := sluice.Cancel(ctx, id, reason); err != nil {
		say("Review %s could not be cancelled: %v", id, err)
	}
}

// hookAnswer is what the coding agent is told.
type hookAnswer struct {
	Event        string          `json:"hookEventName"`
	Decision     string          `json:"permissionDecision"`
	Reason       string          `json:"permissionDecisionReason"`
	UpdatedInput json.RawMessage `json:"updatedInput,omitempty"`
}

const hookEvent = "PreToolUse"

func (a hookAnswer) print() error {
	a.Event = hookEvent
	return printJSON(map[string]hookAnswer{"hookSpecificOutput": a})
}

func hookDenial(format string, args ...any) hookAnswer {
	return hookAnswer{Decision: "deny", Reason: fmt.Sprintf(format, args...)}
}

func hookFailure(err error) hookAnswer {
	return hookDenial("Sluice gave no approval: %s", strings.TrimPrefix(err.Error(), "sluice: "))
}

func hookVerdict(review client.Review) hookAnswer {
	if !review.Approved() || review.Decision == nil {
		return hookDenial("In Sluice, this was %s", describeEnding(review))
	}
	edited := review.Decision.Args
	if len(edited) > 0 && !bytes.HasPrefix(edited, []byte("{")) {
		return hookDenial("%s changed the tool's input in Sluice, to something that is not a JSON object.", review.Decision.By)
	}
	return hookAnswer{Decision: "allow", Reason: "In Sluice, this was " + describeEnding(review), UpdatedInput: edited}
}

// describeEnding says how a review ended: "rejected by dana: not on a Friday".
func describeEnding(review client.Review) string {
	ending, why := string(review.State), review.Reason
	switch decision := review.Decision; {
	case review.State == client.Expired:
		ending = "left undecided until it expired"
	case decision == nil || review.State == client.Cancelled || review.State == client.Stale:
	case review.Lapsed:
		return "approved, but that has lapsed"
	case decision.Automatic:
		return ending + " by " + cmp.Or(decision.Note, "Sluice")
	case review.State == client.Answered:
		ending, why = fmt.Sprintf("answered %q by %s", decision.Choice, decision.By), decision.Note
	default:
		ending, why = ending+" by "+decision.By, decision.Note
	}
	if why == "" {
		return ending
	}
	return ending + ": " + why
}

// meantAsHook reports whether a command line that does not parse was a coding agent's call.
func meantAsHook(args []string) bool {
	at := slices.Index(args, "hook")
	if at < 0 || (at > 0 && !strings.HasPrefix(args[0], "-")) {
		return false
	}
	return at == len(args)-1 || (args[at+1] != "config" && args[at+1] != "policy")
}
