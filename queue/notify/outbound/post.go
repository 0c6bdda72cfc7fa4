package outbound

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/exactjson"
)

const (
	maxAnswer = 4096
	maxPause  = time.Hour
)

// Of an answer's body, only a code such as Slack's "channel_not_found" is kept:
// the delivery log must not be a way to read the pages of an inner network.
var errorCode = regexp.MustCompile(`^[a-z]+(_[a-z]+){1,5}$`)

func (s *Sender) postJSON(ctx context.Context, address string, payload any) Result {
	body, err := exactjson.Marshal(payload)
	if err != nil {
		return Result{Outcome: Refused, Detail: err.Error()}
	}
	return s.post(ctx, address, nil, body)
}

func (s *Sender) post(ctx context.Context, address string, header http.Header, body []byte) Result {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return failure(ctx, err)
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Sluice")
	response, err := s.client.Do(request)
	if err != nil {
		return failure(ctx, err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer)) // the status has already said how it went
	return resultOf(response.StatusCode, response.Header, strings.TrimSpace(string(answer)))
}

func resultOf(status int, header http.Header, answer string) Result {
	detail := strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
	if errorCode.MatchString(answer) {
		detail += ": " + answer
	}
	switch {
	case status >= 200 && status < 300:
		return Result{Outcome: Accepted, Detail: detail}
	case status >= 300 && status < 400:
		return Result{Outcome: Refused, Detail: detail + "; Sluice follows no redirect, so set the final address"}
	case status == http.StatusGone:
		return Result{Outcome: Gone, Detail: detail}
	case status >= 500, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return Result{Outcome: TryAgain, Detail: detail, Pause: retryAfter(header.Get("Retry-After"), time.Now())}
	default:
		return Result{Outcome: Refused, Detail: detail}
	}
}

// retryAfter reads seconds or a date. Anything else is no wait.
func retryAfter(value string, now time.Time) time.Duration {
	var wait time.Duration
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(value); err == nil {
		wait = at.Sub(now)
	}
	return min(max(wait, 0), maxPause)
}
