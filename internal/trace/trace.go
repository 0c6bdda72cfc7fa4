// Package trace names where a piece of work comes from: its run and its traces.
package trace

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
)

// Origin ties a review, action or alert to the workflow that made it. Every part is optional.
type Origin struct {
	RunID       string `json:"run_id,omitempty" doc:"The workflow run that this belongs to."`
	TraceID     string `json:"trace_id,omitempty" doc:"Filled in from a valid traceparent header if left out."`
	RootTraceID string `json:"root_trace_id,omitempty" doc:"The trace that started the whole piece of work."`
}

// Normalized gives the trace IDs their one spelling, and takes fallbackTrace if there is none.
func (o Origin) Normalized(fallbackTrace string) Origin {
	o.TraceID = cmp.Or(NormalizeID(o.TraceID), fallbackTrace)
	o.RootTraceID = NormalizeID(o.RootTraceID)
	return o
}

// Validate holds the IDs to one short line each.
func (o Origin) Validate() error {
	return cmp.Or(
		check.Line("run_id", o.RunID, check.MaxKey),
		check.Line("trace_id", o.TraceID, check.MaxKey),
		check.Line("root_trace_id", o.RootTraceID, check.MaxKey),
	)
}

var hexID = regexp.MustCompile(`^([0-9a-fA-F]{16}){1,2}$`)

// NormalizeID writes a 64- or 128-bit hex ID in lower case without dashes, and leaves
// any other ID as it is. All zeros is what SDKs send for "no trace", and becomes "".
func NormalizeID(id string) string {
	bare := strings.ReplaceAll(id, "-", "")
	switch {
	case !hexID.MatchString(bare):
		return id
	case isZero(bare):
		return ""
	default:
		return strings.ToLower(bare)
	}
}

var traceparent = regexp.MustCompile(`^([0-9a-f]{2})-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}(-.*)?$`)

// FromTraceparent returns the trace ID in a request's W3C traceparent headers.
// It returns "" unless there is exactly one and it is valid.
func FromTraceparent(headers ...string) string {
	if len(headers) != 1 {
		return ""
	}
	parts := traceparent.FindStringSubmatch(strings.Trim(headers[0], " \t"))
	if parts == nil {
		return ""
	}
	version, traceID, parentID, future := parts[1], parts[2], parts[3], parts[4]
	if version == "ff" || (version == "00" && future != "") || isZero(traceID) || isZero(parentID) {
		return ""
	}
	return traceID
}

func isZero(hex string) bool { return strings.Trim(hex, "0") == "" }
