package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"mvdan.cc/sh/v3/syntax"
)

// TestManualCommands checks every sluice command that the manual shows, whether or not a test can run it.
func TestManualCommands(t *testing.T) {
	t.Parallel()
	root := kong.Must(&commands{}, kong.Name("sluice")).Model.Node
	for _, page := range manualPages(t) {
		for _, words := range commandsShown(t, page) {
			if err := checkCommand(root, words); err != nil {
				t.Errorf("%s: sluice %s: %v", page.path, strings.Join(words, " "), err)
			}
		}
	}
	for _, wrong := range []string{"bakup FILE", "token make", "serve --port 80", "verify --data=x --fast"} {
		if checkCommand(root, strings.Fields(wrong)) == nil {
			t.Errorf("the check accepts sluice %s", wrong)
		}
	}
}

// commandsShown returns the words after "sluice" of each command in a page's sh blocks and inline code.
func commandsShown(t *testing.T, page manualPage) (shown [][]string) {
	add := func(words []string) {
		if len(words) > 2 && words[0] == "go" && words[1] == "run" {
			words = words[2:]
		}
		if len(words) > 0 && filepath.Base(words[0]) == "sluice" {
			shown = append(shown, words[1:])
		}
	}
	for _, code := range page.inlineCode {
		if code == "sluice checkpoint v1" { // This is the first line of what a checkpoint signs.
			continue
		}
		for part := range strings.SplitSeq(code, "|") {
			add(strings.Fields(part))
		}
	}
	for _, block := range page.blocks {
		if block.language != "sh" {
			continue
		}
		script := must(syntax.NewParser().Parse(strings.NewReader(block.text), page.path))(t)
		syntax.Walk(script, func(node syntax.Node) bool {
			if call, ok := node.(*syntax.CallExpr); ok {
				var words []string
				for _, word := range call.Args {
					words = append(words, block.text[word.Pos().Offset():word.End().Offset()])
				}
				add(words)
			}
			return true
		})
	}
	return shown
}

// checkCommand checks that the subcommands and flags exist. Arguments may be missing, or be placeholders.
func checkCommand(node *kong.Node, words []string) error {
	isValue := false
	for _, word := range words {
		name, _, _ := strings.Cut(word, "=")
		isNamed := func(flag *kong.Flag) bool { return name == "--"+flag.Name }
		switch {
		case isValue:
			isValue = false
		case word == "--" || word == "…":
			return nil
		case strings.HasPrefix(word, "--"):
			if name != "--version" && !slices.ContainsFunc(visibleFlags(node), isNamed) {
				return fmt.Errorf("there is no flag %s", name)
			}
			isValue = flagWithValue(node, word) != nil
		case childNamed(node, word) != node:
			node = childNamed(node, word)
		case len(node.Children) > 0 && node.DefaultCmd == nil:
			return fmt.Errorf("there is no subcommand %s", word)
		}
	}
	return nil
}

func TestManualLinks(t *testing.T) {
	t.Parallel()
	pages := manualPages(t)
	anchors := map[string][]string{}
	for _, page := range pages {
		for _, heading := range page.headings {
			anchors[page.path] = append(anchors[page.path], anchorOf(heading))
		}
	}
	for _, page := range pages {
		for _, link := range page.links {
			address := must(url.Parse(link))(t)
			if address.IsAbs() {
				continue
			}
			target := page.path
			if address.Path != "" {
				target = filepath.Join(filepath.Dir(page.path), address.Path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page.path, link)
			} else if address.Fragment != "" && !slices.Contains(anchors[target], address.Fragment) {
				t.Errorf("%s links to %s, but there is no such heading", page.path, link)
			}
		}
	}
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// anchorOf names a heading as GitHub does.
func anchorOf(heading string) string {
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}
