package incident

import (
	"github.com/sluice-console/sluice/store"
)

// eachIn visits the rows of a query that ends in IN and takes the project as its one other argument.
func eachIn(r store.Reader, visit func(store.Row) error, query, project string, keys []string) error {
	for piece := range store.Pieces(keys) {
		args := queryArgs(project, piece)
		if err := r.Each(visit, query+" ("+store.Placeholders(len(piece))+")", args...); err != nil {
			return err
		}
	}
	return nil
}

// queryArgs gives the arguments of a query that names a project and then a list of keys.
func queryArgs(project string, keys []string) []any {
	args := append(make([]any, 0, 1+len(keys)), project)
	for _, key := range keys {
		args = append(args, key)
	}
	return args
}
