package incident

import (
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Service is the commands and queries of the on-call view.
type Service struct {
	guard    *policy.Guard
	policies *policy.Policies
}

// New registers the slice's events, tables and reactions.
func New(guard *policy.Guard, policies *policy.Policies) *Service {
	s := &Service{guard: guard, policies: policies}
	registerTables(guard.Store().Schema())
	s.registerReactions(guard.Store().Schema())
	return s
}

func (s *Service) timings(r store.Reader, project string) (policy.Incidents, error) {
	current, err := s.policies.Current(r, project)
	if err != nil {
		return policy.Incidents{}, err
	}
	return current.Incidents, nil
}

// appendAsSystem appends an event in Sluice's own name. A nil event appends nothing.
func appendAsSystem(tx *store.Tx, id string, event store.Payload) error {
	if event == nil {
		return nil
	}
	return tx.AppendAs(store.SystemActor, id, event)
}
