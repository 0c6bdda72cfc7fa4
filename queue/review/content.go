package review

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// Action is one exact thing that an agent wants to do.
type Action struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty" doc:"Any JSON. Every digit is kept."`
}

// Validate requires a name.
func (a Action) Validate() error { return check.Key("action.name", a.Name) }

// Digest covers the name and arguments. Key order and white space do not matter; every digit does.
// No arguments is the same as {}.
func (a Action) Digest() (string, error) {
	if exactjson.IsAbsent(a.Args) {
		a.Args = json.RawMessage("{}")
	}
	return digestOf(a)
}

func digestOf(value any) (string, error) {
	data, err := exactjson.Marshal(value)
	if err == nil {
		data, err = exactjson.Canonical(data)
	}
	return ids.Digest(data), err
}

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

// NewEvidence makes evidence from a string, or from any value if kind is JSON.
func NewEvidence(label string, kind EvidenceType, content any) Evidence {
	data, _ := exactjson.Marshal(content) // callers pass plain data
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
		if err := cmp.Or(check.Line(field+".label", e.Label, check.MaxTitle), e.validateContent(r, project, field)); err != nil {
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
		if _, found, err := FindFile(r, project, e.Text()); !found {
			return cmp.Or[error](err, problem.Field(field+".content", "must be the id that POST /files gave in this project"))
		}
	}
	return check.OneOf(field+".type", cmp.Or(e.Type, Text), Text, Markdown, JSON, Diff, Link, Upload, Media)
}

// Content is the part of a review that is kept outside the log, and can be erased.
type Content struct {
	Summary  string          `json:"summary,omitempty"`
	Args     json.RawMessage `json:"args,omitempty"`
	Evidence []Evidence      `json:"evidence,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitempty"`
	Facts    json.RawMessage `json:"facts,omitempty"`
}

func putContent(tx *store.Tx, id string, content Content) (body string, err error) {
	data, err := exactjson.Marshal(content)
	if err != nil {
		return "", err
	}
	return tx.PutBody(id, data)
}

func readContent(r store.Reader, review Review, body string) (content Content, found bool, err error) {
	data, found, err := store.Body(r, review.Project, review.ID, body)
	if found {
		err = json.Unmarshal(data, &content)
	}
	return content, found, err
}
