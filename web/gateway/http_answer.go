package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/web/wire"
)

const (
	// maxAnswer bounds the answer to a call with an effect, which is read whole before its outcome is recorded.
	maxAnswer = 8 << 20
	// maxEvidence is how many characters an operator is shown of an answer that leaves the outcome unknown.
	maxEvidence = 2000
)

// httpAnswer is a vendor's answer as it is stored for a repeat.
type httpAnswer struct {
	Status int         `json:"status"`
	Header http.Header `json:"header"`
	Body   []byte      `json:"body"`
}

// outcomeOf says what a status tells of a call's effect. After a 408 or a 409, the vendor may still be at work on it.
func outcomeOf(status int) gate.State {
	switch {
	case status/100 == 2:
		return gate.Succeeded
	case status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusConflict:
		return gate.Failed
	default:
		return gate.Unknown
	}
}

// isCallersFault reports whether a status turns down one request, at a vendor that would serve another.
func isCallersFault(status int) bool {
	anyRequestGets := []int{http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusTooManyRequests}
	return status/100 == 4 && !slices.Contains(anyRequestGets, status)
}

// endingOfStatus is what a vendor's status alone tells of a call.
func (c call) endingOfStatus(status int) ending {
	return ending{Ending: gate.Ending{
		Outcome:      outcomeOf(status),
		Evidence:     fmt.Sprintf("%s answered with status %d.", c.link.Name, status),
		CallersFault: isCallersFault(status),
		// These two say that the vendor did not even look at the call.
		Passing: status == http.StatusTooManyRequests || status == http.StatusUnauthorized,
	}}
}

// isErrorOrSuccess is false of a redirect and the like, which clients would follow or take for a success.
func isErrorOrSuccess(status int) bool { return status/100 == 2 || status >= http.StatusBadRequest }

func (c call) notFollowed(status int) ending {
	return c.unanswered(fmt.Sprintf("it sent status %d, and Sluice follows no redirect", status))
}

// sendAndKeep makes a call that has an effect.
func (c *httpCall) sendAndKeep(ctx context.Context, args json.RawMessage, key string) ending {
	outbound, err := c.outbound(ctx, args)
	if err != nil {
		return c.notSent("the request could not be built")
	}
	if name := c.link.IdempotencyHeader; name != "" {
		outbound.Header.Set(name, key)
	}
	answer, err := c.link.sendOnce(outbound)
	if err != nil {
		return c.noAnswer(err)
	}
	defer answer.Body.Close()
	if !isErrorOrSuccess(answer.StatusCode) {
		return c.notFollowed(answer.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxAnswer+1))
	if err != nil {
		return c.noAnswer(err)
	}
	return c.endingOf(httpAnswer{Status: answer.StatusCode, Header: safeHeader(answer.Header), Body: body})
}

func (c *httpCall) endingOf(answer httpAnswer) ending {
	ended := c.endingOfStatus(answer.Status)
	if len(answer.Body) > maxAnswer {
		const format = "%s answered with status %d, and with more than the %d MiB that Sluice passes on"
		detail := fmt.Sprintf(format, c.link.Name, answer.Status, maxAnswer>>20)
		ended.err = wire.NewProblem(http.StatusBadGateway, "answer_too_large", detail).With("state", ended.Outcome)
		return ended
	}
	switch ended.Outcome {
	case gate.Succeeded:
		ended.RemoteID = remoteIDOf(answer.Body)
	case gate.Unknown:
		ended.Evidence = strings.TrimSpace(ended.Evidence + "\n" + asEvidence(string(answer.Body)))
	case gate.Failed, gate.Running:
	}
	ended.Answer, _ = exactjson.Marshal(answer) // Its fields are plain data.
	return ended
}

// remoteIDOf finds the vendor's name for what it did, where that is the id of a JSON object.
func remoteIDOf(body []byte) string {
	var object struct {
		ID string `json:"id"`
	}
	if json.Unmarshal(body, &object) != nil || check.Line("id", object.ID, check.MaxKey) != nil {
		return ""
	}
	return object.ID
}

func (c *httpCall) writeReply(replied reply) error {
	var answer httpAnswer
	if err := exactjson.Unmarshal(replied.answer, &answer); err != nil {
		return err
	}
	w := c.request.w
	w.Header().Set("Sluice-Action-Id", replied.actionID)
	w.Header().Set("Sluice-Outcome", string(replied.outcome))
	if replied.repeated {
		w.Header().Set("Sluice-Repeated", "true")
	}
	if replied.edited {
		w.Header().Set("Sluice-Edited", "true")
	}
	if replied.outcome == gate.Unknown && c.link.IdempotencyHeader == "" {
		adviseRetry(answer.Header, false) // The repeat would only be refused, and hide this answer.
	}
	beginAnswer(w, answer.Status, answer.Header)
	_, _ = w.Write(answer.Body) // If the caller has gone, nobody is left to tell.
	return nil
}

var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// sendAndStream makes a read-only call, and writes the answer as it comes, whatever its size.
func (c *httpCall) sendAndStream(ctx context.Context, args json.RawMessage, _ string) ending {
	outbound, err := c.outbound(ctx, args)
	if err != nil {
		return c.notSent("the request could not be built")
	}
	return c.passThrough(c.request.w, outbound)
}

// passThrough sends a request that has no effect, and writes its answer to the caller.
func (c call) passThrough(caller http.ResponseWriter, outbound *http.Request) ending {
	answer, err := c.link.RoundTrip(outbound)
	if err != nil {
		return c.noAnswer(err)
	}
	defer answer.Body.Close()
	if !isErrorOrSuccess(answer.StatusCode) && answer.StatusCode != http.StatusNotModified {
		return c.notFollowed(answer.StatusCode)
	}
	buffer := copyBuffers.Get().(*[32 << 10]byte)
	defer copyBuffers.Put(buffer)
	// The status waits for the first piece of the body, so that an answer which cannot be read is a plain refusal.
	n, err := answer.Body.Read(buffer[:])
	if err != nil && !errors.Is(err, io.EOF) {
		return c.noAnswer(err)
	}
	var w io.Writer = caller
	if strings.HasPrefix(answer.Header.Get("Content-Type"), "text/event-stream") {
		w = flushingWriter{caller}
	}
	beginAnswer(caller, answer.StatusCode, answer.Header)
	_, _ = w.Write(buffer[:n]) // If the caller has gone, the next write says so.
	if _, err := io.CopyBuffer(w, answer.Body, buffer[:]); err != nil {
		return c.noAnswer(err)
	}
	return c.endingOfStatus(answer.StatusCode)
}

// flushingWriter sends each piece to the caller at once.
type flushingWriter struct{ w http.ResponseWriter }

func (f flushingWriter) Write(data []byte) (int, error) {
	n, err := f.w.Write(data)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(f.w).Flush()
}
