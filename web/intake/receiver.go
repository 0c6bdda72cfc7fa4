package intake

import (
	"log/slog"
	"maps"
	"mime"
	"net/http"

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
		httpStatus = p.Status
		body = refusal(encoding, p)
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
		const detail = "the Content-Type must be " + string(Protobuf) + " or " + string(JSON)
		return nil, wire.NewProblem(http.StatusUnsupportedMediaType, "malformed", detail)
	}
	body, err := wire.ReadCountedBody(r, wire.MaxFile, func(body []byte) (int, error) { return measure(body, encoding) })
	if err != nil {
		return nil, err
	}
	export, err := parseMeasured(body, encoding)
	if err != nil {
		return nil, err
	}
	if err := rc.Incidents.ReceiveSpans(r.Context(), actor, export.Spans); err != nil {
		return nil, err
	}
	return export.answer(encoding)
}

// encodingOf reads a request's encoding. For an unknown one it gives JSON, in which the refusal is then written.
func encodingOf(r *http.Request) (encoding Encoding, known bool) {
	switch mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType {
	case string(Protobuf), "application/protobuf":
		return Protobuf, true
	default:
		return JSON, mediaType == string(JSON)
	}
}
