package report

import (
	"encoding/json"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/textfile"
	"github.com/sluice-console/sluice/internal/yamlfile"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// MaxSize is the largest file that Read takes, in bytes. YAML may have a sixteenth of it.
const MaxSize = 16 << 20

// maxValues bounds what a file is decoded into. The largest report that is valid has fewer values.
const maxValues = 1_000_000

func checkValueCount[Text string | []byte](text Text) error {
	if exactjson.CountValues(text) > maxValues {
		return problem.New(problem.TooLarge, "too_large", "the file has more than %d values", maxValues)
	}
	return nil
}

// Document is what a file held: a plan, or a report.
type Document struct {
	Plan   *plan.Plan
	Report *Report // an import is already reduced to its allow-list
	// Envelope is set if the report was signed. Read does not verify it; its payload is the report.
	Envelope *dsse.Envelope
}

// Read tells a file's format from its content, and reads it: a plan, a report with or without
// a signature, a Chaos Toolkit journal or Litmus results. Every error is a problem.
// Store Report.JSON or Envelope.JSON, never the file, which may hold secrets.
func Read(data []byte) (Document, error) {
	if len(data) > MaxSize {
		return Document{}, problem.New(problem.TooLarge, "too_large", "the file is larger than 16 MiB")
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return Document{}, err
	}
	if err := checkValueCount(text); err != nil {
		return Document{}, err
	}
	root, err := parseTree(text)
	if err != nil {
		return Document{}, err
	}
	switch schema := root.at("schema").text(); {
	case root.has("payloadType", "payload"):
		return readSigned([]byte(text))
	case strings.HasPrefix(schema, "sluice.report"):
		return validated(decodeNative(text))
	case root.has("chaoslib-version") || (root.has("experiment") && root.has("run")):
		return validated(importJournal(root))
	case len(litmusResults(root)) > 0:
		return validated(importLitmus(litmusResults(root)))
	case strings.HasPrefix(schema, "sluice.plan") ||
		root.has("hypothesis", "experiment_id", "blast_radius", "steady_state"):
		p, err := plan.Parse([]byte(text))
		return Document{Plan: p}, err
	default:
		return Document{}, unknownFormat(root)
	}
}

func unknownFormat(root node) error {
	detail := "the file is not a Sluice plan or report (schema: " + Version + "), " +
		"a Chaos Toolkit journal or a Litmus ChaosResult"
	if root.value == nil {
		detail = "the file is empty"
	} else if root.has("method", "steady-state-hypothesis") {
		detail = "the file is a Chaos Toolkit experiment; send the journal.json that running it writes"
	}
	return problem.New(problem.Invalid, "unknown_format", "%s", detail)
}

func validated(r *Report, err error) (Document, error) {
	if err != nil {
		return Document{}, err
	}
	if err := r.Validate(); err != nil {
		return Document{}, err
	}
	return Document{Report: r}, nil
}

func readSigned(data []byte) (Document, error) {
	envelope, err := dsse.Parse(data)
	if err != nil {
		return Document{}, err
	}
	if err := check.OneOf("payloadType", envelope.PayloadType, PayloadType); err != nil {
		return Document{}, err
	}
	if err := checkValueCount(envelope.Payload); err != nil {
		return Document{}, err
	}
	document, err := validated(decodeJSON(envelope.Payload))
	if err != nil {
		return Document{}, err
	}
	document.Envelope = envelope
	return document, nil
}

func decodeNative(text string) (*Report, error) {
	if json.Valid([]byte(text)) {
		return decodeJSON([]byte(text))
	}
	r := &Report{Format: Native}
	lines, err := yamlfile.Decode([]byte(text), r)
	if err != nil {
		return nil, err
	}
	return r, lines.Locate(r.Validate())
}

func decodeJSON(data []byte) (*Report, error) {
	r := &Report{Format: Native}
	err := exactjson.Decode(data, r)
	if r.Schema != "" && r.Schema != Version {
		// A report of a later version is refused for its version, and not for its unknown fields.
		err = check.OneOf("schema", r.Schema, Version)
	}
	return r, err
}
