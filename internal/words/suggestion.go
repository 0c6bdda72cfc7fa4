package words

import (
	"slices"
	"strings"
)

const (
	mostSuggested = 3
	longestShown  = 60
)

// Suggestion ends a sentence which says that a name matches nothing. It offers the known name that differs only in
// case, or else the first few. It is empty if no name is known.
func Suggestion(typed string, known []string) string {
	if i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, typed) }); i >= 0 {
		return "; check whether you meant “" + Clip(known[i], longestShown) + "”"
	}
	if len(known) == 0 {
		return ""
	}
	var quoted []string
	for _, name := range known[:min(len(known), mostSuggested)] {
		quoted = append(quoted, "“"+Clip(name, longestShown)+"”")
	}
	return "; known names include " + strings.Join(quoted, ", ")
}
