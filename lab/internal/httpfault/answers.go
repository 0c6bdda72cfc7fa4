package httpfault

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/queue/report/plan"
)

const brokenJSON = `{"result": `

func (i *Injector) answer(request *http.Request, forward Forward) (*http.Response, error) {
	switch i.fault.Response {
	case plan.Throttle:
		return i.refuse(http.StatusTooManyRequests), nil
	case plan.Unavailable:
		return i.refuse(http.StatusServiceUnavailable), nil
	case plan.StaleFallback:
		i.hooks.Fired() // the proof is on the fallback's side
		return reply(http.StatusServiceUnavailable, `{"error": "injected fault"}`), nil
	case plan.Slow:
		return i.slow(request, forward)
	case plan.DropReply, plan.Malformed:
		return i.spoilAfterCommit(request, forward)
	case plan.CutStream:
		return i.cutStream(request, forward)
	case plan.Redeliver:
		return i.redeliver(request, forward)
	default:
		return i.hold(request, forward)
	}
}

func reply(status int, body string) *http.Response {
	return &http.Response{
		StatusCode: status, ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body)),
		Header: http.Header{"Content-Type": {"application/json"}, "Content-Length": {strconv.Itoa(len(body))}},
	}
}

func (i *Injector) refuse(status int) *http.Response {
	response := reply(status, `{"error": "injected fault"}`)
	if wait := i.fault.RetryAfter.Std(); wait > 0 {
		response.Header.Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	}
	i.prove(fmt.Sprintf("http_%d_served", status))
	return response
}

// slow lets the call take effect, and holds its reply.
func (i *Injector) slow(request *http.Request, forward Forward) (*http.Response, error) {
	response, _, err := exchange(request.WithContext(i.life), forward)
	if err != nil {
		return response, err
	}
	if callerLeft(request) {
		return response, nil // the far side was too slow by itself, which proves no fault
	}
	i.prove("reply_delayed")
	if !i.pause(request.Context(), i.fault.Delay.Std()) {
		return nil, errDrop
	}
	return response, nil
}

func callerLeft(request *http.Request) bool { return request.Context().Err() != nil }

// spoilAfterCommit drops or garbles a reply, but only one that says the far side did the work.
func (i *Injector) spoilAfterCommit(request *http.Request, forward Forward) (*http.Response, error) {
	response, _, err := exchange(request.WithContext(i.life), forward)
	if err != nil {
		return response, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		return response, nil
	}
	if i.fault.Response == plan.Malformed {
		i.prove("malformed_200_served")
		return reply(http.StatusOK, cmp.Or(i.fault.Body, brokenJSON)), nil
	}
	i.prove("reply_dropped")
	return nil, errDrop
}

// hold stops a call just before or after its effect, while another kind of fault is made.
func (i *Injector) hold(request *http.Request, forward Forward) (*http.Response, error) {
	if i.fault.Trigger.At == plan.BeforeEffect {
		if !i.hooks.AtCall() {
			return nil, errDrop
		}
		return forward(request)
	}
	response, _, err := exchange(request.WithContext(i.life), forward)
	if err != nil {
		return response, err
	}
	if response.StatusCode < http.StatusBadRequest && !i.hooks.AtCall() {
		return nil, errDrop
	}
	return response, nil
}
