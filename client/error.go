package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"
)

// Error is a refusal from Sluice.
type Error struct {
	Status     int           `json:"status"`
	Code       string        `json:"code"` // stable, such as "key_reused"
	Detail     string        `json:"detail"`
	Field      string        `json:"field"`
	ReviewID   string        `json:"review_id"` // the review that would lift the refusal, if there is one
	RetryAfter time.Duration `json:"-"`
	// Body is the whole problem document, for members that only some refusals have.
	Body json.RawMessage `json:"-"`
}

func (e *Error) Error() string { return fmt.Sprintf("sluice: %s (%s)", e.Detail, e.Code) }

// Code returns the code of the refusal in err's chain, or "".
func Code(err error) string {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}

const checkAddress = "Check that Sluice is running, and that the URL is right"

func refusalFrom(response *http.Response, body []byte) *Error {
	refusal := &Error{Body: body}
	if json.Unmarshal(body, refusal) != nil || refusal.Code == "" { // from a proxy, or the wrong address
		detail := "the server answered " + response.Status + ", and not as Sluice does. " + checkAddress
		refusal = &Error{Code: "unexpected_response", Detail: detail}
	}
	refusal.Status = response.StatusCode
	header := response.Header.Get("Retry-After")
	if seconds, err := strconv.Atoi(header); err == nil {
		refusal.RetryAfter = time.Duration(min(max(seconds, 0), math.MaxInt32)) * time.Second // more would overflow
	} else if at, err := http.ParseTime(header); err == nil {
		refusal.RetryAfter = min(time.Until(at), math.MaxInt32*time.Second)
	}
	return refusal
}
