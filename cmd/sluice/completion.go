package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// The scripts only relay the words typed so far to "sluice complete", so they never go out of date.
// Where that offers nothing, the shell completes file names.
var completionScripts = map[string]string{
	"bash": `_sluice() {
  COMPREPLY=($(sluice complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _sluice sluice
`,
	"zsh": `#compdef sluice
_sluice() {
  local -a offered=(${(f)"$(sluice complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#offered )); then compadd -a offered; else _files; fi
}
if [[ $funcstack[1] == _sluice ]]; then _sluice "$@"; else compdef _sluice sluice; fi
`,
	"fish": `function __sluice_offers
  set -l typed (commandline -opc)
  set -l current (commandline -ct)
  sluice complete $typed[2..-1] "$current" 2>/dev/null
end
complete -c sluice -f -n '__sluice_offers | string length -q' -a '(__sluice_offers)'
`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c completionCommand) Run() error {
	_, err := fmt.Print(completionScripts[c.Shell])
	return err
}

type completeCommand struct {
	Words []string `arg:"" optional:""`
}

// Run prints what the last word could become.
func (c completeCommand) Run(parsed *kong.Context) error {
	if len(c.Words) == 0 {
		return nil
	}
	typed, current := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	var offered strings.Builder
	for _, word := range nextWords(parsed.Model.Node, typed, strings.HasPrefix(current, "-")) {
		if word != "" && strings.HasPrefix(word, current) {
			fmt.Fprintln(&offered, word)
		}
	}
	_, err := fmt.Print(offered.String())
	return err
}

func nextWords(node *kong.Node, typed []string, wantFlag bool) (words []string) {
	var awaitsValue *kong.Flag
	for _, word := range typed {
		switch {
		case word == "--":
			return nil
		case word == "=": // bash splits --flag=value into three words
		case awaitsValue != nil:
			awaitsValue = nil
		case strings.HasPrefix(word, "-"):
			awaitsValue = flagWithValue(node, word)
		default:
			node = childNamed(node, word)
		}
	}
	switch {
	case awaitsValue != nil:
		return awaitsValue.EnumSlice()
	case wantFlag:
		for _, flag := range visibleFlags(node) {
			words = append(words, "--"+flag.Name)
		}
	case len(node.Positional) > 0:
		return node.Positional[0].EnumSlice()
	default:
		for _, child := range node.Children {
			if !child.Hidden {
				words = append(words, child.Name)
			}
		}
	}
	return words
}

// childNamed returns the subcommand, or node itself if word is an argument.
func childNamed(node *kong.Node, word string) *kong.Node {
	for _, child := range node.Children {
		if child.Name == word || slices.Contains(child.Aliases, word) {
			return child
		}
	}
	return node
}

func flagWithValue(node *kong.Node, word string) *kong.Flag {
	for _, flag := range visibleFlags(node) {
		if word == "--"+flag.Name && !flag.IsBool() {
			return flag
		}
	}
	return nil
}

func visibleFlags(node *kong.Node) []*kong.Flag {
	if node.DefaultCmd != nil {
		node = node.DefaultCmd
	}
	return slices.Concat(node.AllFlags(true)...)
}
