package meter

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice-console/sluice/internal/problem"
)

// mostMembers bounds an object that is looked into. The widest in any of the formats has about forty members.
const mostMembers = 256

// value is a part of a request, in the request's own memory. It is nil where a member is missing or null.
type value []byte

func (v value) kind() jsontext.Kind { return jsontext.Value(v).Kind() }

type member struct {
	name  string
	value value
}

// object is the members of a JSON object, in their order.
type object []member

// parser reads the parts of a request that bear on its cost, and leaves the rest as it is. A vendor must not find a
// meaning in those parts that the parser missed, so it refuses whatever a lenient reader could take another way.
//
// It keeps its first error, and gives empty values from then on.
type parser struct{ err error }

func (p *parser) fail(field, format string, args ...any) {
	if p.err == nil {
		p.err = problem.Field(field, format, args...)
	}
}

// document reads a whole request. This is the pass that finds bad syntax, bad Unicode and duplicate keys at any depth.
func (p *parser) document(body []byte) object {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body))
	if decoder.PeekKind() != '{' {
		p.err = problem.New(problem.Malformed, "malformed", "the body must be one JSON object")
		return nil
	}
	members := p.members(decoder, body)
	if _, err := decoder.ReadToken(); p.err == nil && !errors.Is(err, io.EOF) {
		p.err = problem.New(problem.Malformed, "malformed", "the body goes on after its JSON object")
	}
	return members
}

// object reads a value that must be an object, or missing.
func (p *parser) object(field string, v value) object {
	if v == nil || p.err != nil {
		return nil
	}
	if v.kind() != '{' {
		p.fail(field, "must be an object")
		return nil
	}
	return p.members(decoderOfChecked(v), v)
}

// decoderOfChecked reads a part of a document that has been checked as a whole.
func decoderOfChecked(v value) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(v), jsontext.AllowDuplicateNames(true))
}

func (p *parser) members(decoder *jsontext.Decoder, data []byte) object {
	var members object
	if _, err := decoder.ReadToken(); !p.passes(err) {
		return nil
	}
	for decoder.PeekKind() == '"' {
		if len(members) == mostMembers {
			p.fail("the body", "has an object with more than %d members", mostMembers)
			return nil
		}
		token, err := decoder.ReadToken()
		if !p.passes(err) {
			return nil
		}
		name := token.String()
		v, err := nextValue(decoder, data)
		if !p.passes(err) {
			return nil
		}
		members = append(members, member{name, v})
	}
	if _, err := decoder.ReadToken(); !p.passes(err) {
		return nil
	}
	return members
}

// nextValue returns the decoder's next value as a part of data, since what the decoder returns is only lent.
func nextValue(decoder *jsontext.Decoder, data []byte) (value, error) {
	lent, err := decoder.ReadValue()
	if err != nil || lent.Kind() == 'n' {
		return nil, err
	}
	end := int(decoder.InputOffset())
	return data[end-len(lent) : end], nil
}

// passes keeps a decoder's error in words of our own, because the decoder's words quote the request.
func (p *parser) passes(err error) bool {
	if err == nil || p.err != nil {
		return p.err == nil
	}
	var offset int64
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset = syntax.ByteOffset
	}
	if errors.Is(err, jsontext.ErrDuplicateName) {
		p.fail("the body", "has a duplicate key at byte %d; give each key once", offset)
		return false
	}
	p.err = problem.New(problem.Malformed, "malformed", "the body is not valid JSON in UTF-8, at byte %d", offset)
	return false
}

// objects yields the items of a value that must be a list of objects, or missing.
func (p *parser) objects(field string, v value) iter.Seq[object] {
	return func(yield func(object) bool) {
		if v == nil {
			return
		}
		if v.kind() != '[' {
			p.fail(field, "must be a list")
			return
		}
		decoder := decoderOfChecked(v)
		if _, err := decoder.ReadToken(); !p.passes(err) {
			return
		}
		for decoder.PeekKind() == '{' {
			item := p.members(decoder, v)
			if p.err != nil || !yield(item) {
				return
			}
		}
		if decoder.PeekKind() != ']' {
			p.fail(field, "must hold only objects")
		}
	}
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "")

// get returns a member. Some servers match names loosely, so it refuses another spelling such as "Model" or
// "maxTokens", whether or not the proper one is there too.
func (p *parser) get(o object, name string) value {
	var found value
	loose := withoutSeparators.Replace(name)
	for _, m := range o {
		switch {
		case m.name == name:
			found = m.value
		case strings.EqualFold(withoutSeparators.Replace(m.name), loose):
			p.fail(name, "is also spelt %.40q here, which could be read two ways; use only %q", m.name, name)
		}
	}
	return found
}

func (p *parser) text(o object, name string) string {
	v := p.get(o, name)
	if v == nil {
		return ""
	}
	text, err := jsontext.AppendUnquote(nil, v)
	if err != nil {
		p.fail(name, "must be a string")
		return ""
	}
	return string(text)
}

func (p *parser) flag(o object, name string) bool {
	v := p.get(o, name)
	if v != nil && v.kind() != 't' && v.kind() != 'f' {
		p.fail(name, "must be true or false")
	}
	return v.kind() == 't'
}

// count returns a whole number, or zero if it is missing. It refuses zero and less, which some servers take for
// "no limit".
func (p *parser) count(o object, name string, most int64) int64 { return p.number(o, name, 1, most) }

// number returns a whole number from least to most, or zero if it is missing.
func (p *parser) number(o object, name string, least, most int64) int64 {
	v := p.get(o, name)
	if v == nil {
		return 0
	}
	count, err := strconv.ParseInt(string(v), 10, 64)
	if err != nil || count < least || count > most {
		p.fail(name, "must be a whole number from %d to %d", least, most)
		return 0
	}
	return count
}

// with returns a copy of the object in which a member has a new value.
func (o object) with(name string, v value) object {
	changed := make(object, 0, len(o)+1)
	for _, m := range o {
		if m.name != name {
			changed = append(changed, m)
		}
	}
	return append(changed, member{name, v})
}

// encode writes the object with every value exactly as it came.
func (o object) encode() value {
	size := len("{}")
	for _, m := range o {
		size += len(m.name) + len(m.value) + len(`"":null,`)
	}
	data := append(make([]byte, 0, size), '{')
	for i, m := range o {
		if i > 0 {
			data = append(data, ',')
		}
		data, _ = jsontext.AppendQuote(data, m.name) // It fails only for bad UTF-8, which document has refused.
		data = append(data, ':')
		if m.value == nil {
			data = append(data, "null"...)
		}
		data = append(data, m.value...)
	}
	return append(data, '}')
}
