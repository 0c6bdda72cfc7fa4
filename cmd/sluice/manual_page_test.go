package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// manualPage is what the tests need from one Markdown file.
type manualPage struct {
	name       string // "budgets" for docs/budgets.md, or "README"
	path       string
	blocks     []*manualBlock
	inlineCode []string
	links      []string
	headings   []string
}

// manualBlock is one block of code.
type manualBlock struct {
	language, text string
	line           int
	covered        bool // Something has run it or checked it, or blocksNotRunHere lists it.
}

// manualPages reads the README and every page of docs.
func manualPages(t *testing.T) (pages []manualPage) {
	for _, path := range append(must(filepath.Glob("../../docs/*.md"))(t), "../../README.md") {
		pages = append(pages, readManualPage(t, path))
	}
	return pages
}

func readManualPage(t *testing.T, path string) manualPage {
	t.Helper()
	source := must(os.ReadFile(path))(t)
	page := manualPage{name: strings.TrimSuffix(filepath.Base(path), ".md"), path: path}
	addBlock := func(language string, lines *text.Segments) {
		line := strings.Count(string(source[:lines.At(0).Start]), "\n")
		page.blocks = append(page.blocks, &manualBlock{language: language, text: string(lines.Value(source)), line: line})
	}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	noError(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			addBlock(string(node.Language(source)), node.Lines())
		case *ast.CodeBlock:
			addBlock("", node.Lines())
		case *ast.CodeSpan:
			page.inlineCode = append(page.inlineCode, textWithin(node, source))
		case *ast.Heading:
			page.headings = append(page.headings, textWithin(node, source))
		case *ast.Link:
			page.links = append(page.links, string(node.Destination))
		case *ast.Image:
			page.links = append(page.links, string(node.Destination))
		}
		return ast.WalkContinue, nil
	}))
	return page
}

func textWithin(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(textWithin(child, source))
	}
	return all.String()
}
