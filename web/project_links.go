package web

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/sluice-console/sluice/internal/address"
)

// nameProject ties a rendered page to its project, so that no template has to, and two tabs on two projects never
// cross. Every link and every picture, video and sound of the console's own gets the project in its address, unless it
// names one already. Every form gets it as a hidden field.
//
// If aloud is true, every button of the class "danger" also ends with the project's name.
func nameProject(page []byte, project string, aloud bool) []byte {
	named := bytes.NewBuffer(make([]byte, 0, len(page)+len(page)/8))
	tokens := html.NewTokenizer(bytes.NewReader(page))
	inDangerButton := false
	for offset := 0; tokens.Next() != html.ErrorToken; {
		// The source is cut from the page, because reading a token overwrites the tokenizer's own copy.
		source := page[offset : offset+len(tokens.Raw())]
		offset += len(source)
		switch {
		case opens(source, "a", "img", "video", "audio", "source"):
			named.WriteString(withProject(tokens.Token(), project).String())
		case opens(source, "form"):
			named.Write(source)
			named.WriteString(`<input type="hidden" name="project" value="` + html.EscapeString(project) + `">`)
		case aloud && opens(source, "button"):
			inDangerButton = hasClass(tokens.Token(), "danger")
			named.Write(source)
		case inDangerButton && string(source) == "</button>":
			named.WriteString(html.EscapeString(projectNote(project)))
			named.Write(source)
		default:
			named.Write(source)
		}
	}
	return named.Bytes()
}

// projectNote ends a confirmation, for a person who is in several projects.
func projectNote(project string) string { return " (project " + project + ")" }

// opens reports whether source is the start tag, with attributes, of one of the elements.
func opens(source []byte, elements ...string) bool {
	tag, isTag := bytes.CutPrefix(source, []byte("<"))
	name, _, hasAttributes := bytes.Cut(tag, []byte(" "))
	return isTag && hasAttributes && slices.Contains(elements, string(name))
}

func withProject(tag html.Token, project string) html.Token {
	for i, attribute := range tag.Attr {
		if (attribute.Key == "href" || attribute.Key == "src") && belongsToProject(attribute.Val) {
			tag.Attr[i].Val = address.InProject(attribute.Val, project)
		}
	}
	return tag
}

// belongsToProject is false for other sites, and for what this server gives to all projects alike.
func belongsToProject(link string) bool {
	isUnder := func(prefix string) bool { return strings.HasPrefix(link, prefix) }
	return isUnder("/") && !isUnder("//") && !isUnder("/static/") && !slices.ContainsFunc(forPrograms, isUnder)
}

func hasClass(tag html.Token, class string) bool {
	return slices.ContainsFunc(tag.Attr, func(attribute html.Attribute) bool {
		return attribute.Key == "class" && slices.Contains(strings.Fields(attribute.Val), class)
	})
}
