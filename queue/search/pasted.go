package search

import (
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/sluice-console/sluice/internal/check"
)

// collections are the parts of a path that an ID or a name follows, in the console and in the API.
var collections = []string{"reviews", "actions", "runs", "incidents", "budgets", "reports"}

// idIn gives the ID or name that a text stands for. The text may be the address of a page, or an ID in capitals.
func idIn(text string) string {
	id := text
	if named, found := namedByAddress(text); found {
		id = named
	}
	if parsed, err := uuid.Parse(id); err == nil && strings.EqualFold(parsed.String(), id) {
		return parsed.String()
	}
	return id
}

// namedByAddress ignores the host, since one server may be reached by several names.
func namedByAddress(text string) (id string, found bool) {
	address, err := url.Parse(text)
	if err != nil || (address.Host == "" && !strings.HasPrefix(text, "/")) {
		return "", false
	}
	parts := strings.Split(address.EscapedPath(), "/")
	i := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(collections, part) })
	if i < 0 || i+1 == len(parts) {
		return "", false
	}
	id, err = url.PathUnescape(parts[i+1])
	return id, err == nil && check.Key("q", id) == nil
}

// punctuation is what people and phone keyboards put around a word, as in #4402 or “Acme”.
const punctuation = `#"“”„'‘’,;`

// wordsIn splits a text into words, without the punctuation around them.
func wordsIn(text string) []string {
	all := strings.Fields(text)
	for i, word := range all {
		if bare := strings.Trim(word, punctuation); bare != "" {
			all[i] = bare
		}
	}
	return all
}
