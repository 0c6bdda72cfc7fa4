package review

import (
	"context"
	"fmt"
	"sync"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/store"
)

// Service is the commands and queries of the review queue.
type Service struct {
	guard    *policy.Guard
	policies *policy.Policies
	pressure *pressure.Service
	kinds    map[KindName]Kind
	halted   Halted
	// passes maps a project's name to its latest pass. See reroute_sweep.go.
	passes sync.Map
}

// New registers the slice's events and tables, and the two kinds that agents submit.
func New(guard *policy.Guard, policies *policy.Policies, pace *pressure.Service) *Service {
	registerTables(guard.Store().Schema())
	s := &Service{
		guard:    guard,
		policies: policies,
		pressure: pace,
		kinds:    map[KindName]Kind{Approval: approvalKind{}, Question: questionKind{}},
	}
	s.registerAllowances(guard.Store().Schema())
	s.registerRouting()
	return s
}

// AddKind lets another slice put its questions in the queue. Call it at start-up.
func (s *Service) AddKind(name KindName, kind Kind) { s.kinds[name] = kind }

func (s *Service) kindOf(review Review) (Kind, error) {
	kind, ok := s.kinds[review.Kind]
	if !ok {
		return nil, fmt.Errorf("review %s is of the unknown kind %s", review.ID, review.Kind)
	}
	return kind, nil
}

// change runs a command on one review, and returns the review as the command left it. It first records a deadline
// that has passed. It checks only that the actor may read, so run must check the permission for what it does.
func (s *Service) change(
	ctx context.Context, actor policy.Actor, id string, run func(*store.Tx, policy.Actor, Review) error,
) (Detail, error) {
	var detail Detail
	err := s.guard.Enter(ctx, actor, func(tx *store.Tx, actor policy.Actor) error {
		if err := policy.Require(tx, actor, policy.Read, trace.Origin{}); err != nil {
			return err
		}
		review, err := s.FindNamed(tx, actor, id)
		if err != nil {
			return err
		}
		if err := run(tx, actor, review); err != nil {
			return err
		}
		detail, err = ReadDetail(tx, tx.Stream(), id)
		return err
	})
	return detail, err
}

// record appends an event in the name of the command's actor, and returns the review as the event left it.
func record(tx *store.Tx, id string, event store.Payload) (Review, error) {
	if err := tx.Append(id, event); err != nil {
		return Review{}, err
	}
	return Find(tx, tx.Stream(), id)
}

// observe is like record, but in Sluice's own name. It is for what no caller chose, such as an expiry.
func observe(tx *store.Tx, id string, event store.Payload) (Review, error) {
	if err := tx.AppendAs(store.SystemActor, id, event); err != nil {
		return Review{}, err
	}
	return Find(tx, tx.Stream(), id)
}
