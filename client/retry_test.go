package client_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/sluice-console/sluice/client"
)

// These tests run on synctest's clock, so their minutes take no time.

type reply func(*http.Request) (*http.Response, error)

// script is a network that gives its replies in turn, and then the last one for ever.
type script struct {
	replies []reply
	calls   int
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	s.calls++
	return s.replies[min(s.calls, len(s.replies))-1](r)
}

func says(status int, retryAfter, body string) reply {
	return func(*http.Request) (*http.Response, error) {
		return &http.Response{
			StatusCode: status,
			Header:     http.Header{"Retry-After": {retryAfter}},
			Body:       io.NopCloser(strings.NewReader(body)),
		}, nil
	}
}

func fails(err error) reply { return func(*http.Request) (*http.Response, error) { return nil, err } }

func hangs(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func cutShort(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))}, nil
}

func after(d time.Duration, then reply) reply {
	return func(r *http.Request) (*http.Response, error) {
		time.Sleep(d)
		return then(r)
	}
}

func TestWhatIsRetriedAndForHowLong(t *testing.T) {
	const second = time.Second
	pending := says(201, "", `{"id": "1", "state": "pending"}`)
	approved := says(200, "", `{"id": "1", "state": "approved"}`)
	refused := fails(syscall.ECONNREFUSED)
	for name, c := range map[string]struct {
		replies  []reply
		approved bool
		calls    int           // 0 if jitter decides
		takes    time.Duration // give or take the longest backoff
	}{
		"a lost connection": {
			[]reply{refused, cutShort, says(502, "", "<html>"), says(504, "", ""), approved}, true, 5, 0,
		},
		"Retry-After in seconds": {[]reply{says(503, "7", `{"code": "overloaded"}`), approved}, true, 2, 7 * second},
		"Retry-After as a date": {
			[]reply{says(429, "Sat, 01 Jan 2000 00:00:08 GMT", "slow down"), approved}, true, 2, 8 * second,
		},
		"a pause, past patience": {
			[]reply{says(429, "600", `{"code": "paused"}`), refused, approved}, true, 3, 600 * second,
		},
		"a long poll that is cut": {
			[]reply{pending, after(24*second, refused), after(24*second, pending), approved}, true, 4, 48 * second,
		},
		"a server that stays away": {[]reply{refused}, false, 0, 17 * second},
		"a server that hangs":      {[]reply{hangs}, false, 1, 30 * second},
		"a wait past patience":     {[]reply{says(503, "3600", ""), approved}, false, 1, 0},
		"a refusal":                {[]reply{says(422, "", `{"code": "key_reused"}`), approved}, false, 1, 0},
		"a fault in the server":    {[]reply{says(500, "", `{"code": "internal"}`), approved}, false, 1, 0},
		"an untrusted certificate": {[]reply{fails(&tls.CertificateVerificationError{Err: io.EOF}), approved}, false, 1, 0},
		"another service":          {[]reply{says(200, "", `{"ok": true}`), approved}, false, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				network := &script{replies: c.replies}
				began := time.Now()
				sluice := client.New("http://sluice.invalid", "token", over(network), client.WithPatience(20*second))
				review, err := sluice.Ask(t.Context(), client.ReviewRequest{})
				if review.Approved() != c.approved || (err == nil) != c.approved {
					t.Errorf("got %q, with %v", review.State, err)
				}
				took := time.Since(began)
				if took < c.takes || took > c.takes+3*second || (c.calls > 0 && network.calls != c.calls) {
					t.Errorf("it made %d calls in %s", network.calls, took)
				}
			})
		})
	}
}

func TestAnEndedContextKeepsTheCauseOfTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := &script{replies: []reply{says(429, "60", `{"code": "paused"}`)}}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := client.New("http://sluice.invalid", "token", over(network)).Submit(ctx, client.ReviewRequest{})
		if !errors.Is(err, context.DeadlineExceeded) || client.Code(err) != "paused" {
			t.Errorf("got %v", err)
		}
	})
}

func TestARedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	proxy := httptest.NewServer(http.RedirectHandler("/login", http.StatusFound))
	defer proxy.Close()
	_, err := client.New(proxy.URL, "token").Submit(t.Context(), client.ReviewRequest{})
	if client.Code(err) != "unexpected_response" {
		t.Errorf("got %v", err)
	}
}

func TestAnErrorNamesTheServerOrTheDamagedToken(t *testing.T) {
	t.Parallel()
	down := httptest.NewServer(nil)
	down.Close()
	for token, want := range map[string]string{
		"sluice_a":    "no answer from " + down.URL + ": ",
		"sluice_a\nb": "the token holds a line break",
	} {
		_, err := client.New(down.URL, token, client.WithPatience(0)).Me(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
