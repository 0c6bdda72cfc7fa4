package views

import (
	"html"
	"strings"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"

	"github.com/sluice-console/sluice/internal/check"
)

// maxMarkdown bounds the parser's work. Longer text is shown as it is.
const maxMarkdown = 64 << 10

// agentMarkdown has no parsers for HTML, so tags stay visible as text.
var agentMarkdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 200), util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400), util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600), util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800), util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewEmphasisParser(), 500),
		),
	)),
	goldmark.WithExtensions(
		extension.Strikethrough,
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignNone)),
	),
	goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(tamedNodes{}, 1))),
)

// tamedNodes turns images into links, links to anything but the web into text, and headings
// into bold lines, so that an agent's text loads nothing and cannot pose as part of the page.
type tamedNodes struct{}

func (tamedNodes) RegisterFuncs(register renderer.NodeRendererFuncRegisterer) {
	register.Register(ast.KindHeading, around(func(ast.Node) (string, string) { return "<p><b>", "</b></p>" }))
	register.Register(ast.KindLink, around(func(node ast.Node) (string, string) {
		return linkTags(node.(*ast.Link).Destination, "")
	}))
	register.Register(ast.KindImage, around(func(node ast.Node) (string, string) {
		return linkTags(node.(*ast.Image).Destination, "Image: ")
	}))
}

func around(tags func(ast.Node) (opening, closing string)) renderer.NodeRendererFunc {
	return func(out util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		opening, closing := tags(node)
		_, err := out.WriteString(pick(entering, opening, closing))
		return ast.WalkContinue, err
	}
}

func linkTags(destination []byte, prefix string) (opening, closing string) {
	if check.WebURL("", string(destination)) != nil {
		return prefix, ""
	}
	address := html.EscapeString(string(destination))
	return `<a href="` + address + `" title="` + address + `" target="_blank" rel="noopener noreferrer">` + prefix, "</a>"
}

// markdown renders an agent's Markdown. Hidden characters are spelt out afterwards, since entities can make them.
func markdown(source string) templ.Component {
	var out strings.Builder
	if len(source) > maxMarkdown || agentMarkdown.Convert([]byte(unixLines(source)), &out) != nil {
		return preformatted(source)
	}
	return templ.Raw(`<div class="markdown">` + Visible(out.String()) + `</div>`)
}
