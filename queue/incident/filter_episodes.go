package incident

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/store"
)

// An incident's record describes only its latest episode. This file finds incidents by their earlier ones.

// episodesOfRow names the episodes e of a row i of incidents.
const episodesOfRow = "incident_episodes e WHERE e.project = i.project AND e.incident = i.id"

// openBetween is the condition that an episode e was open at some time in a period, whose end is not included.
// A zero time sets no limit.
func openBetween(from, to time.Time) (open store.Where) {
	open.If(!from.IsZero(), "(e.ended_at = 0 OR e.ended_at >= ?)", from)
	open.If(!to.IsZero(), "e.opened_at < ?", to)
	return open
}

// titleHas is the condition that the title of an episode e has each of the words.
func titleHas(words []string) (all store.Where) {
	for _, word := range words {
		contains := search.Contains("lower(e.title)", word)
		all.And(contains.SQL(), contains.Args()...)
	}
	return all
}

// EarlierEpisodes says why a filter lists some incidents. For each that it finds by the title or the time of an
// episode before the latest, it gives that episode, without its notes.
func (s *Service) EarlierEpisodes(
	ctx context.Context, actor policy.Actor, filter Filter, ids []string,
) (map[string]Episode, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (map[string]Episode, error) {
		if len(ids) == 0 || (filter.Words == "" && !filter.hasPeriod()) {
			return nil, nil
		}
		m, err := newMatcher(r, actor.Project, filter)
		if err != nil {
			return nil, err
		}
		earlier := map[string]Episode{}
		for _, id := range ids {
			best, found, err := m.bestEpisode(id)
			if err != nil {
				return nil, err
			}
			latest, err := latestEpisode(r, actor.Project, id)
			if err != nil {
				return nil, err
			}
			if found && best.Number < latest.Number {
				earlier[id] = best
			}
		}
		return earlier, nil
	})
}

// bestEpisode finds an incident's latest episode in the period. One whose title has the words comes first.
func (m *matcher) bestEpisode(id string) (Episode, bool, error) {
	titled := titleHas(m.words)
	query := "SELECT " + episodeColumns + " FROM incidents i CROSS JOIN " + episodesOfRow +
		" AND i.project = ? AND i.id = ? AND " + m.episode.SQL() +
		" ORDER BY CASE WHEN " + titled.SQL() + " THEN 0 ELSE 1 END, e.number DESC LIMIT 1"
	args := append([]any{m.project, id}, m.episode.Args()...)
	return store.One(m.r, scanEpisode, query, append(args, titled.Args()...)...)
}

// OnceTitled lists the IDs of the latest incidents that had each of some words in a title which they no longer have.
func OnceTitled(r store.Reader, project string, words []string) ([]string, error) {
	if len(words) == 0 {
		return nil, nil
	}
	const episodesExamined = 20_000
	titled := titleHas(words)
	query := `SELECT DISTINCT e.incident FROM (SELECT project, incident, title FROM incident_episodes
			WHERE project = ? ORDER BY incident DESC, number DESC LIMIT ?) e
		WHERE ` + titled.SQL() + ` AND e.title <> (SELECT title FROM incident_episodes
			WHERE project = e.project AND incident = e.incident ORDER BY number DESC LIMIT 1)
		ORDER BY e.incident DESC LIMIT ?`
	args := append([]any{project, episodesExamined}, titled.Args()...)
	return store.All(r, store.Column[string], query, append(args, mostListed)...)
}
