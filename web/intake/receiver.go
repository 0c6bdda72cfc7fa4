package intake

import (
	"log/slog"
	"maps"
	"mime"
	"net/http"

	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/web/wire"
)

// TracesPath is where OTLP exporters send to.
const TracesPath = "/v1/traces"

// Receiver serves OTLP/HTTP. It answers in the request's encoding, errors included.
type Receiver struct {
	Incidents *incident.Service
	Tokens    *wire.Tokens
	Log       *slog.Logger
}

func (rc Receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	encoding, _ := encodingOf(r)
	httpStatus := http.StatusOK
	body, err := rc.receive(r)
	if err != nil {
		p := wire.ProblemFor(err, rc.Log)
		maps.Copy(w.Header(), p.GetHeaders())
		httpStatus, body = p.Status, refusal(encoding, p)
	}
	w.Header().Set("Content-Type", string(encoding))
	w.WriteHeader(httpStatus)
	_, _ = w.Write(body) // if the caller has gone, nobody is left to tell
}

func (rc Receiver) receive(r *http.Request) (answer []byte, err error) {
	actor, err := rc.Tokens.Authenticate(r)
	if err != nil {
		return nil, err
	}
	encoding, known := encodingOf(r)
	if !known {
		return nil, wire.NewProblem(http.StatusUnsupportedMediaType, "malformed", "the Content-Type must be "+string(Protobuf)+" or "+string(JSON))
	}
	body, err := wire.ReadBody(r, wire.MaxFile)
	if err != nil {
		return nil, err
	}
	export, err := ParseTraces(body, encoding)
	if err != nil {
		return nil, err
	}
	if err := rc.Incidents.ReceiveSpans(r.Context(), actor, export.Spans); err != nil {
		return nil, err
	}
	return export.answer(encoding)
}

// encodingOf gives JSON for a type that OTLP does not have, to be refused in.
func encodingOf(r *http.Request) (encoding Encoding, known bool) {
	switch mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType {
	case string(Protobuf), "application/protobuf":
		return Protobuf, true
	default:
		return JSON, mediaType == string(JSON)
	}
}

func (e Export) answer(encoding Encoding) ([]byte, error) {
	answer := ptraceotlp.NewExportResponse()
	if e.Rejected > 0 {
		answer.PartialSuccess().SetRejectedSpans(int64(e.Rejected))
		answer.PartialSuccess().SetErrorMessage("a span needs a trace ID, a span ID, and times before the year 2262")
	}
	switch {
	case encoding == Protobuf && e.Rejected == 0:
		return nil, nil // pdata would send an empty partial_success, which a full success must not have
	case encoding == Protobuf:
		return answer.MarshalProto()
	case e.Rejected == 0:
		return []byte("{}"), nil
	default:
		return answer.MarshalJSON()
	}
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
	body, _ := marshal(&status.Status{Code: int32(rpcCode), Message: fitProse(p.Detail, incident.MaxSummary)}) // fails only on broken UTF-8
	return body
}
