package notify

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

const (
	eventsPerPage = 200
	// mostPages leaves a long backlog to later sweeps, so that other slices are swept too.
	mostPages = 50
)

// Sweep routes a project's new events, and those that were held while an incident flapped or a team was closed.
// It closes the digests that are due, and expires old deliveries. It sends nothing.
func (s *Service) Sweep(ctx context.Context, project string) error {
	r := s.store.Read(ctx)
	rules, err := s.policies.Current(r, project)
	if err != nil {
		return err
	}
	if err := s.expire(ctx, project, rules.Notifications); err != nil {
		return err
	}
	channels, err := enabledChannels(r, project)
	if err != nil {
		return err
	}
	if len(channels) == 0 {
		return s.endFlaps(ctx, project, rules.Notifications)
	}
	defer s.wake()
	if err := s.routeWaiting(ctx, project); err != nil { // These are older than any new event.
		return err
	}
	more := true
	for page := 0; more && page < mostPages; page++ {
		more, err = s.routePage(ctx, project, channels, rules.Policy)
		if err != nil {
			return err
		}
	}
	if !more { // Otherwise an incident may only seem steady, because its latest changes are still to be routed.
		if err := s.endFlaps(ctx, project, rules.Notifications); err != nil {
			return err
		}
	}
	if err := s.routeWaiting(ctx, project); err != nil { // A new event may have ended a wait.
		return err
	}
	return s.closeDigests(ctx, channels, rules.Notifications)
}

// routePage routes one page of the log. Its deliveries and the cursor commit together,
// so an event is routed exactly once, whichever process gets there first.
func (s *Service) routePage(
	ctx context.Context, project string, channels []Channel, rules *policy.Policy,
) (more bool, err error) {
	r := s.store.Read(ctx)
	cursor, err := readCursor(r, project)
	if err != nil {
		return false, err
	}
	end, err := store.LastSeq(r, project)
	if err != nil {
		return false, err
	}
	oldest := slices.MinFunc(channels, func(a, b Channel) int { return cmp.Compare(a.since, b.since) })
	events, err := store.EventsAfter(r, project, max(cursor, oldest.since), eventsPerPage)
	if err != nil {
		return false, err
	}
	if len(events) == 0 {
		return false, nil
	}
	// The notices are made outside the command, so that no other command waits for these reads.
	notices := make([]notice, len(events))
	for i, e := range events {
		notices[i], err = s.noticeWithTeams(r, e, rules)
		if err != nil {
			return false, err
		}
	}
	last := events[len(events)-1].Seq
	return last < end, s.do(ctx, project, func(tx *store.Tx) error {
		current, err := readCursor(tx, project)
		if err != nil {
			return err
		}
		if current != cursor { // Another process has routed this page.
			return nil
		}
		if err := s.routeAll(tx, notices); err != nil {
			return err
		}
		const saveCursor = `INSERT INTO notify_cursors VALUES (?, ?)
			ON CONFLICT (project) DO UPDATE SET seq = excluded.seq`
		return tx.Exec(saveCursor, project, last)
	})
}

func readCursor(r store.Reader, project string) (int64, error) {
	return store.Value[int64](r, "SELECT seq FROM notify_cursors WHERE project = ?", project)
}

func (s *Service) routeAll(tx *store.Tx, notices []notice) error {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	notices, err = holdFlaps(tx, rules.Notifications, notices)
	if err != nil {
		return err
	}
	if err := reconsider(tx, notices); err != nil {
		return err
	}
	routeNew := func(c Channel, tx *store.Tx, n notice, routes []policy.Route, own bool) error {
		return c.routeNew(tx, rules.Policy, n, routes, own)
	}
	return routeToChannels(tx, rules.Notifications, notices, routeNew)
}

// router takes one notice to one channel, given the channel's routes and whether they are its own.
type router func(c Channel, tx *store.Tx, n notice, routes []policy.Route, own bool) error

// routeToChannels offers each notice to every channel that is on, and was on at the time of its event.
func routeToChannels(tx *store.Tx, rules policy.Notifications, notices []notice, route router) error {
	channels, err := enabledChannels(tx, tx.Stream())
	if err != nil {
		return err
	}
	for _, c := range channels {
		routes, own := rules.RoutesFor(c.Name)
		for _, n := range notices {
			if n.seq <= c.since {
				continue
			}
			if err := route(c, tx, n, routes, own); err != nil {
				return err
			}
		}
	}
	return nil
}
