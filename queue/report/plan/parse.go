package plan

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/yamlfile"
)

// MaxSize is the largest plan, in bytes.
const MaxSize = 1 << 20

// Parse reads a plan in YAML or JSON. An error is a problem that gives the line and the mend.
// It is the first that Parse meets; Problems lists them all.
func Parse(data []byte) (*Plan, error) {
	if len(data) > MaxSize {
		return nil, problem.New(problem.TooLarge, "too_large", "the plan is larger than 1 MiB")
	}
	var p Plan
	lines, err := yamlfile.Decode(data, &p)
	if err != nil {
		return nil, err
	}
	if problems := p.complete(lines); len(problems) > 0 {
		return nil, explain(problems[0], lines)
	}
	return &p, nil
}

// complete normalizes a plan that has just been decoded. It returns all that is wrong with it.
func (p *Plan) complete(lines yamlfile.Lines) []error {
	oneID := need(p.ID == "" || p.ExperimentID == "" || p.ID == p.ExperimentID, "experiment_id",
		"differs from id; they are one field, so keep one")
	if line, found := lines["experiment_id"]; found && p.ID == "" {
		lines["id"] = line
	}
	p.normalize()
	return flatten(errors.Join(oneID, p.validate()))
}

// explain gives a problem its line, and the word that was probably meant.
func explain(err error, lines yamlfile.Lines) error {
	if unknown, ok := errors.AsType[unknownValueError](err); ok {
		wrong, _ := problem.As(err) // suggest is given only problems
		wrong.Detail += unknown.didYouMean()
		err = wrong
	}
	return lines.Locate(err)
}

// flatten lists, in order, the errors that were joined into err.
func flatten(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var all []error
	for _, part := range joined.Unwrap() {
		all = append(all, flatten(part)...)
	}
	return all
}

// normalize gives one form to what can be written in several. It fills in names, never
// default values, so that a digest says only what the author did.
func (p *Plan) normalize() {
	p.Schema = cmp.Or(p.Schema, Version)
	p.ID = cmp.Or(p.ID, p.ExperimentID)
	p.ExperimentID = ""
	p.Hypothesis = strings.TrimSpace(p.Hypothesis)
	p.Fault.Trigger.Description = oneLine(p.Fault.Trigger.Description)
	p.Fault.Response = Response(oneLine(string(p.Fault.Response)))
	for _, kind := range Kinds() {
		p.Checks(kind).normalize()
	}
	for question, reason := range p.NotApplicable {
		p.NotApplicable[question] = oneLine(reason)
	}
	p.Fault.Prove.normalize()
	p.Fault.Restored.normalize()
	for i := range p.Boundaries {
		p.Boundaries[i].Name = cmp.Or(p.Boundaries[i].Name, p.Boundaries[i].Dependency)
	}
}

func (c Checks) normalize() {
	for i := range c {
		c[i].Description = oneLine(c[i].Description)
		c[i].ID = cmp.Or(c[i].ID, slug(cmp.Or(c[i].Description, c[i].Probe+" "+c[i].Field)))
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// slug makes an ID from a sentence. Where the ID cannot carry all of it, a digest keeps it distinct.
func slug(text string) string {
	const longest = 48
	text = strings.TrimSpace(text)
	if text == "" {
		return ""
	}
	id := strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(text), "-"), "-")
	if id != "" && len(id) <= longest && !strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		return id
	}
	sum := strings.TrimPrefix(ids.Digest([]byte(text)), "sha256:")[:8]
	return strings.TrimLeft(strings.TrimRight(id[:min(len(id), longest)], "-")+"-"+sum, "-")
}
