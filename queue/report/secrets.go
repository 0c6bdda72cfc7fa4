package report

import "strings"

// shortestSecret leaves out values, such as a count of 1, that are in too many names by chance.
const shortestSecret = 4

// secrets are the values in another tool's file that must not reach a report, kept so
// that searching a name for them costs the same however many there are.
type secrets struct {
	exist    bool                    // even if all are too short to search for
	byLength map[int]map[string]bool // as they would stand in a name
}

func secretsOf(sources ...node) secrets {
	s := secrets{byLength: map[int]map[string]bool{}}
	for _, source := range sources {
		source.eachLeaf(s.add)
	}
	return s
}

func (s *secrets) add(secret string) {
	s.exist = true
	if len(secret) < shortestSecret {
		return
	}
	secret = strings.ToLower(strings.ReplaceAll(secret, " ", "-"))
	if s.byLength[len(secret)] == nil {
		s.byLength[len(secret)] = map[string]bool{}
	}
	s.byLength[len(secret)][secret] = true
}

// appearIn reports whether a short name holds one of them, in any letter case.
func (s *secrets) appearIn(name string) bool {
	name = strings.ToLower(name)
	for length := 1; length <= len(name); length++ {
		known := s.byLength[length]
		for end := length; known != nil && end <= len(name); end++ {
			if known[name[end-length:end]] {
				return true
			}
		}
	}
	return false
}
