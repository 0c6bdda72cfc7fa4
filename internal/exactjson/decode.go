// Package exactjson reads JSON so that it can mean only one thing: no duplicate keys,
// no unknown or miscased fields, no broken Unicode, and every digit of a number kept.
package exactjson

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/textfile"
)

// MaxDepth is how deep objects and arrays may nest.
const MaxDepth = 64

// Decode reads one JSON value into v. Every error is a problem that names the field.
// Fields that data leaves out keep the value they had in v.
func Decode(data []byte, v any) error {
	data = textfile.TrimBOM(data)
	if mayBreakLimits(data) {
		if err := Check(data); err != nil {
			return err
		}
	}
	if mayHoldLongList(data) {
		return explain(json.Unmarshal(data, v, json.RejectUnknownMembers(true), limitLists))
	}
	return explain(json.Unmarshal(data, v, json.RejectUnknownMembers(true)))
}

// mayBreakLimits reports whether data could hold a NUL or be nested too deep. Decoding finds every
// other fault, so only such a document needs the extra pass that Check makes.
func mayBreakLimits(data []byte) bool {
	return bytes.Contains(data, []byte(`\u0000`)) ||
		bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) > MaxDepth
}

// Check accepts one well-formed value with no duplicate key or NUL, within MaxDepth.
func Check(data []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	for {
		token, err := decoder.ReadToken()
		switch {
		case err != nil:
			return explain(err)
		case token.Kind() == '"' && strings.ContainsRune(token.String(), 0):
			return problem.Field(path(decoder.StackPointer()), "holds a NUL character; remove it, or send the value as base64")
		case decoder.StackDepth() > MaxDepth:
			return problem.Field(path(decoder.StackPointer()), "is nested more than %d deep", MaxDepth)
		case decoder.StackDepth() > 0:
			continue
		}
		if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
			return problem.New(problem.Malformed, "malformed", "the JSON goes on after its first value")
		}
		return nil
	}
}

func explain(err error) error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		field := path(syntax.JSONPointer)
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return problem.Field(field, "is a duplicate key; give it once")
		}
		const detail = "%s is not valid JSON at byte %d: %v"
		return problem.New(problem.Malformed, "malformed", detail, field, syntax.ByteOffset, syntax.Err).At(field)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		if errors.Is(err, errListTooLong) {
			return problem.Field(path(semantic.JSONPointer.Parent()), "has more than %d items", MaxListItems)
		}
		return problem.Field(path(semantic.JSONPointer), "%s", complaint(semantic))
	}
	return problem.New(problem.Malformed, "malformed", "the JSON is empty or cut short")
}

func complaint(err *json.SemanticError) string {
	if errors.Is(err, json.ErrUnknownName) {
		return "is not a known field; the fields here are " + strings.Join(FieldNames(err.GoType), ", ")
	}
	if err.Err != nil && strings.HasPrefix(err.Err.Error(), "must ") {
		return err.Err.Error() // a type such as money.Amount has already worded the complaint
	}
	return "must be " + describe(err.GoType)
}

func describe(t reflect.Type) string {
	switch {
	case t == nil:
		return "of another type"
	case t == reflect.TypeFor[time.Time]():
		return `an RFC 3339 time with its zone, such as "2027-01-05T17:00:00Z"`
	case t.Kind() == reflect.String || IsText(t):
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice:
		return "a list"
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return "an object"
	case t.Kind() == reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}

// IsText reports whether t is read from a JSON string by its own UnmarshalText.
func IsText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// Fields maps a struct's JSON field names to their types, through embedded structs.
func Fields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	if t == nil || t.Kind() != reflect.Struct {
		return fields
	}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	return fields
}

// FieldNames lists a struct's JSON field names in alphabetical order.
func FieldNames(t reflect.Type) []string { return slices.Sorted(maps.Keys(Fields(t))) }

// path turns /evidence/0/type into evidence[0].type.
func path(pointer jsontext.Pointer) string {
	const longest = 120
	var out strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			out.WriteString("[" + token + "]")
		} else {
			out.WriteString("." + strings.ReplaceAll(token, "\x00", `\0`))
		}
	}
	text := cmp.Or(strings.TrimPrefix(out.String(), "."), "the document")
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}
