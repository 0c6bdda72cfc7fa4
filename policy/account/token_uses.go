package account

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sluice-console/sluice/store"
)

const (
	saveUsesEvery   = time.Minute
	lastSaveTimeout = 2 * time.Second
	usesPerCommand  = 100
)

// tokenUses holds when each token was last used, until that is saved. So a request never waits for a write,
// and a process that crashes loses at most saveUsesEvery of these times.
type tokenUses struct {
	mu      sync.Mutex
	unsaved map[string]time.Time // by the token's ID
}

func newTokenUses() *tokenUses { return &tokenUses{unsaved: map[string]time.Time{}} }

func (u *tokenUses) note(id string, now time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.unsaved[id] = now
}

func (u *tokenUses) snapshot() map[string]time.Time {
	u.mu.Lock()
	defer u.mu.Unlock()
	return maps.Clone(u.unsaved)
}

// forget drops the uses that were saved, and keeps those that have come since.
func (u *tokenUses) forget(saved map[string]time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.unsaved, func(id string, at time.Time) bool { return at.Equal(saved[id]) })
}

// KeepTokenUses calls SaveTokenUses every minute, and once more when ctx ends.
func (s *Service) KeepTokenUses(ctx context.Context) {
	save := func(ctx context.Context) {
		if err := s.SaveTokenUses(ctx); err != nil {
			s.store.Logger().Debug("could not save when tokens were last used", "error", err)
		}
	}
	for {
		select {
		case <-time.After(saveUsesEvery):
			save(ctx)
		case <-ctx.Done():
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSaveTimeout)
			save(last)
			cancel()
			return
		}
	}
}

// SaveTokenUses stores when this process last saw each token, for other processes to read.
// After a failure, the next call tries the same uses again.
func (s *Service) SaveTokenUses(ctx context.Context) error {
	// The later time wins between replicas. A time still to come is from a wrong clock, and is replaced.
	const upsert = `INSERT INTO token_uses VALUES (?, ?) ON CONFLICT (token) DO UPDATE SET used_at = excluded.used_at
		WHERE token_uses.used_at < excluded.used_at OR token_uses.used_at > ?`
	uses := s.uses.snapshot()
	for piece := range slices.Chunk(slices.Sorted(maps.Keys(uses)), usesPerCommand) {
		err := s.doAs(ctx, store.SystemActor, func(tx *store.Tx) error {
			for _, id := range piece {
				if err := tx.Exec(upsert, id, uses[id], tx.Now()); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	s.uses.forget(uses)
	return nil
}
