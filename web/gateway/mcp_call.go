package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/wire"
)

// toolCall is a call of one tool of an MCP server.
type toolCall struct {
	call
	request *request
	vendor  mcpVendor
	tool    string
}

// callTool answers a refusal too with a result, marked as an error, so that the model reads its cause.
func (h *mcpHandler) callTool(r *request, params *sdk.CallToolParamsRaw) *toolResult {
	result, err := h.performTool(r, params)
	if err != nil {
		result = refusalResult(wire.ProblemFor(err, h.g.q.Store.Logger()))
	}
	if r.Header.Get(mcpVersionHeader) >= newerRevision {
		result.ResultType = completeResult
	}
	return result
}

func (h *mcpHandler) performTool(r *request, params *sdk.CallToolParamsRaw) (*toolResult, error) {
	c, err := h.newToolCall(r, params)
	if err != nil {
		return nil, err
	}
	if !c.readOnly && r.actor.InScope(c.action.Name) {
		if err := h.checkOffered(r, c.tool); err != nil {
			return nil, err
		}
	}
	replied, err := h.g.perform(r.Context(), c.call)
	if err != nil {
		return nil, err
	}
	return resultOf(replied)
}

func (h *mcpHandler) newToolCall(r *request, params *sdk.CallToolParamsRaw) (*toolCall, error) {
	args := params.Arguments
	if exactjson.IsAbsent(args) {
		args = json.RawMessage("{}")
	}
	if err := checkToolArguments(args); err != nil {
		return nil, err
	}
	if err := check.Key("name", params.Name); err != nil {
		return nil, err
	}
	key, err := idempotencyKeyOf(r)
	if err != nil {
		return nil, err
	}
	c := &toolCall{request: r, vendor: h.vendor, tool: params.Name}
	c.call = call{
		link:           r.link,
		actor:          r.actor,
		origin:         r.origin,
		action:         review.Action{Name: r.link.actionOf(c.tool), Args: args},
		title:          words.Clip(c.tool+" at "+r.link.Name, check.MaxKey),
		idempotencyKey: key,
		readOnly:       slices.Contains(r.link.ReadOnly, c.tool),
		repeatable:     slices.Contains(r.link.Repeatable, c.tool),
		checkEdit:      checkToolArguments,
		send:           c.sendToTool,
	}
	return c, nil
}

// checkToolArguments is for the agent's arguments, and for a reviewer's changes to them.
func checkToolArguments(args json.RawMessage) error {
	if !isObject(args) {
		return problem.Field("arguments", "must be an object")
	}
	return checkNames(args, nameSet{})
}

func isObject(value json.RawMessage) bool {
	return bytes.HasPrefix(bytes.TrimSpace(value), []byte("{"))
}

func (c *toolCall) sendToTool(ctx context.Context, args json.RawMessage, _ string) ending {
	session, err := c.vendor.session(ctx)
	if err != nil {
		return c.notSent(err.Error())
	}
	offered, err := session.offers(ctx, c.tool)
	if err != nil {
		return c.notSent(err.Error())
	}
	if !offered {
		evidence := c.link.Name + " does not have this tool, so nothing was sent."
		failed := gate.Ending{Outcome: gate.Failed, Evidence: evidence, CallersFault: true}
		return ending{Ending: failed, err: c.link.unknownTool(c.tool)}
	}
	// A program can take a long time to start.
	if c.request.Context().Err() != nil {
		ended := c.notSent("the caller left before it was ready")
		ended.CallersFault = true
		return ended
	}
	answer, err := session.callTool(ctx, c.tool, args, !c.readOnly)
	if err != nil {
		return c.endingOfError(err)
	}
	c.link.health.noteSuccess()
	return c.endingOf(answer)
}

func (c *toolCall) endingOfError(err error) ending {
	if refused, ok := errors.AsType[*statusError](err); ok {
		ended := c.endingOfRefusal(refused)
		ended.CallersFault = isCallersFault(refused.status)
		return ended
	}
	why := describeMCPFailure(err)
	if !errors.Is(err, context.Canceled) {
		c.link.health.noteFailure(why)
	}
	if surelyNotSent(err) {
		return c.notSent(why)
	}
	return c.unanswered(why)
}

// unreadStatuses say that the server did not look at the call, so its approval is good for another attempt.
// In MCP, 404 is the answer to a session that has ended.
var unreadStatuses = []int{http.StatusUnauthorized, http.StatusNotFound, http.StatusTooManyRequests}

// endingOfRefusal reads an HTTP status as it is read for an HTTP upstream.
func (c *toolCall) endingOfRefusal(refused *statusError) ending {
	if outcomeOf(refused.status) != gate.Failed {
		return c.unanswered(refused.Error())
	}
	detail := fmt.Sprintf("%s refused the call with status %d", c.link.Name, refused.status)
	if refused.message != "" {
		detail += ": " + asEvidence(refused.message)
	}
	answer, _ := exactjson.Marshal(errorResult(detail)) // It is plain data.
	return ending{
		Ending: gate.Ending{
			Outcome:  gate.Failed,
			Evidence: detail,
			Answer:   answer,
			Passing:  slices.Contains(unreadStatuses, refused.status),
		},
		err: wire.NewProblem(http.StatusBadGateway, "upstream_refused", detail),
	}
}

// endingOf judges a tool's result. A tool that reports an error may have done part of its work first.
func (c *toolCall) endingOf(answer toolAnswer) ending {
	result, err := readToolResult(answer.result, c.link.secrets)
	if err != nil {
		return c.unanswered(err.Error())
	}
	ended := ending{Ending: gate.Ending{Outcome: gate.Succeeded, Evidence: c.link.Name + " gave a result."}}
	ended.CallersFault = result.IsError // The server works, and wrong arguments are the usual cause.
	switch {
	case !result.IsError:
	case c.readOnly || slices.Contains(c.link.ErrorsAreFailures, c.tool):
		ended.Outcome = gate.Failed
		ended.Evidence = c.link.Name + " reported an error."
	default:
		ended.Outcome = gate.Unknown
		ended.Evidence = c.link.Name + " reported an error.\n" + asEvidence(result.text())
	}
	if answer.tooLarge {
		detail := fmt.Sprintf("%s answered with more than the %d MiB that Sluice passes on; the outcome is: %s",
			c.link.Name, maxAnswer>>20, ended.Outcome)
		ended.err = wire.NewProblem(http.StatusBadGateway, "answer_too_large", detail).With("state", ended.Outcome)
		return ended
	}
	ended.Answer, _ = exactjson.Marshal(result) // It has just been read from JSON.
	return ended
}

// asEvidence makes a vendor's words short, and fit for the database.
func asEvidence(text string) string {
	return words.Clip(strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\x00", "?"), maxEvidence)
}
