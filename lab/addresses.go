package lab

import (
	"regexp"
	"strings"
)

const scheme = `[a-z][a-z0-9+.-]*://`

var (
	// As in a URL, the user's part runs to the last @ before any path, query or fragment.
	addressPattern = regexp.MustCompile(`(?i)\b` + scheme + `(?:[^\s/?#"']*@)?` +
		`((?:[\w.,:\[\]-]|[^[:ascii:]]|%[89a-f][0-9a-f])+)`)
	nextInList = regexp.MustCompile(`(?i),(` + scheme + `)`)
)

// hostsIn finds the hosts of each address in a text. A database's address may have several, with commas between.
func hostsIn(text string) (hosts []string) {
	for _, match := range addressPattern.FindAllStringSubmatch(nextInList.ReplaceAllString(text, " $1"), -1) {
		for server := range strings.SplitSeq(match[1], ",") {
			end := ":"
			if strings.HasPrefix(server, "[") {
				end = "]"
			}
			if host, _, _ := strings.Cut(server, end); strings.Trim(host, "[]") != "" {
				hosts = append(hosts, strings.Trim(host, "[]"))
			}
		}
	}
	return hosts
}
