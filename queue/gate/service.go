package gate

import (
	"errors"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Roots lists the traces that a trace is known to descend from, other than by what its actions said.
type Roots func(r store.Reader, project, traceID string) ([]string, error)

// Linker records that an origin's trace lies under its root, if the origin has both IDs.
type Linker func(tx *store.Tx, origin trace.Origin) error

// Service is the commands and queries of the gate.
type Service struct {
	guard         *policy.Guard
	policies      *policy.Policies
	reviews       *review.Service
	budgets       *budget.Service
	roots         Roots
	link          Linker
	preconditions []precondition
}

// New registers the slice's events and tables, and the outcome kind of review.
//
// The caller must then call [Service.UseRoots] and [Service.UseLinker]. They are not arguments because the slice that
// supplies them is built after this one. Until it has both, the gate fails every call.
func New(guard *policy.Guard, policies *policy.Policies, reviews *review.Service) *Service {
	s := &Service{guard: guard, policies: policies, reviews: reviews, preconditions: preconditions()}
	registerTables(guard.Store().Schema())
	reviews.AddKind(review.Outcome, outcomeKind{s})
	reviews.UseHalts(s.haltsReview)
	return s
}

// UseRoots lets a halt on a root trace stop calls that name only a trace below it. Call it at start-up.
func (s *Service) UseRoots(roots Roots) { s.roots = roots }

// UseLinker is told the origin of every call in its token's scope, whatever the answer. Call it at start-up.
func (s *Service) UseLinker(link Linker) { s.link = link }

// requireTraces fails if the gate cannot follow traces, because a halt on a root would then miss the calls below it.
func (s *Service) requireTraces() error {
	if s.roots == nil || s.link == nil {
		return errors.New("the gate cannot check halts: call UseRoots and UseLinker at start-up")
	}
	return nil
}
