package incident

import (
	"github.com/sluice-console/sluice/store"
)

// eachIn visits the rows of a query that ends in IN and takes the project as its one other argument.
func eachIn(r store.Reader, visit func(store.Row) error, query, project string, keys []string) error {
	for piece := range store.Pieces(keys) {
		args := append(make([]any, 0, 1+len(piece)), project)
		for _, key := range piece {
			args = append(args, key)
		}
		if err := r.Each(visit, query+" ("+store.Placeholders(len(piece))+")", args...); err != nil {
			return err
		}
	}
	return nil
}
