package probe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/internal/textfile"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// ErrNoField is in the chain of an error from a probe that answered, but without the field that was wanted.
var ErrNoField = errors.New("the output has no field")

// Round reads a set of values, asking each probe at most once, so that they describe one moment.
type Round struct {
	caller  Caller
	probes  map[string]plan.Probe
	answers map[string]answer
}

type answer struct {
	tree any
	err  error
}

// Round starts a round of readings.
func (c Caller) Round(probes map[string]plan.Probe) *Round {
	return &Round{caller: c, probes: probes, answers: map[string]answer{}}
}

// Read returns the JSON at a source. Output that is not JSON is one string.
func (r *Round) Read(ctx context.Context, source plan.Source) (any, error) {
	a, asked := r.answers[source.Probe]
	if !asked {
		a = r.ask(ctx, r.probes[source.Probe])
		r.answers[source.Probe] = a
	}
	if a.err != nil {
		return nil, fmt.Errorf("probe %s: %w", source.Probe, a.err)
	}
	return Select(a.tree, source.Field)
}

// Text returns the single value at a source.
func (r *Round) Text(ctx context.Context, source plan.Source) (string, error) {
	node, err := r.Read(ctx, source)
	if err != nil {
		return "", err
	}
	if text := Text(node); text != "" {
		return text, nil
	}
	return "", fmt.Errorf("probe %s: field %q is empty, or not a single value", source.Probe, source.Field)
}

// List returns the list at a source.
func (r *Round) List(ctx context.Context, source plan.Source) ([]any, error) {
	node, err := r.Read(ctx, source)
	if err != nil {
		return nil, err
	}
	list, ok := node.([]any)
	if !ok {
		return nil, fmt.Errorf("probe %s: field %q is not a JSON list", source.Probe, source.Field)
	}
	return list, nil
}

func (r *Round) ask(ctx context.Context, probe plan.Probe) answer {
	if probe.Worker {
		return answer{tree: r.caller.Worker()}
	}
	reply, err := r.caller.Call(ctx, probe.Call)
	if probe.Status {
		return answer{json.Number(strconv.Itoa(reply.Status)), err}
	}
	return answer{Parse(reply.Output), cmp.Or(err, reply.Failure)}
}

// Parse reads output as JSON with exact numbers, or else as one string.
func Parse(output []byte) any {
	output = bytes.TrimSpace(textfile.TrimBOM(output))
	decoder := json.NewDecoder(bytes.NewReader(output))
	decoder.UseNumber()
	var tree any
	if !json.Valid(output) || decoder.Decode(&tree) != nil {
		return string(output)
	}
	return tree
}

// Select follows a path such as items.0.state. The step # is a list's length.
func Select(node any, path string) (any, error) {
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		object, _ := node.(map[string]any)
		list, isList := node.([]any)
		member, isMember := object[step]
		index, notIndex := strconv.Atoi(step)
		switch {
		case isMember:
			node = member
		case isList && step == "#":
			node = json.Number(strconv.Itoa(len(list)))
		case notIndex == nil && index >= 0 && index < len(list):
			node = list[index]
		default:
			return nil, fmt.Errorf("%w %q", ErrNoField, path)
		}
	}
	return node, nil
}

// Text is a string, number or boolean as text. Anything else is empty.
func Text(node any) string {
	switch node.(type) {
	case string, json.Number, bool:
		return fmt.Sprint(node)
	default:
		return ""
	}
}

// Field is the text at the first of the paths that has any.
func Field(node any, paths ...string) string {
	for _, path := range paths {
		if found, _ := Select(node, path); Text(found) != "" {
			return Text(found)
		}
	}
	return ""
}
