package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	// answerWithin bounds one attempt, on top of any wait that it asks for.
	answerWithin = 30 * time.Second
	// pollFor is short enough for the idle timeouts of most proxies.
	pollFor      = 25 * time.Second
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 3 * time.Second
	maxResponse  = 64 << 20
)

// request is one call to the API.
type request struct {
	method string
	path   string // under /api/v1, escaped
	query  url.Values
	body   any // sent as JSON, or as it is if it is a []byte
	wait   time.Duration
	// waitOut lists codes of 429 that mean "not yet", which are waited out for as long as the context lasts.
	waitOut []string
}

// get reads the resource at path.
func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return call[T](ctx, c, request{method: http.MethodGet, path: path})
}

// post sends body to path, and decodes the answer.
func post[T any](ctx context.Context, c *Client, path string, body any) (T, error) {
	return call[T](ctx, c, request{method: http.MethodPost, path: path, body: body})
}

// call sends a request, retrying while that is worthwhile, and decodes the answer.
func call[T any](ctx context.Context, c *Client, r request) (result T, err error) {
	body, raw := r.body.([]byte)
	if !raw && r.body != nil {
		body, err = encodeBody(r.body)
		if err != nil {
			return result, fmt.Errorf("sluice: %w", err)
		}
	}
	answer, err := c.sendWithRetries(ctx, r, body)
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(answer, &result); err != nil {
		return result, fmt.Errorf("sluice: the answer from %s is not Sluice's: %w", c.url, err)
	}
	return result, nil
}

// encodeBody leaves <, > and & as they are, since people read the arguments as they were sent.
func encodeBody(value any) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return body.Bytes(), err
}

// sendWithRetries repeats a request after transient failures, with backoff and jitter, and honours Retry-After.
// It gives up when the next attempt would start after the client's patience has run out.
// A refusal that is listed in r.waitOut does not count against that patience.
func (c *Client) sendWithRetries(ctx context.Context, r request, body []byte) ([]byte, error) {
	var failingSince time.Time
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		sent := time.Now()
		answer, err := c.send(ctx, r, body)
		if err == nil {
			return answer, nil
		}
		if ctx.Err() != nil {
			return nil, err
		}
		// The time that this attempt took counts as failing, apart from the wait that a long poll asked for.
		if failingSince.IsZero() {
			failingSince = time.Now().Add(-max(0, time.Since(sent)-r.wait))
		}
		delay := backoff/2 + rand.N(backoff/2)
		refusal, refused := errors.AsType[*Error](err)
		if refused {
			delay += max(0, refusal.RetryAfter)
		}
		if refused && slices.Contains(r.waitOut, refusal.Code) {
			failingSince = time.Time{}
		} else if !isTransient(err) || time.Since(failingSince)+delay > c.patience {
			return nil, err
		}
		if ended := sleep(ctx, delay); ended != nil {
			return nil, fmt.Errorf("%w, after %w", ended, err)
		}
	}
}

// errUnreachable marks a call that got no whole answer.
var errUnreachable = errors.New("sluice: no answer")

// unreachableError is errUnreachable with its cause. Its text names the server, and not the call's whole URL.
type unreachableError struct {
	url   string
	cause error
}

func (e unreachableError) Error() string {
	cause := e.cause
	if withURL, ok := errors.AsType[*url.Error](cause); ok {
		cause = withURL.Err
	}
	server := e.url
	if parsed, err := url.Parse(server); err == nil {
		server = parsed.Redacted()
	}
	return fmt.Sprintf("%v from %s: %v", errUnreachable, server, cause)
}

func (e unreachableError) Unwrap() []error { return []error{errUnreachable, e.cause} }

func isTransient(err error) bool {
	if refusal, ok := errors.AsType[*Error](err); ok {
		switch refusal.Status {
		case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
			return true
		case http.StatusTooManyRequests:
			fromProxy := refusal.Body == nil
			return fromProxy || refusal.Code == "rate_limited"
		default:
			return false
		}
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return errors.Is(err, errUnreachable) && !untrusted
}

func (c *Client) send(ctx context.Context, r request, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, r.wait+answerWithin)
	defer cancel()
	target := c.url + "/api/v1" + r.path + r.queryString()
	out, err := http.NewRequestWithContext(ctx, r.method, target, bytes.NewReader(body))
	if err != nil || (out.URL.Scheme != "http" && out.URL.Scheme != "https") {
		return nil, fmt.Errorf("sluice: %q is not an http or https URL", c.url)
	}
	// net/http refuses such a header too, but its error would pass for a lost connection, and be retried.
	if strings.ContainsFunc(c.token, unicode.IsControl) {
		return nil, errors.New("sluice: the token holds a line break or a control character. Copy it again")
	}
	out.Header.Set("Authorization", "Bearer "+c.token)
	if _, raw := r.body.([]byte); !raw {
		out.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(out)
	if err != nil {
		return nil, unreachableError{url: c.url, cause: err}
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	switch {
	case err != nil:
		return nil, unreachableError{url: c.url, cause: err}
	case response.StatusCode/100 != 2:
		return nil, refusalFrom(response, answer)
	default:
		return answer, nil
	}
}

// queryString leaves out empty values, so callers can pass a filter's fields as they are.
func (r request) queryString() string {
	query := url.Values{}
	for name := range r.query {
		if value := r.query.Get(name); value != "" {
			query.Set(name, value)
		}
	}
	if r.wait > 0 {
		query.Set("wait", r.wait.String())
	}
	if len(query) == 0 {
		return ""
	}
	return "?" + query.Encode()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// pages yields every item of a list, fetching pages as they are needed.
func pages[T any](ctx context.Context, c *Client, path string, query url.Values) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		r := request{method: http.MethodGet, path: path, query: url.Values{}}
		maps.Copy(r.query, query)
		for {
			page, err := call[struct {
				Items []T    `json:"items"`
				Next  string `json:"next"`
			}](ctx, c, r)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			r.query.Set("cursor", page.Next)
		}
	}
}
