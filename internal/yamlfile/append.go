package yamlfile

import (
	"regexp"
	"slices"
	"strings"
)

// Item is one element of a list, written in both of YAML's styles.
type Item struct {
	Block []string // These are its lines, with no indentation and no dash.
	Flow  string
}

// WithItem adds an item to the list under a top-level key, and leaves every other character of the text as it was.
// Printing a parsed file again would lose its layout.
//
// It goes by the look of the text, which a quoted string can mimic. So it returns each result that may be right,
// and the caller must read them and take one that says what it should.
func WithItem(text, key string, item Item) []string {
	name := `["']?` + regexp.QuoteMeta(key) + `["']?[ \t]*:`
	results := []string{withBlockItem(text, key, regexp.MustCompile(`^`+name), item)}

	const mostPlaces = 8
	flowList := regexp.MustCompile(name + `\s*\[`)
	for _, at := range flowList.FindAllStringIndex(text, mostPlaces) {
		results = append(results, withFlowEntry(text, at[1], item.Flow))
	}
	if at := flowRoot.FindStringIndex(text); at != nil {
		results = append(results, withFlowEntry(text, at[1], `"`+key+`": [`+item.Flow+`]`))
	}
	return results
}

var (
	flowRoot  = regexp.MustCompile(`(?m)^[ \t]*\{`)
	emptyList = regexp.MustCompile(`:[ \t]*\[[ \t]*\]`)
	listItem  = regexp.MustCompile(`^( *)-(\s|$)`)
)

// withFlowEntry puts an entry first in the list or the mapping that opens just before an offset.
func withFlowEntry(text string, offset int, entry string) string {
	if rest := strings.TrimSpace(text[offset:]); !strings.HasPrefix(rest, "]") && !strings.HasPrefix(rest, "}") {
		entry += ", "
	}
	return text[:offset] + entry + text[offset:]
}

// withBlockItem puts the item last in the key's list, at the indentation of the other items.
func withBlockItem(text, key string, keyLine *regexp.Regexp, item Item) string {
	var lines []string
	if text != "" {
		lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	start := slices.IndexFunc(lines, keyLine.MatchString)
	if start < 0 {
		start = len(lines)
		lines = append(lines, key+":")
	}
	lines[start] = emptyList.ReplaceAllString(lines[start], ":")
	end := endOfBlock(lines, start)

	indent := "  "
	if i := slices.IndexFunc(lines[start:end], listItem.MatchString); i >= 0 {
		indent = listItem.FindStringSubmatch(lines[start+i])[1]
	}
	added := []string{indent + "- " + item.Block[0]}
	for _, line := range item.Block[1:] {
		added = append(added, indent+"  "+line)
	}
	return strings.Join(slices.Insert(lines, end, added...), "\n") + "\n"
}

// endOfBlock finds the line after the last one that belongs to a top-level key. Blank lines and unindented comments
// at the end belong to what follows.
func endOfBlock(lines []string, start int) int {
	end := start + 1
	for i := start + 1; i < len(lines); i++ {
		switch line := lines[i]; {
		case strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#"):
		case strings.HasPrefix(line, " ") || listItem.MatchString(line):
			end = i + 1
		default:
			return end
		}
	}
	return end
}
