// Package outbound makes one attempt to send one message: as a Standard Webhook, to Slack,
// to PagerDuty or by e-mail. It keeps nothing, and its caller decides about retries.
package outbound

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"
)

// Timeout bounds one attempt, from the name lookup to the answer. Standard Webhooks advises 15 to 30 seconds.
const Timeout = 20 * time.Second

// Outcome is what should follow an attempt.
type Outcome int

// The outcomes.
const (
	Accepted Outcome = iota + 1
	TryAgain
	Refused // another attempt would be refused too
	Gone    // the destination wants no more messages
)

// Result is how an attempt ended.
type Result struct {
	Outcome Outcome
	Detail  string        // safe to store and show: it holds no secret
	Pause   time.Duration // how long the destination should be left alone
	// Reached lists the recipients that have an e-mail by now, if others lack it. Pass it to the next attempt's Letter.
	Reached []string
}

// Sender sends to any destination. It is safe for concurrent use.
type Sender struct {
	dialer *net.Dialer
	tls    *tls.Config
	client *http.Client
}

// NewSender returns a sender that checks every address as it connects. It follows no redirect
// and uses no proxy, since either would lead somewhere that the admin did not choose.
func NewSender() *Sender {
	s := &Sender{dialer: &net.Dialer{Control: checkConnection}, tls: &tls.Config{MinVersion: tls.VersionTLS12}}
	s.client = &http.Client{
		Transport: &http.Transport{
			DialContext:            s.dialer.DialContext,
			TLSClientConfig:        s.tls,
			TLSHandshakeTimeout:    Timeout,
			IdleConnTimeout:        30 * time.Second,
			MaxResponseHeaderBytes: 64 << 10,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return s
}

// Close drops the connections that were kept for reuse.
func (s *Sender) Close() { s.client.CloseIdleConnections() }

// Send makes one attempt.
func (s *Sender) Send(ctx context.Context, to Destination, letter Letter) Result {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	var result Result
	switch to.Kind {
	case Webhook:
		result = s.sendWebhook(ctx, to, letter)
	case Slack:
		result = s.sendSlack(ctx, to, letter)
	case PagerDuty:
		result = s.sendPagerDuty(ctx, to, letter)
	case Email:
		result = s.sendEmail(ctx, to, letter)
	default:
		result = Result{Outcome: Refused, Detail: "this Sluice cannot send to " + string(to.Kind)}
	}
	result.Detail = oneLine(to.redact(result.Detail), 300)
	return result
}

// failure turns an error of the network into a result.
func failure(ctx context.Context, err error) Result {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the wrapper quotes the URL, which may be a secret
	}
	switch {
	case errors.Is(err, errForbiddenAddress):
		return Result{Outcome: Refused, Detail: "the host resolves to " + errForbiddenAddress.Error()}
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Result{Outcome: TryAgain, Detail: "no answer within " + Timeout.String()}
	case ctx.Err() != nil:
		return Result{Outcome: TryAgain, Detail: "interrupted before the answer came"}
	default:
		return Result{Outcome: TryAgain, Detail: err.Error()}
	}
}
