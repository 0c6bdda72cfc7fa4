package review

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// EvidenceType says how a piece of evidence is shown.
type EvidenceType string

// The types of evidence.
const (
	Text     EvidenceType = "text"
	Markdown EvidenceType = "markdown"
	JSON     EvidenceType = "json"
	Diff     EvidenceType = "diff"
	Link     EvidenceType = "link"
	Upload   EvidenceType = "file"
	Media    EvidenceType = "media"
)

const maxEvidence = 100

// Evidence is something for the reviewer to look at, in the agent's own words.
type Evidence struct {
	Label   string          `json:"label,omitempty"`
	Type    EvidenceType    `json:"type,omitempty" enum:"text,markdown,json,diff,link,file,media" doc:"text by default."`
	Content json.RawMessage `json:"content" doc:"A string: the text, a URL for link and media, an ID from POST /files for file. For json, any value."`
}

// NewEvidence makes evidence from a string, or from any value if kind is JSON. The value must be one that JSON can
// encode.
func NewEvidence(label string, kind EvidenceType, content any) Evidence {
	data, _ := exactjson.Marshal(content)
	return Evidence{Label: label, Type: kind, Content: data}
}

// Text is the content if it is a string, and its JSON otherwise.
func (e Evidence) Text() string {
	var text string
	if json.Unmarshal(e.Content, &text) != nil {
		return string(e.Content)
	}
	return text
}

// ValidateEvidence checks a list of evidence, and that the project has the files it names.
func ValidateEvidence(r store.Reader, project string, list []Evidence) error {
	if err := check.Count("evidence", len(list), maxEvidence); err != nil {
		return err
	}
	for i, e := range list {
		field := fmt.Sprintf("evidence[%d]", i)
		if err := check.Line(field+".label", e.Label, check.MaxTitle); err != nil {
			return err
		}
		if err := e.validateContent(r, project, field); err != nil {
			return err
		}
	}
	return nil
}

func (e Evidence) validateContent(r store.Reader, project, field string) error {
	switch {
	case len(e.Content) == 0:
		return problem.Field(field+".content", "is required")
	case e.Type != JSON && e.Content[0] != '"':
		return problem.Field(field+".content", `must be a string, unless type is "json"`)
	case e.Type == Link || e.Type == Media:
		return check.WebURL(field+".content", e.Text())
	case e.Type == Upload:
		return requireFile(r, project, field+".content", e.Text())
	default:
		return check.OneOf(field+".type", cmp.Or(e.Type, Text), Text, Markdown, JSON, Diff, Link, Upload, Media)
	}
}

func requireFile(r store.Reader, project, field, id string) error {
	_, found, err := FindFile(r, project, id)
	if err != nil {
		return err
	}
	if !found {
		return problem.Field(field, "must be the id that POST /files gave in this project")
	}
	return nil
}
