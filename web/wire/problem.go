// Package wire is what every endpoint for programs shares: tokens, bounded bodies and problem documents.
package wire

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"strconv"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
)

// ProblemType is the media type of an error.
const ProblemType = "application/problem+json"

// Problem is an error as RFC 9457 has it.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   string `json:"code" doc:"Stable: programs should go by this."`
	Detail string `json:"detail"`
	Field  string `json:"field,omitempty" doc:"The input at fault."`

	extra   map[string]any
	headers http.Header
}

// NewProblem makes a problem for a fault of HTTP itself, such as an unknown route.
func NewProblem(status int, code, detail string) *Problem {
	return &Problem{
		Type:    "about:blank",
		Title:   http.StatusText(status),
		Status:  status,
		Code:    code,
		Detail:  detail,
		headers: http.Header{},
	}
}

// ProblemFor is the one place where errors become statuses. What is not safe to show is logged instead.
func ProblemFor(err error, log *slog.Logger) *Problem {
	if ready, ok := errors.AsType[*Problem](err); ok {
		return ready
	}
	known, ok := problem.As(err)
	switch {
	case errors.Is(err, context.Canceled):
		known = problem.New(problem.Unavailable, "cancelled", "the request ended before it was answered")
	case !ok:
		log.Error("a request failed", "error", err)
		return NewProblem(http.StatusInternalServerError, "internal", "something went wrong in Sluice; its log has the cause")
	case known.Code == "storage_unavailable":
		log.Error("the database failed", "error", err)
	}
	p := NewProblem(known.Status(), known.Code, known.Detail)
	p.Field = known.Field
	p.extra = known.Extra
	if known.RetryAfter > 0 {
		p.headers.Set("Retry-After", strconv.Itoa(int(math.Ceil(known.RetryAfter.Seconds()))))
	}
	return p
}

// With returns a copy with one more member.
func (p *Problem) With(name string, value any) *Problem {
	more := *p
	more.extra = map[string]any{}
	maps.Copy(more.extra, p.extra)
	more.extra[name] = value
	return &more
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// GetHeaders implements huma.HeadersError.
func (p *Problem) GetHeaders() http.Header { return p.headers }

// ContentType implements huma.ContentTypeFilter.
func (*Problem) ContentType(string) string { return ProblemType }

// MarshalJSON puts a refusal's own members beside the standard ones.
func (p *Problem) MarshalJSON() ([]byte, error) {
	members := map[string]any{}
	maps.Copy(members, p.extra)
	maps.Copy(members, map[string]any{
		"type":   p.Type,
		"title":  p.Title,
		"status": p.Status,
		"code":   p.Code,
		"detail": p.Detail,
	})
	if p.Field != "" {
		members["field"] = p.Field
	}
	return exactjson.Marshal(members)
}

// Write sends the problem as the response.
func (p *Problem) Write(w http.ResponseWriter) {
	maps.Copy(w.Header(), p.headers)
	if p.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", ProblemType)
	w.WriteHeader(p.Status)
	body, _ := p.MarshalJSON()         // its members are plain data
	_, _ = w.Write(append(body, '\n')) // if the caller has gone, nobody is left to tell
}
