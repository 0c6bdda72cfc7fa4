package incident

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// Alertmanager and Grafana name a group by its route and then its labels: {}/{team="x"}:{alertname="Down", job="db"}.
const quotedText = `"(?:[^"\\]|\\.)*"`

var (
	groupRoute  = regexp.MustCompile(`^\{(?:` + quotedText + `|[^"])*?\}:\{`)
	quotedValue = regexp.MustCompile(quotedText)
)

// readableGroup gives the labels of such a name, as in "alertname=Down, job=db". Any other name stays as it is.
func readableGroup(group string) string {
	route := groupRoute.FindString(group)
	if route == "" {
		return group
	}
	labels := strings.TrimSuffix(group[len(route):], "}")
	labels = quotedValue.ReplaceAllStringFunc(labels, func(quoted string) string {
		value, err := strconv.Unquote(quoted)
		if err != nil {
			return quoted
		}
		return strings.Join(strings.Fields(value), " ")
	})
	return cmp.Or(labels, "with no labels")
}
