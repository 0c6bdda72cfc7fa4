package gate

import (
	"slices"
)

// RemoveCheck takes one precondition out, to show that the model test notices. Only tests can call it.
func (s *Service) RemoveCheck(name string) {
	i := slices.IndexFunc(s.preconditions, func(p precondition) bool { return p.name == name })
	s.preconditions = slices.Delete(s.preconditions, i, i+1)
}
