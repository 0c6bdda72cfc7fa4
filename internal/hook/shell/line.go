// Package shell says what a shell line would run, without running it and without looking at any file.
//
// It errs towards seeing too much: a word that might be a command is reported as one. Where it cannot tell what
// would run, it says so in [Line.Hidden]. It does not read scripts, so "make" is only ever "make".
package shell

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// These bound the work on one line. A line that passes one of them is Hidden.
const (
	maxBytes  = 256 << 10
	maxDepth  = 8
	maxWords  = 2000
	maxBraces = 16 // This is for one word. Expanding thousands would take minutes.
)

// Line is what a shell line would do.
type Line struct {
	// Commands has every command, wherever it stands: in a chain, a substitution, a wrapper or sh -c.
	Commands []Command
	// Reads and Writes have the files that redirections name.
	Reads, Writes []string
	// Plain is true if the line is only literal words joined by &&, ||, ; or |. Then Commands is exactly what runs.
	Plain bool
	// Hidden is true if the line may run something that is not in Commands, as "curl … | sh" and "$TOOL" do.
	Hidden bool
	// OpensWithCd is true if the first of Commands is cd and a literal word, which this very shell runs before all else.
	OpensWithCd bool
}

// Command is one program and its arguments.
type Command struct {
	// Words is never empty. Quotes and escapes are gone. What is known only when the line runs starts with $.
	Words []string
	// Inner is true if another command runs this one, or if it is a shorter spelling of the one before it.
	Inner bool
}

// Parse reads a line as bash would. home is what ~ and $HOME stand for.
func Parse(source, home string) Line {
	r := reader{line: Line{Plain: true}, home: home}
	r.script(source)
	r.line.Plain = r.line.Plain && !r.line.Hidden
	return r.line
}

// reader collects a Line.
type reader struct {
	line  Line
	home  string
	depth int // This counts the wrappers and inner scripts around what is being read.
	words int
	bytes int // This counts the source that has been parsed.
	size  int // This counts the bytes of the words in the line's commands.
}

// script adds everything in a piece of shell source.
func (r *reader) script(source string) {
	r.bytes += len(source)
	// The parser takes a carriage return for a space and skips NUL, and shells do neither.
	if r.bytes > maxBytes || strings.ContainsFunc(source, isOddControl) {
		r.line.Hidden = true
		return
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
	if err != nil {
		r.line.Hidden = true
		return
	}
	if r.depth == 0 && len(file.Stmts) > 0 {
		r.line.OpensWithCd = opensWithCd(file.Stmts[0])
	}
	for node := range syntax.Preorder(file) {
		if !isPlain(node) {
			r.line.Plain = false
		}
		if statement, ok := node.(*syntax.Stmt); ok {
			r.statement(statement)
		}
	}
}

func opensWithCd(statement *syntax.Stmt) bool {
	if statement.Background || len(statement.Redirs) > 0 {
		return false
	}
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		return (command.Op == syntax.AndStmt || command.Op == syntax.OrStmt) && opensWithCd(command.X)
	case *syntax.CallExpr:
		for node := range syntax.Preorder(command) {
			if !isPlain(node) {
				return false
			}
		}
		return len(command.Args) == 2 && command.Args[0].Lit() == "cd"
	default:
		return false
	}
}

func isOddControl(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

func (r *reader) statement(statement *syntax.Stmt) {
	var input []string
	for _, redirect := range statement.Redirs {
		input = append(input, r.redirect(redirect)...)
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		if words := r.fields(command.Args...); len(words) > 0 {
			r.command(words, input)
		}
	case *syntax.DeclClause:
		r.command(r.declaration(command), nil)
	}
}

// declaration returns the words of export, declare and their like, without the values that they assign.
func (r *reader) declaration(clause *syntax.DeclClause) []string {
	words := []string{clause.Variant.Value}
	for _, assign := range clause.Args {
		if assign.Name != nil {
			words = append(words, assign.Name.Value)
		} else if assign.Value != nil {
			words = append(words, r.fields(assign.Value)...)
		}
	}
	return words
}

// redirect notes the file that a redirection names. For a here-document, it returns the text instead.
func (r *reader) redirect(redirect *syntax.Redirect) (input []string) {
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return []string{document(redirect.Hdoc)}
	case syntax.WordHdoc:
		return r.fields(redirect.Word)
	case syntax.RdrIn, syntax.DplIn:
		r.line.Reads = append(r.line.Reads, r.fields(redirect.Word)...)
	case syntax.DplOut:
		r.line.Writes = append(r.line.Writes, slices.DeleteFunc(r.fields(redirect.Word), isDescriptor)...)
	default:
		r.line.Writes = append(r.line.Writes, r.fields(redirect.Word)...)
	}
	return nil
}

// isDescriptor tells the 1 of 2>&1 from the file of >&file.
func isDescriptor(word string) bool { return strings.Trim(word, "0123456789-") == "" }

// command adds a command, and whatever it would run in turn. input has the here-documents that it is given.
func (r *reader) command(words, input []string) {
	r.words += len(words)
	for _, word := range words {
		r.size += len(word)
	}
	if r.words > maxWords || r.size > maxBytes || r.depth > maxDepth {
		r.line.Hidden = true
		return
	}
	r.line.Commands = append(r.line.Commands, Command{Words: words, Inner: r.depth > 0})
	if isComputed(words[0]) {
		r.line.Hidden = true
	}
	r.depth++
	r.unwrap(words, input)
	r.depth--
}

// isComputed reports whether the shell works out a program's name from a variable, a substitution or a pattern.
func isComputed(program string) bool {
	isTest := program == "["
	return !isTest && strings.ContainsAny(program, "$*?[")
}
