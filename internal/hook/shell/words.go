package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// unknown stands for the result of a substitution. It is itself valid shell, since it may be parsed again.
const unknown = "$_"

// isPlain reports whether a node may stand in a plain line. It says nothing of the node's children.
func isPlain(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.File, *syntax.Lit:
		return true
	case *syntax.Stmt:
		return !node.Negated && !node.Background && !node.Coprocess
	case *syntax.BinaryCmd:
		return node.Op != syntax.PipeAll
	case *syntax.CallExpr:
		return true // An assignment is a child of its own.
	case *syntax.Word:
		return isLiteral(node)
	case *syntax.SglQuoted:
		return !node.Dollar
	case *syntax.DblQuoted:
		return !node.Dollar
	default:
		return false
	}
}

// isLiteral reports whether the unquoted parts of a word mean only themselves, in bash and in zsh.
func isLiteral(word *syntax.Word) bool {
	for _, part := range word.Parts {
		lit, unquoted := part.(*syntax.Lit)
		if !unquoted {
			continue
		}
		// A tilde within a word, as in HEAD~1, is only a tilde. zsh reads =name as the path of a program.
		expands := strings.HasPrefix(lit.Value, "~") || strings.Contains(lit.Value, "=~") ||
			strings.Contains(lit.Value, ":~") || (part == word.Parts[0] && strings.HasPrefix(lit.Value, "="))
		if expands || strings.ContainsAny(lit.Value, `\*?[]{}$`) {
			return false
		}
	}
	return true
}

// fields returns words as the program would get them, as far as that can be known. Braces and the home folder are
// expanded. Patterns are left as they are.
func (r *reader) fields(words ...*syntax.Word) (fields []string) {
	config := &expand.Config{Env: expand.ListEnviron("HOME=" + r.home)}
	size := 0
	for _, word := range words {
		if countBraces(word) > maxBraces {
			r.line.Hidden = true
			return fields
		}
		for field, err := range expand.FieldsSeq(config, &syntax.Word{Parts: r.knownParts(word.Parts)}) {
			size += len(field)
			if err != nil || len(fields) > maxWords || size > maxBytes {
				r.line.Hidden = true
				return fields
			}
			fields = append(fields, field)
		}
	}
	return fields
}

func countBraces(word *syntax.Word) (count int) {
	for _, part := range word.Parts {
		if lit, unquoted := part.(*syntax.Lit); unquoted {
			count += strings.Count(lit.Value, "{")
		}
	}
	return count
}

// knownParts replaces each part that only a running shell could expand with quoted text.
func (r *reader) knownParts(parts []syntax.WordPart) []syntax.WordPart {
	known := make([]syntax.WordPart, len(parts))
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
			known[i] = part
		case *syntax.DblQuoted:
			known[i] = &syntax.DblQuoted{Parts: r.knownParts(part.Parts)}
		case *syntax.ParamExp:
			known[i] = &syntax.SglQuoted{Value: r.variable(part)}
		default:
			known[i] = &syntax.SglQuoted{Value: unknown}
		}
	}
	return known
}

func (r *reader) variable(part *syntax.ParamExp) string {
	if part.Param == nil {
		return unknown
	}
	isWhole := part.Exp == nil && part.Repl == nil && part.Slice == nil
	switch name := part.Param.Value; {
	case name == "HOME" && isWhole:
		return r.home
	case name == "PWD" && isWhole:
		return "."
	default:
		return "$" + name
	}
}

// document returns the text of a here-document.
func document(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	var text strings.Builder
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			text.WriteString(lit.Value)
		} else {
			text.WriteString(unknown)
		}
	}
	return text.String()
}
