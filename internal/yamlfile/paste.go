package yamlfile

import (
	"regexp"
	"slices"
	"strings"
)

const noBreakSpace = "\u00a0"

var (
	indentation = regexp.MustCompile(`^[ \x{a0}-]+`)
	leadingKey  = regexp.MustCompile(`^[ -]*("[^"]*"|[\w./-]+):[ \x{a0}]+`)
	opensBlock  = regexp.MustCompile(`[:-] +[|>][-+0-9]*( +#.*)? *$`)
	fence       = regexp.MustCompile("^(```|~~~)[`~]* *\\w* *$")
)

// undoPasting mends what a web page or a chat does to YAML: a Markdown fence around it,
// and no-break spaces in the indentation and after keys. Every line keeps its number.
func undoPasting(text string) (string, error) {
	lines := strings.Split(text, "\n")
	if err := blankFence(lines); err != nil {
		return "", err
	}
	block := -1 // the column of the key whose block of text the lines are in
	for i, line := range lines {
		line = indentation.ReplaceAllStringFunc(line, plainSpaces)
		if inBlock := block >= 0 && (isBlank(line) || leading(line, " ") > block); !inBlock {
			line, block = leadingKey.ReplaceAllStringFunc(line, plainSpaces), -1
			if opensBlock.MatchString(line) {
				block = blockColumn(line)
			}
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n"), nil
}

func blockColumn(line string) int {
	if leadingKey.MatchString(line) {
		return leading(line, " -")
	}
	return leading(line, " ")
}

// blankFence takes away a fence around the whole file. Where there is more, it cannot know which part was meant.
func blankFence(lines []string) error {
	opening := slices.IndexFunc(lines, fence.MatchString)
	if opening < 0 {
		return nil
	}
	closing := opening + 1 + slices.IndexFunc(lines[opening+1:], fence.MatchString)
	if closing == opening || !isBlank(strings.Join(lines[:opening], "")) || !isBlank(strings.Join(lines[closing+1:], "")) {
		return atLine(opening+1, "this is a Markdown fence; keep only the YAML, without the %.3s lines or the text around them", lines[opening])
	}
	lines[opening], lines[closing] = "", ""
	return nil
}

func plainSpaces(text string) string { return strings.ReplaceAll(text, noBreakSpace, " ") }

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func leading(line, characters string) int { return len(line) - len(strings.TrimLeft(line, characters)) }
