package intake

import (
	"mime"
	"net/http"

	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// EncodingOf reads a Content-Type. One that OTLP does not have gives JSON, to be refused in.
func EncodingOf(contentType string) (encoding Encoding, known bool) {
	switch mediaType, _, _ := mime.ParseMediaType(contentType); mediaType {
	case string(Protobuf), "application/protobuf":
		return Protobuf, true
	default:
		return JSON, mediaType == string(JSON)
	}
}

// Answer is the body of the 200 that follows an export.
func (e Export) Answer(encoding Encoding) ([]byte, error) {
	answer := ptraceotlp.NewExportResponse()
	if e.Rejected > 0 {
		answer.PartialSuccess().SetRejectedSpans(int64(e.Rejected))
		answer.PartialSuccess().SetErrorMessage("a span needs a trace ID, a span ID, and times before the year 2262")
	}
	if encoding == JSON {
		return answer.MarshalJSON()
	}
	return answer.MarshalProto()
}

var rpcCodes = map[int]code.Code{
	http.StatusUnauthorized:          code.Code_UNAUTHENTICATED,
	http.StatusForbidden:             code.Code_PERMISSION_DENIED,
	http.StatusRequestEntityTooLarge: code.Code_RESOURCE_EXHAUSTED,
	http.StatusTooManyRequests:       code.Code_RESOURCE_EXHAUSTED,
	http.StatusInternalServerError:   code.Code_INTERNAL,
	http.StatusServiceUnavailable:    code.Code_UNAVAILABLE,
}

// Refusal is the body of an OTLP error: a google.rpc.Status.
func Refusal(encoding Encoding, httpStatus int, detail string) ([]byte, error) {
	rpcCode, listed := rpcCodes[httpStatus]
	if !listed {
		rpcCode = code.Code_INVALID_ARGUMENT
	}
	refusal := &status.Status{Code: int32(rpcCode), Message: detail}
	if encoding == JSON {
		return protojson.Marshal(refusal)
	}
	return proto.Marshal(refusal)
}
