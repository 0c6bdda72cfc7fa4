package sample

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// Tracer exports the spans of one trace as OTLP JSON. A real workflow would use an OpenTelemetry SDK.
type Tracer struct {
	TraceID    string
	url, token string
}

// NewTracer starts a trace, for the Sluice at url.
func NewTracer(url, token string) *Tracer {
	return &Tracer{TraceID: randomHex(16), url: url, token: token}
}

func randomHex(size int) string {
	id := make([]byte, size)
	rand.Read(id)
	return hex.EncodeToString(id)
}

// Record exports a span that ends now. With an error type, it has failed.
func (t *Tracer) Record(ctx context.Context, name string, began time.Time, errorType string) error {
	type object = map[string]any
	attributes := func(key, value string) []object { return []object{{"key": key, "value": object{"stringValue": value}}} }
	span := object{
		"traceId":           t.TraceID,
		"spanId":            randomHex(8),
		"name":              name,
		"startTimeUnixNano": strconv.FormatInt(began.UnixNano(), 10),
		"endTimeUnixNano":   strconv.FormatInt(time.Now().UnixNano(), 10),
	}
	if errorType != "" {
		span["status"] = object{"code": 2}
		span["attributes"] = attributes("error.type", errorType)
	}
	body, err := json.Marshal(object{"resourceSpans": []object{{
		"resource":   object{"attributes": attributes("service.name", outageService)},
		"scopeSpans": []object{{"spans": []object{span}}},
	}}})
	if err != nil {
		return err
	}
	return t.post(ctx, body)
}

func (t *Tracer) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url+"/v1/traces", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+t.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("export a span: %s", response.Status)
	}
	return nil
}
