package intake

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/textfile"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/incident"
)

// ParseAlerts reads Sluice's own format. Each alert is read strictly and by itself,
// so that one with a fault costs only its own place.
func ParseAlerts(body []byte) ([]incident.Offer, error) {
	items, err := splitAlerts(body, func(name string, _ *json.Decoder) error {
		return problem.Field(words.Clip(name, 80), `is not a known field; send {"alerts": [...]}`)
	})
	if err != nil {
		return nil, err
	}
	offers := make([]incident.Offer, len(items))
	for i, item := range items {
		offers[i].Fault = checkSize("the alert", item)
		if offers[i].Fault == nil {
			offers[i].Fault = exactjson.Decode(item, &offers[i].Notice)
		}
	}
	return offers, nil
}

// maxAlertValues is far above what an alert can use, and keeps a million labels from being decoded.
const maxAlertValues = 10_000

func checkSize(field string, value []byte) error {
	if len(value) > maxAlertValues && exactjson.CountValues(value) > maxAlertValues {
		return problem.Field(field, "has more than %d labels and other values", maxAlertValues)
	}
	return nil
}

// memberReader is given a member of a JSON object. It must consume the member's value, or fail.
type memberReader func(name string, value *json.Decoder) error

// splitAlerts takes the items of "alerts" out of a JSON object, unread. Every other member goes to other.
func splitAlerts(body []byte, other memberReader) ([]json.RawMessage, error) {
	decoder := json.NewDecoder(bytes.NewReader(textfile.TrimBOM(body)))
	items, err := readMembers(decoder, other)
	if err != nil {
		return nil, explain(err)
	}
	if items == nil {
		return nil, problem.Field("alerts", "is required")
	}
	return items, nil
}

// readMembers reads the whole body. It returns nil items if there is no member "alerts".
func readMembers(decoder *json.Decoder, other memberReader) ([]json.RawMessage, error) {
	if err := open(decoder, '{', "the body", `an object such as {"alerts": [...]}`); err != nil {
		return nil, err
	}
	var items []json.RawMessage
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		name, _ := token.(string)
		switch {
		case name != "alerts":
			err = other(name, decoder)
		case items != nil:
			err = problem.Field("alerts", "is a duplicate key; give it once")
		default:
			items, err = readItems(decoder)
		}
		if err != nil {
			return nil, err
		}
	}
	return items, finish(decoder)
}

func readItems(decoder *json.Decoder) ([]json.RawMessage, error) {
	if err := open(decoder, '[', "alerts", "a list"); err != nil {
		return nil, err
	}
	items := []json.RawMessage{}
	for decoder.More() {
		var item json.RawMessage
		if err := decoder.Decode(&item); err != nil {
			return nil, err
		}
		items = append(items, item)
		if err := incident.CheckBatch("alerts", len(items)); err != nil {
			return nil, err
		}
	}
	_, err := decoder.Token()
	return items, err
}

// open reads an opening bracket, or says what shape the field must have.
func open(decoder *json.Decoder, bracket json.Delim, field, shape string) error {
	token, err := decoder.Token()
	if err != nil {
		return err
	}
	if token != bracket {
		return problem.Field(field, "must be %s", shape)
	}
	return nil
}

// finish reads the closing bracket of the body, and checks that nothing follows it.
func finish(decoder *json.Decoder) error {
	if _, err := decoder.Token(); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return malformed("the JSON goes on after its first value")
	}
	return nil
}

// explain turns a decoder's error into a problem that the sender can be shown.
func explain(err error) error {
	if _, explained := problem.As(err); explained {
		return err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return malformed("the JSON is empty or cut short")
	}
	return malformed("the body is not the expected JSON: %s", words.Clip(strings.TrimPrefix(err.Error(), "json: "), 200))
}
