package incident

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// How many kinds of alert an incident shows, and among how many it looks for the worst.
const (
	kindsShown  = 20
	kindsRanked = 500
)

// Kind is an incident's alerts of one name and service.
type Kind struct {
	ID      string
	Example Alert
	Tally   Tally
}

// readKinds returns an incident's worst kinds of alert, and whether it has more.
func readKinds(r store.Reader, project, incident string) (kinds []Kind, more bool, err error) {
	prefix, tallies := keyOf(incident, ""), map[string]Tally{}
	err = r.Each(into(tallies, scanTally), selectTallies+"key > ? AND key < ? ORDER BY key LIMIT ?", project, prefix, store.PrefixEnd(prefix), kindsRanked)
	for _, key := range slices.Sorted(maps.Keys(tallies)) {
		kinds = append(kinds, Kind{ID: strings.TrimPrefix(key, prefix), Tally: tallies[key]})
	}
	slices.SortStableFunc(kinds, func(a, b Kind) int {
		return cmp.Or(cmp.Compare(b.Tally.Level().Rank(), a.Tally.Level().Rank()), cmp.Compare(b.Tally.Occurrences, a.Tally.Occurrences))
	})
	kinds = kinds[:min(len(kinds), kindsShown)]
	for i := 0; i < len(kinds) && err == nil; i++ {
		var examples []Alert
		if examples, err = readAlerts(r, project, keyOf(incident, kinds[i].ID), "", 1); len(examples) > 0 {
			kinds[i].Example = examples[0]
		}
	}
	return kinds, len(tallies) > kindsShown, err
}

// Alerts gives a page of an incident's alerts, or of those of one kind. Each kind's stand together.
func (s *Service) Alerts(ctx context.Context, actor policy.Actor, id, kind string, paging store.Paging) (page store.Page[Alert], err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		i, err := Find(r, actor.Project, id)
		if err != nil {
			return err
		}
		alerts, err := readAlerts(r, actor.Project, keyOf(i.ID, kind), keyOf(i.ID, paging.Cursor), paging.Size()+1)
		page = store.PageOf(alerts, paging, func(a Alert) string { return a.ID })
		return err
	})
	return page, err
}

func readAlerts(r store.Reader, project, prefix, after string, limit int) ([]Alert, error) {
	return store.All(r, func(row store.Row) (Alert, error) {
		_, a, err := scanAlert(row)
		return a, err
	}, selectAlerts+"key > ? AND key < ? ORDER BY key LIMIT ?", project, max(prefix, after), store.PrefixEnd(prefix), limit)
}
