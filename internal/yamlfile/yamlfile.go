// Package yamlfile reads hand-written YAML or JSON into types with json tags,
// by exactjson's rules, and puts a line number on every error.
package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/textfile"
)

// Lines maps a field's path, such as rules[0].when, to its line in the file.
type Lines map[string]int

// emptyMark follows the path of a field that has nothing after its colon, which otherwise counts as left out.
const emptyMark = ":"

// Mentions reports whether the file has the field, even with nothing after its colon.
func (l Lines) Mentions(path string) bool {
	_, found := l.lineOf(path)
	return found
}

func (l Lines) lineOf(path string) (line int, found bool) {
	line = cmp.Or(l[path], l[path+emptyMark])
	return line, line > 0
}

// Decode reads data into v, which must be a pointer. Fields that are left out or empty keep
// the value they had in v. Pass later validation errors through the result's Locate.
func Decode(data []byte, v any) (Lines, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	root, err := parse(text)
	if err != nil {
		return Lines{}, err
	}
	if root == nil { // the file is empty, or has only comments
		return Lines{}, nil
	}
	c := converter{lines: Lines{}, anchors: map[string]ast.Node{}}
	if err := c.value(root, reflect.TypeOf(v), "", 0); err != nil {
		return nil, err
	}
	return c.lines, c.lines.Locate(exactjson.Decode(c.out.Bytes(), v))
}

// Locate prefixes a problem with the line of its field, or of the nearest enclosing one.
func (l Lines) Locate(err error) error {
	p, ok := problem.As(err)
	if !ok {
		return err
	}
	for path := p.Field; path != ""; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
		if line, found := l.lineOf(path); found {
			located := p.With("line", line)
			located.Detail = fmt.Sprintf("line %d: %s", line, p.Detail)
			return located
		}
	}
	return err
}

func parse(text string) (ast.Node, error) {
	text, err := undoPasting(text)
	if err != nil {
		return nil, err
	}
	if err := checkNesting(text); err != nil {
		return nil, err
	}
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		return nil, syntaxError(err, text)
	}
	var root ast.Node
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return nil, atLine(lineOf(document.Body), "a second YAML document starts here; keep one to a file")
		}
		root = document.Body
	}
	return root, nil
}

var runawayLists = regexp.MustCompile(fmt.Sprintf(`(?m)^[ \t]*([-?:][ \t]+){%d}`, exactjson.MaxDepth+1))

// checkNesting refuses runaway nesting before the parser, whose cost grows with its square.
func checkNesting(text string) error {
	if exactjson.Check([]byte(text)) == nil { // valid JSON is within the limit, whatever brackets its strings hold
		return nil
	}
	if at := runawayLists.FindStringIndex(text); at != nil {
		return atLine(1+strings.Count(text[:at[0]], "\n"), "nested more than %d deep", exactjson.MaxDepth)
	}
	const most = 16 * exactjson.MaxDepth // generous, since brackets in strings count too
	depth, line := 0, 1
	for _, char := range text {
		switch char {
		case '\n':
			line++
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(0, depth-1)
		}
		if depth > most {
			return atLine(line, "nested more than %d deep", exactjson.MaxDepth)
		}
	}
	return nil
}

func syntaxError(err error, text string) error {
	line, message := 1, err.Error()
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		line, message = located.GetToken().Position.Line, located.GetMessage()
	}
	lines := strings.Split(text, "\n")
	if line >= 1 && line <= len(lines) && strings.HasPrefix(strings.TrimLeft(lines[line-1], " "), "\t") {
		return atLine(line, "this line is indented with a tab; YAML needs spaces")
	}
	return atLine(line,
		"%s; check the indentation, and quote values that hold : or #, or start with ! or a quote", message)
}

func atLine(line int, format string, args ...any) error {
	return problem.New(problem.Invalid, "invalid", "line %d: %s", line, fmt.Sprintf(format, args...)).With("line", line)
}

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }
