package report

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/yamlfile"
)

// node is a place in another tool's file. Asking for what is absent, or of another type, gives
// the zero value, so an importer takes exactly the fields that it names: that is its allow-list.
type node struct{ value any }

// Python writes these bare words, which JSON does not have. The first branch steps over strings.
var notFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?Infinity|NaN`)

// parseTree reads JSON, JSON as Python writes it, or YAML. For a broken file that starts
// like JSON it gives the JSON error, which says more than the YAML parser's.
func parseTree(text string) (node, error) {
	var root node
	if json.Unmarshal([]byte(text), &root.value) == nil {
		return root, nil
	}
	looksLikeJSON := strings.HasPrefix(strings.TrimSpace(text), "{")
	if looksLikeJSON {
		finite := notFinite.ReplaceAllStringFunc(text, nullUnlessString)
		if json.Unmarshal([]byte(finite), &root.value) == nil {
			return root, nil
		}
	}
	var err error = problem.New(problem.TooLarge, "too_large", "the file is not JSON, and YAML may be at most 1 MiB")
	if len(text) <= MaxSize/16 {
		_, err = yamlfile.Decode([]byte(text), &root.value)
	}
	if err != nil && looksLikeJSON {
		if broken := exactjson.Check([]byte(text)); broken != nil {
			return node{}, broken
		}
	}
	return root, err
}

func nullUnlessString(token string) string {
	if token[0] == '"' {
		return token
	}
	return "null"
}

func (n node) at(path ...string) node {
	for _, name := range path {
		object, _ := n.value.(map[string]any)
		n = node{object[name]}
	}
	return n
}

// or returns n, or other if n is absent.
func (n node) or(other node) node {
	if n.value == nil {
		return other
	}
	return n
}

// has reports whether n is an object with any of the names.
func (n node) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return n.at(name).value != nil })
}

func (n node) items() []node {
	list, _ := n.value.([]any)
	items := make([]node, len(list))
	for i, item := range list {
		items[i] = node{item}
	}
	return items
}

func (n node) text() string {
	switch value := n.value.(type) {
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(value)
	default:
		return ""
	}
}

// word is text to compare with a known word, in any letter case.
func (n node) word() string { return strings.ToLower(strings.TrimSpace(n.text())) }

// time reads RFC 3339, and takes a time with no zone as UTC.
func (n node) time() time.Time {
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05.999999999"} {
		if t, err := time.Parse(layout, n.text()); err == nil && t.Year() > 1 && t.Year() < 9999 {
			return t.UTC()
		}
	}
	return time.Time{}
}

// eachLeaf visits every value under n as text.
func (n node) eachLeaf(visit func(string)) {
	object, _ := n.value.(map[string]any)
	for _, member := range object {
		node{member}.eachLeaf(visit)
	}
	for _, item := range n.items() {
		item.eachLeaf(visit)
	}
	if text := n.text(); text != "" {
		visit(text)
	}
}
