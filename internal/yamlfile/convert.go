package yamlfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/sluice-console/sluice/internal/exactjson"
)

// maxExpanded stops aliases from multiplying a small file into a huge one.
const maxExpanded = 32 << 20

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// converter writes a YAML tree as JSON. The Go type that each node is bound for settles what
// YAML leaves open, so that `release: 1.10` stays "1.10" and `deny: yes` is true.
type converter struct {
	out     bytes.Buffer
	lines   Lines
	anchors map[string]ast.Node
	mends   *mends // nil unless every mistake is wanted
}

func (c *converter) value(node ast.Node, target reflect.Type, path string, depth int) error {
	if depth > exactjson.MaxDepth || c.out.Len() > maxExpanded {
		return atLine(lineOf(node),
			"nested more than %d deep, or too large once its aliases are expanded", exactjson.MaxDepth)
	}
	for target != nil && target.Kind() == reflect.Pointer {
		target = target.Elem()
	}
	switch node := node.(type) {
	case *ast.AnchorNode:
		c.anchors[node.Name.GetToken().Value] = node.Value
		return c.value(node.Value, target, path, depth)
	case *ast.AliasNode:
		anchored, ok := c.anchors[node.Value.GetToken().Value]
		if !ok {
			return atLine(lineOf(node),
				"%s refers to an anchor that is not defined above; quote a value that starts with *", path)
		}
		return c.value(anchored, target, path, depth+1)
	case *ast.TagNode:
		return atLine(lineOf(node), "%s starts with !, which YAML reads as a tag; put the value in quotes", path)
	case *ast.MappingNode:
		return c.mapping(node.Values, target, path, depth)
	case *ast.MappingValueNode:
		return c.mapping([]*ast.MappingValueNode{node}, target, path, depth)
	case *ast.SequenceNode:
		return c.sequence(node.Values, target, path, depth)
	case *ast.LiteralNode:
		c.quote(node.Value.Value)
	default:
		c.scalar(node, target)
	}
	return nil
}

func (c *converter) mapping(entries []*ast.MappingValueNode, target reflect.Type, path string, depth int) error {
	fields := exactjson.Fields(target)
	separator := ""
	c.out.WriteByte('{')
	for _, entry := range entries {
		if entry.Key.IsMergeKey() {
			return atLine(lineOf(entry.Key), "merge keys (<<) are not supported; write the fields out")
		}
		key, keep := c.mends.key(entry, entries, target, path)
		if !keep {
			continue
		}
		fieldType, known := fields[key]
		if known && entry.Value.Type() == ast.NullType {
			c.lines[pathOf(path, key)+emptyMark] = lineOf(entry.Key)
			continue // a heading with nothing under it keeps its defaults
		}
		if target != nil && target.Kind() == reflect.Map {
			fieldType = target.Elem()
		}
		fieldPath := pathOf(path, key)
		c.lines[fieldPath] = lineOf(entry.Key)
		c.out.WriteString(separator)
		c.quote(key)
		c.out.WriteByte(':')
		if err := c.value(entry.Value, fieldType, fieldPath, depth+1); err != nil {
			return err
		}
		separator = ","
	}
	c.out.WriteByte('}')
	return nil
}

func pathOf(parent, key string) string { return strings.TrimPrefix(parent+"."+key, ".") }

func (c *converter) sequence(items []ast.Node, target reflect.Type, path string, depth int) error {
	var itemType reflect.Type
	if target != nil && target.Kind() == reflect.Slice && target != reflect.TypeFor[json.RawMessage]() {
		itemType = target.Elem()
	}
	c.out.WriteByte('[')
	for i, item := range items {
		if i > 0 {
			c.out.WriteByte(',')
		}
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		c.lines[itemPath] = lineOf(item)
		if c.mends.leavesOut(itemPath) {
			c.out.WriteString("null") // so that the later items keep their places
			continue
		}
		if err := c.value(item, itemType, itemPath, depth+1); err != nil {
			return err
		}
	}
	c.out.WriteByte(']')
	return nil
}

func (c *converter) scalar(node ast.Node, target reflect.Type) {
	text := node.GetToken().Value
	truth, isBoolean := booleans[strings.ToLower(text)]
	isNumber := text != "" && strings.ContainsRune("-0123456789", rune(text[0])) && json.Valid([]byte(text))
	wants := func(kinds ...reflect.Kind) bool { return target != nil && slices.Contains(kinds, target.Kind()) }
	switch {
	case node.Type() == ast.NullType:
		c.out.WriteString("null")
	case wants(reflect.String) || (target != nil && exactjson.IsText(target)):
		c.quote(text)
	case isBoolean && (wants(reflect.Bool) || node.Type() == ast.BoolType):
		c.out.WriteString(strconv.FormatBool(truth))
	case isNumber && (wants(reflect.Int, reflect.Int64, reflect.Float64) || node.Type() != ast.StringType):
		c.out.WriteString(text)
	default:
		c.quote(text)
	}
}

func (c *converter) quote(text string) {
	quoted, _ := exactjson.Marshal(text) // a string always encodes
	c.out.Write(quoted)
}
