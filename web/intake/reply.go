package intake

import (
	"encoding/json"
	"net/http"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/web/wire"
)

// The field numbers of OTLP's ExportTraceServiceResponse, and of the ExportTracePartialSuccess inside it.
const (
	partialSuccessField protowire.Number = 1
	rejectedSpansField  protowire.Number = 1
	errorMessageField   protowire.Number = 2
)

// exportResponse is OTLP's ExportTraceServiceResponse. It is written here because the package that
// has it, ptraceotlp, would add all of gRPC to the binary. A test compares the two, byte for byte.
type exportResponse struct {
	PartialSuccess *partialSuccess `json:"partialSuccess,omitempty"` // nil if every span was taken
}

type partialSuccess struct {
	RejectedSpans int    `json:"rejectedSpans,string"`
	ErrorMessage  string `json:"errorMessage"`
}

func (r exportResponse) marshalProtobuf() []byte {
	if r.PartialSuccess == nil {
		return nil
	}
	// Protobuf allows the fields in any order. This one is ptraceotlp's.
	partial := protowire.AppendTag(nil, errorMessageField, protowire.BytesType)
	partial = protowire.AppendString(partial, r.PartialSuccess.ErrorMessage)
	partial = protowire.AppendTag(partial, rejectedSpansField, protowire.VarintType)
	partial = protowire.AppendVarint(partial, uint64(r.PartialSuccess.RejectedSpans))
	response := protowire.AppendTag(nil, partialSuccessField, protowire.BytesType)
	return protowire.AppendBytes(response, partial)
}

// answer is the reply to an export that was accepted, in whole or in part.
func (e Export) answer(encoding Encoding) ([]byte, error) {
	var response exportResponse
	var faults []string
	if e.Rejected > 0 {
		faults = append(faults, "a span needs a trace ID, a span ID, and times before the year 2262")
	}
	if e.Warning != "" {
		faults = append(faults, e.Warning)
	}
	if faults != nil {
		response.PartialSuccess = &partialSuccess{RejectedSpans: e.Rejected, ErrorMessage: strings.Join(faults, "; ")}
	}
	if encoding == Protobuf {
		return response.marshalProtobuf(), nil
	}
	return json.Marshal(response)
}

var rpcCodes = map[int]code.Code{
	http.StatusUnauthorized:          code.Code_UNAUTHENTICATED,
	http.StatusForbidden:             code.Code_PERMISSION_DENIED,
	http.StatusRequestEntityTooLarge: code.Code_RESOURCE_EXHAUSTED,
	http.StatusTooManyRequests:       code.Code_RESOURCE_EXHAUSTED,
	http.StatusInternalServerError:   code.Code_INTERNAL,
	http.StatusServiceUnavailable:    code.Code_UNAVAILABLE,
}

// refusal is a problem as a google.rpc.Status.
func refusal(encoding Encoding, p *wire.Problem) []byte {
	rpcCode, listed := rpcCodes[p.Status]
	if !listed {
		rpcCode = code.Code_INVALID_ARGUMENT
	}
	marshal := proto.Marshal
	if encoding == JSON {
		marshal = protojson.Marshal
	}
	message := &status.Status{Code: int32(rpcCode), Message: fitProse(p.Detail, incident.MaxSummary)}
	body, _ := marshal(message) // it fails only on broken UTF-8, which fitProse has replaced
	return body
}
