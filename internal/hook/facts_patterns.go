package hook

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxChoices bounds what the braces of one pattern may stand for. A call with more is Hidden.
const maxChoices = 100

var innermostBraces = regexp.MustCompile(`\{[^{}]*\}`)

// commonSecrets has names that a search must not pick. It may find them at any depth, where the hook does not look.
var commonSecrets = []string{".env", ".env.local", ".npmrc", "id_rsa", "server.key", "server.pem"}

// choices returns what a file tool's pattern stands for once its braces are expanded.
func (s *survey) choices(pattern string) (choices []string) {
	pending := []string{pattern}
	for steps := 0; len(pending) > 0; steps++ {
		if steps+len(pending) > maxChoices {
			s.Hidden = true
			return nil
		}
		text := pending[0]
		pending = pending[1:]
		at := innermostBraces.FindStringIndex(text)
		if at == nil {
			choices = append(choices, text)
			continue
		}
		for _, choice := range strings.SplitN(text[at[0]+1:at[1]-1], ",", maxChoices+1) {
			pending = append(pending, text[:at[0]]+choice+text[at[1]:])
		}
	}
	return choices
}

// pathOrPattern notes a name that some tools expand, and some first strip of spaces, @ or file://.
func (s *survey) pathOrPattern(name string) {
	s.names(name)
	bare := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(name), "@"), "file://")
	for _, choice := range s.choices(bare) {
		if choice != name {
			s.names(choice)
		}
		s.namesRiskyMatches(s.matching(choice))
	}
}

// filePattern notes a pattern that picks files below the bases. opens is false if the tool only lists their names.
func (s *survey) filePattern(bases []string, pattern string, opens bool) {
	secret := s.Secret
	// Some tools take several patterns in one string.
	separates := func(r rune) bool { return r == ',' || r == ' ' }
	choices := strings.FieldsFunc(strings.Join(s.choices(pattern), " "), separates)
	if len(bases)*len(choices) > maxPaths {
		s.Hidden = true
		return
	}
	for _, base := range bases {
		for _, choice := range choices {
			s.filePatternBelow(base, choice, opens)
		}
	}
	if !opens {
		s.Secret = secret
	}
}

func (s *survey) filePatternBelow(base, pattern string, opens bool) {
	path := base + "/" + pattern
	if filepath.IsAbs(pattern) || strings.HasPrefix(pattern, "~") {
		path = pattern
	}
	s.names(path)
	if strings.Contains(pattern, "..") {
		s.Inside = false // Where ** stands for no folder, "**/.." leaves.
	}
	if opens {
		s.namesRiskyMatches(s.matching(strings.ReplaceAll(path, "**/", "")))
		s.ReadOnly = s.ReadOnly && !mayPickSecret(filepath.Base(pattern))
	}
}

// mayPickSecret is also true of a pattern in a syntax that only some tools have, such as @(a|b) and [!a].
func mayPickSecret(pattern string) bool {
	picks := func(name string) bool {
		matches, err := filepath.Match(pattern, name)
		return matches || err != nil
	}
	return strings.Contains(pattern, "(") || strings.Contains(pattern, "[!") || slices.ContainsFunc(commonSecrets, picks)
}
