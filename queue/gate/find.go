package gate

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

const selectActionRecords = "SELECT record FROM actions WHERE project = ? AND "

// selectActions reads the actions of a project that meet a condition, which may end in ORDER BY and LIMIT.
func selectActions(r store.Reader, project, condition string, args ...any) ([]Action, error) {
	return store.All(r, store.Record[Action], selectActionRecords+condition, append([]any{project}, args...)...)
}

// selectAction is selectActions for a condition that at most one action meets.
func selectAction(r store.Reader, project, condition string, args ...any) (Action, bool, error) {
	return store.One(r, store.Record[Action], selectActionRecords+condition, append([]any{project}, args...)...)
}

// actionCacheKey is the key under which store.Recall keeps an action.
type actionCacheKey struct{ project, id string }

// Find reads an action by its ID. Another project's action is not found.
func Find(r store.Reader, project, id string) (Action, error) {
	return store.Recall(r, actionCacheKey{project, id}, func() (Action, error) {
		a, found, err := selectAction(actionTable.Only(r, "id", id), project, "id = ?", id)
		if err != nil {
			return Action{}, err
		}
		if !found {
			return Action{}, problem.Missing("action", id)
		}
		return a, nil
	})
}

// FindByKey reads an action by its key, and reports whether there is one.
func FindByKey(r store.Reader, project, key string) (Action, bool, error) {
	return selectAction(actionTable.Only(r, "key", key), project, "key = ?", key)
}

func findByIDOrKey(r store.Reader, project, idOrKey string) (Action, bool, error) {
	a, found, err := selectAction(r, project, "id = ?", idOrKey)
	if err != nil {
		return Action{}, false, err
	}
	if found {
		return a, true, nil
	}
	return FindByKey(r, project, idOrKey)
}
