package hook

import (
	"path/filepath"
	"slices"
	"strings"
)

// kind is what sort of thing a tool does.
type kind string

const (
	readKind  kind = "read"
	editKind  kind = "edit"
	shellKind kind = "shell"
	webKind   kind = "web"
	otherKind kind = "other"
)

// These bound the work on one call, since an agent runs its tool if the hook is late.
const (
	maxPaths   = 500    // A call that names more is Hidden.
	maxMatches = 20_000 // So is one whose patterns match more.
	maxWalked  = 5000   // Folders with more entries count as holding a secret.
)

// facts tells the policy what a call is, in the same way for every agent. The manual describes each field.
// None is ever left out but Plain, so that a rule can read them without testing for them first.
type facts struct {
	Kind          kind       `json:"kind"`
	Paths         []string   `json:"paths"`
	Inside        bool       `json:"inside"`
	Writes        []string   `json:"writes"`
	WritesOutside bool       `json:"writes_outside"`
	Secret        bool       `json:"secret"`
	Settings      bool       `json:"settings"`
	ReadOnly      bool       `json:"read_only"`
	Hidden        bool       `json:"hidden"`
	Commands      [][]string `json:"commands"`
	Plain         *bool      `json:"plain,omitempty"` // Only a shell line has it.
}

// isHarmlessRead is true of the calls that go on while the server is away.
func (f facts) isHarmlessRead() bool {
	return f.Kind == readKind && f.ReadOnly && f.Inside && !f.Secret && !f.Hidden
}

// makeStorable replaces the bytes that the server would refuse, which an escape or a link can put into a word.
func (f facts) makeStorable() {
	for _, texts := range append([][]string{f.Paths, f.Writes}, f.Commands...) {
		for i, text := range texts {
			texts[i] = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
		}
	}
}

// survey collects the facts of one call.
type survey struct {
	facts
	place
	// namesSettings is true if the call names one of the hook's settings, whether or not it is seen to write it.
	namesSettings bool
	// programs has the commands of a shell line that are not run by another.
	programs [][]string
	// passesNames is true if what one command of a shell line prints may become the arguments of another.
	passesNames bool
	// matched and walked count towards maxMatches and maxWalked.
	matched, walked int
}

func newSurvey(k kind, where place) *survey {
	empty := facts{Kind: k, Inside: where.workspace != "", Paths: []string{}, Writes: []string{}, Commands: [][]string{}}
	return &survey{facts: empty, place: where}
}

// names notes a file or folder that the call names, and returns what the name may stand for.
func (s *survey) names(name string) []string {
	if len(s.Paths) >= maxPaths {
		s.Hidden = true
		s.Inside = false
		return nil
	}
	paths := s.meanings(name)
	for _, path := range paths {
		s.Paths = appendNew(s.Paths, path)
		s.Inside = s.Inside && s.isInside(path)
	}
	// A link counts under its own name as well as under that of its target.
	spellings := append([]string{filepath.Clean(name)}, paths...)
	s.Secret = s.Secret || slices.ContainsFunc(spellings, isLikelySecret)
	s.namesSettings = s.namesSettings || slices.ContainsFunc(spellings, isHookSetting)
	return paths
}

// writes notes a file or folder that the call would create, change or remove.
func (s *survey) writes(name string) {
	if slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, name) {
		return
	}
	for _, path := range s.names(name) {
		s.Writes = appendNew(s.Writes, path)
		s.WritesOutside = s.WritesOutside || !s.isInside(path)
	}
}

// matching returns the files that a pattern matches now. It looks at no more than two levels of folders.
func (s *survey) matching(pattern string) (matches []string) {
	levels := 0
	for part := range strings.SplitSeq(pattern, "/") {
		if strings.ContainsAny(part, "*?[") {
			levels++
		}
	}
	if levels == 0 || levels > 2 {
		return nil
	}
	for _, path := range s.absolute(pattern) {
		const costOfLooking = 20 // A pattern takes time even if it matches nothing.
		if s.matched > maxMatches {
			s.Hidden = true
			return nil
		}
		found, _ := filepath.Glob(path) // A bad pattern matches nothing.
		s.matched += costOfLooking + len(found)
		matches = append(matches, found...)
	}
	return matches
}

// namesRiskyMatches notes those matches of a pattern that change a fact. The rest could be thousands.
func (s *survey) namesRiskyMatches(matches []string) {
	for _, match := range matches {
		path := resolveLinks(match)
		leaves := s.Inside && !s.isInside(path)
		if leaves || isLikelySecret(match) || isLikelySecret(path) || isHookSetting(path) {
			s.names(match)
		}
	}
}
