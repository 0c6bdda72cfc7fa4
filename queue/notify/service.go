// Package notify tells people and programs what the log has recorded. It follows the log with a
// durable cursor, routes each event by the policy, and sends leased deliveries until they are accepted.
// No command waits for it.
package notify

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
)

// Service is the commands, queries and background work of notifications.
type Service struct {
	guard    *policy.Guard
	policies *policy.Policies
	store    *store.Store
	sender   *outbound.Sender
	baseURL  string
	queued   chan struct{} // tells Run that this process has queued something
}

// New registers the slice's events and table. baseURL is where links lead.
func New(guard *policy.Guard, policies *policy.Policies, baseURL string) *Service {
	registerTables(guard.Store().Schema())
	return &Service{
		guard:    guard,
		policies: policies,
		store:    guard.Store(),
		sender:   outbound.NewSender(),
		baseURL:  baseURL,
		queued:   make(chan struct{}, 1),
	}
}

// do runs background work under the project's lock, which is what keeps replicas from doing it twice.
func (s *Service) do(ctx context.Context, project string, run func(*store.Tx) error) error {
	return s.store.DoAsSystem(ctx, project, run)
}

func (s *Service) wake() {
	select {
	case s.queued <- struct{}{}:
	default:
	}
}
