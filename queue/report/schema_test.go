package report

import (
	"bytes"
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/report/plan"
)

var update = flag.Bool("update", false, "write the JSON Schemas again from the types")

type object = map[string]any

func TestSchemasAreInStepWithTheTypes(t *testing.T) {
	planSchema := describeFormat(t, reflect.TypeFor[plan.Plan](), plan.Version)
	planSchema["anyOf"] = []object{{"required": []string{"id"}}, {"required": []string{"experiment_id"}}}
	for file, want := range map[string]object{
		"plan/plan.schema.json": planSchema,
		"report.schema.json":    describeFormat(t, reflect.TypeFor[Report](), Version),
	} {
		data, err := json.MarshalIndent(want, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		data = append(data, '\n')
		if *update {
			if err := os.WriteFile(file, data, 0o600); err != nil {
				t.Fatal(err)
			}
		} else if !bytes.Equal(data, Schema()) && !bytes.Equal(data, plan.Schema()) {
			t.Errorf("%s is out of date; run go test ./queue/report -run Schemas -update", file)
		}
	}
}

// describer derives a schema from types, with their fields' comments as descriptions.
type describer struct {
	comments    map[string]string // by package.Type.Field
	definitions object
}

func describeFormat(t *testing.T, root reflect.Type, version string) object {
	t.Helper()
	d := describer{comments: fieldComments(t), definitions: object{}}
	schema := d.fields(root)
	schema["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	schema["title"] = version
	schema["$defs"] = d.definitions
	schema["allOf"] = []object{{"properties": object{"schema": object{"const": version}}}}
	return schema
}

func fieldComments(t *testing.T) map[string]string {
	t.Helper()
	comments := map[string]string{}
	own, _ := filepath.Glob("*.go")
	plans, _ := filepath.Glob("plan/*.go")
	for _, name := range append(own, plans...) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		var owner string
		for n := range ast.Preorder(file) {
			if spec, ok := n.(*ast.TypeSpec); ok {
				owner = file.Name.Name + "." + spec.Name.Name
			}
			if field, ok := n.(*ast.Field); ok && field.Tag != nil {
				comments[owner+"."+field.Names[0].Name] = strings.TrimSpace(field.Comment.Text())
			}
		}
	}
	return comments
}

func enumerations() map[reflect.Type]any {
	byType := map[reflect.Type]any{}
	for _, values := range []any{
		formats, bases, completions, verdicts, roles, outcomes, injections, phases, eventKinds, Steps(),
		plan.Questions(), plan.Kinds(), plan.Moments(), plan.Redeliveries(), plan.Cuts(),
	} {
		byType[reflect.TypeOf(values).Elem()] = values
	}
	return byType
}

func (d describer) describe(t reflect.Type) object {
	switch t {
	case reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case reflect.TypeFor[duration.Duration]():
		return object{"type": "string", "pattern": `^([0-9.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+$`}
	case reflect.TypeFor[plan.Value]():
		return object{"type": []string{"string", "number", "boolean"}}
	case reflect.TypeFor[plan.Checks](), reflect.TypeFor[plan.Words]():
		return object{"anyOf": []object{d.describe(t.Elem()), {"type": "array", "items": d.describe(t.Elem())}}}
	}
	if values, ok := enumerations()[t]; ok {
		return object{"enum": values}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return d.describe(t.Elem())
	case reflect.Slice:
		return object{"type": "array", "items": d.describe(t.Elem())}
	case reflect.Map:
		schema := object{"type": "object", "additionalProperties": d.describe(t.Elem())}
		if names, ok := enumerations()[t.Key()]; ok {
			schema["propertyNames"] = object{"enum": names}
		}
		return schema
	case reflect.Struct:
		d.definitions[t.Name()] = d.fields(t)
		return object{"$ref": "#/$defs/" + t.Name()}
	default:
		names := map[reflect.Kind]string{
			reflect.String:  "string",
			reflect.Bool:    "boolean",
			reflect.Float64: "number",
			reflect.Int:     "integer",
			reflect.Int64:   "integer",
		}
		return object{"type": names[t.Kind()]}
	}
}

func (d describer) fields(t reflect.Type) object {
	properties, required := object{}, []string{}
	for _, field := range reflect.VisibleFields(t) {
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		owner := t
		if depth := len(field.Index); depth > 1 {
			owner = t.FieldByIndex(field.Index[:depth-1]).Type
		}
		property := d.describe(field.Type)
		property["description"] = d.comments[path.Base(owner.PkgPath())+"."+owner.Name()+"."+field.Name]
		properties[name] = property
		if option == "" {
			required = append(required, name)
		}
	}
	schema := object{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
	if t == reflect.TypeFor[plan.Check]() || t == reflect.TypeFor[plan.Trigger]() {
		schema["type"] = []string{"object", "string"}
	}
	return schema
}
