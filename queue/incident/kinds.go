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
	prefix := keyOf(incident, "")
	tallies := map[string]Tally{}
	const query = selectTallies + "key > ? AND key < ? ORDER BY key LIMIT ?"
	err = r.Each(into(tallies, scanTally), query, project, prefix, store.PrefixEnd(prefix), kindsRanked)
	if err != nil {
		return nil, false, err
	}
	generation, err := readGeneration(r, project, prefix)
	if err != nil {
		return nil, false, err
	}
	for _, key := range slices.Sorted(maps.Keys(tallies)) {
		kinds = append(kinds, Kind{ID: strings.TrimPrefix(key, prefix), Tally: tallies[key].asOf(generation)})
	}
	slices.SortStableFunc(kinds, func(a, b Kind) int {
		return cmp.Or(
			cmp.Compare(b.Tally.Level().Rank(), a.Tally.Level().Rank()),
			cmp.Compare(b.Tally.Occurrences, a.Tally.Occurrences),
		)
	})
	kinds = kinds[:min(len(kinds), kindsShown)]
	for i, kind := range kinds {
		examples, err := readAlerts(r, project, keyOf(incident, kind.ID), "", 1)
		if err != nil {
			return nil, false, err
		}
		if len(examples) > 0 {
			kinds[i].Example = examples[0].asOf(generation)
		}
	}
	return kinds, len(tallies) > kindsShown, nil
}

// Alerts gives a page of an incident's alerts, or of those of one kind. Alerts of one kind are listed together.
func (s *Service) Alerts(
	ctx context.Context, actor policy.Actor, id, kind string, paging store.Paging,
) (page store.Page[Alert], err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		i, err := Find(r, actor.Project, id)
		if err != nil {
			return err
		}
		after, err := paging.CursorHex(alertIDLength)
		if err != nil {
			return err
		}
		cursor := func(a Alert) string { return a.ID }
		page, err = store.ReadPage(r, paging, cursor, func(r store.Reader) ([]Alert, error) {
			return readAlerts(r, actor.Project, keyOf(i.ID, kind), keyOf(i.ID, after), paging.Size()+1)
		})
		if err != nil {
			return err
		}
		generation, err := readGeneration(r, actor.Project, keyOf(i.ID, ""))
		if err != nil {
			return err
		}
		for n, a := range page.Items {
			page.Items[n] = a.asOf(generation)
		}
		return nil
	})
	return page, err
}

func readAlerts(r store.Reader, project, prefix, after string, limit int) ([]Alert, error) {
	scan := func(row store.Row) (Alert, error) {
		_, a, err := scanAlert(row)
		return a, err
	}
	const query = selectAlerts + "key > ? AND key < ? ORDER BY key LIMIT ?"
	return store.All(r, scan, query, project, max(prefix, after), store.PrefixEnd(prefix), limit)
}
