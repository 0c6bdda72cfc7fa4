package workflow

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/lab/catalogue/sandbox"
)

const maxReply = 1 << 20

// With no idle connection to reuse, net/http never repeats a request by itself: retries have one owner.
var direct = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

// refusal is an answer that says the vendor did nothing.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r refusal) Error() string { return fmt.Sprintf("the vendor answered %d", r.status) }

func refused(err error) (refusal, bool) { return errors.AsType[refusal](err) }

// send is a GET, or with a body a POST. Any answer but 200 is a refusal.
func send(ctx context.Context, address string, header http.Header, body any) (*http.Response, error) {
	method := http.MethodGet
	var content []byte
	if body != nil {
		method = http.MethodPost
		content, _ = json.Marshal(body) // the samples' own types always encode
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := direct.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // with none, no wait
	return nil, errors.Join(refusal{response.StatusCode, time.Duration(seconds) * time.Second}, response.Body.Close())
}

func (w Workflow) runPath() string { return "/runs/" + url.PathEscape(w.RunID) }

// fetch reads a JSON reply about this run, and returns its headers too.
func fetch[T any](
	ctx context.Context, w Workflow, vendor, path string, header http.Header, body any,
) (value T, _ http.Header, err error) {
	response, err := send(ctx, vendor+w.runPath()+path, header, body)
	if err != nil {
		return value, nil, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(io.LimitReader(response.Body, maxReply)).Decode(&value)
	return value, response.Header, err
}

func (w Workflow) read(ctx context.Context, vendor, path string) (string, error) {
	reply, _, err := fetch[sandbox.Text](ctx, w, vendor, path, nil, nil)
	return reply.Text, err
}

func (w Workflow) records(ctx context.Context) (sandbox.Records, error) {
	records, _, err := fetch[sandbox.Records](ctx, w, w.Vendor, "", nil, nil)
	return records, err
}

// place gives the vendor a job's order, with no gate.
func (w Workflow) place(ctx context.Context, j job) (sandbox.Effect, error) {
	header := http.Header{}
	if j.request.Recovery == client.RecoverByRetrying {
		header.Set("Idempotency-Key", j.order.Key)
	}
	effect, _, err := fetch[sandbox.Effect](ctx, w, w.Vendor, "/"+string(j.kind), header, j.order)
	return effect, err
}
