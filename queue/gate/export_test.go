package gate

import "slices"

// RemoveCheck takes one precondition out, to show that the model test notices. Only tests can call it.
func (s *Service) RemoveCheck(name string) {
	s.checks = slices.DeleteFunc(s.checks, func(p precondition) bool { return p.name == name })
}
