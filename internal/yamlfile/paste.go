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
	// Inside a block of text (| or >), only the indentation is mended. block is the column of the key
	// that opened the current block, or -1 outside one.
	block := -1
	for i, line := range lines {
		line = indentation.ReplaceAllStringFunc(line, plainSpaces)
		if inBlock := block >= 0 && (isBlank(line) || leading(line, " ") > block); !inBlock {
			line = leadingKey.ReplaceAllStringFunc(line, plainSpaces)
			block = -1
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

// blankFence empties the two lines of a Markdown fence around the whole file.
// It refuses a file with text outside the fence, since it cannot know which part was meant.
func blankFence(lines []string) error {
	opening := slices.IndexFunc(lines, fence.MatchString)
	if opening < 0 {
		return nil
	}
	closing := opening + 1 + slices.IndexFunc(lines[opening+1:], fence.MatchString)
	outside := strings.Join(lines[:opening], "") + strings.Join(lines[closing+1:], "")
	if unclosed := closing == opening; unclosed || !isBlank(outside) {
		return atLine(opening+1,
			"this is a Markdown fence; keep only the YAML, without the %.3s lines or the text around them", lines[opening])
	}
	lines[opening], lines[closing] = "", ""
	return nil
}

func plainSpaces(text string) string { return strings.ReplaceAll(text, noBreakSpace, " ") }

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func leading(line, characters string) int { return len(line) - len(strings.TrimLeft(line, characters)) }
