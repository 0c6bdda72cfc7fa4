package queue

import (
	"context"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/store"
)

// SearchRequest asks for a page of each kind, or of one.
type SearchRequest struct {
	Text string
	Kind search.Kind // It is empty for every kind. A cursor needs one.
	store.Paging
}

// Found is what a search found. On a first page, what the text names exactly comes first, and may make the page
// longer than its limit. A page with a Next has not looked everywhere, even if it is empty.
type Found struct {
	Reviews   store.Page[review.Review]
	Actions   store.Page[gate.Action]
	Runs      store.Page[search.RunSummary]
	Incidents store.Page[incident.Incident]
	Budgets   store.Page[budget.Summary]
	Reports   store.Page[experiment.Report]
}

// Search finds things in any state by ID, address, key, name, trace or words. An empty text finds nothing.
func (q *Queue) Search(ctx context.Context, actor policy.Actor, request SearchRequest) (Found, error) {
	return policy.Query(ctx, q.Guard, actor, policy.View, func(r store.Reader) (Found, error) {
		if err := request.validate(); err != nil {
			return Found{}, err
		}
		query, err := search.Parse(request.Text)
		if err != nil {
			return Found{}, err
		}
		if query.Text == "" {
			return Found{}, nil
		}
		s := searcher{queue: q, r: r, project: actor.Project, query: query, paging: request.Paging}
		var found Found
		for _, kind := range search.Kinds {
			if request.Kind != "" && request.Kind != kind {
				continue
			}
			if err := s.find(kind, &found); err != nil {
				return Found{}, err
			}
		}
		return found, nil
	})
}

func (request SearchRequest) validate() error {
	if request.Kind != "" {
		return check.OneOf("kind", request.Kind, search.Kinds...)
	}
	if request.Cursor != "" {
		return store.ErrCursor
	}
	return nil
}

// Runs lists the runs whose IDs have all the words: those in doubt, then those that wait, then the most recent.
func (q *Queue) Runs(
	ctx context.Context, actor policy.Actor, words string, paging store.Paging,
) (store.Page[search.RunSummary], error) {
	return policy.Query(ctx, q.Guard, actor, policy.View, func(r store.Reader) (store.Page[search.RunSummary], error) {
		query, err := search.Parse(words)
		if err != nil {
			return store.Page[search.RunSummary]{}, err
		}
		return searcher{queue: q, r: r, project: actor.Project, query: query, paging: paging}.runs()
	})
}

// searcher is one search, by someone who may make it.
type searcher struct {
	queue   *Queue
	r       store.Reader
	project string
	query   search.Query
	paging  store.Paging
}

func (s searcher) find(kind search.Kind, found *Found) (err error) {
	switch kind {
	case search.Review:
		found.Reviews, err = s.reviews()
	case search.Action:
		found.Actions, err = s.actions()
	case search.Run:
		found.Runs, err = s.runs()
	case search.Incident:
		found.Incidents, err = s.incidents()
	case search.Budget:
		found.Budgets, err = s.budgets()
	case search.Report:
		found.Reports, err = s.reports()
	}
	return err
}

func (s searcher) reviews() (store.Page[review.Review], error) {
	var named []string
	for _, kind := range review.KindNames {
		byKey, found, err := review.FindByKey(s.r, s.project, kind, s.query.Text)
		if err != nil {
			return store.Page[review.Review]{}, err
		}
		if found {
			named = append(named, byKey.ID)
		}
	}
	read := func(id string) (review.Review, error) { return review.FindCaughtUp(s.r, s.project, id) }
	return findEntries(s, search.Review, named, read)
}

func (s searcher) actions() (store.Page[gate.Action], error) {
	var named []string
	byKey, found, err := gate.FindByKey(s.r, s.project, s.query.Text)
	if err != nil {
		return store.Page[gate.Action]{}, err
	}
	if found {
		named = append(named, byKey.ActionID)
	}
	read := func(id string) (gate.Action, error) { return gate.Find(s.r, s.project, id) }
	return findEntries(s, search.Action, named, read)
}

func (s searcher) runs() (store.Page[search.RunSummary], error) {
	page, err := search.Runs(s.r, s.project, s.query, s.paging)
	if err != nil {
		return page, err
	}
	named, found, err := search.FindRun(s.r, s.project, s.query.ID)
	if err != nil {
		return page, err
	}
	if !found {
		return page, nil
	}
	page.Items = slices.DeleteFunc(page.Items, func(run search.RunSummary) bool { return run.ID == named.ID })
	if s.paging.Cursor == "" {
		page.Items = slices.Insert(page.Items, 0, named)
	}
	return page, nil
}

func (s searcher) incidents() (store.Page[incident.Incident], error) {
	named, err := incident.OnTrace(s.r, s.project, s.query.Trace)
	if err != nil {
		return store.Page[incident.Incident]{}, err
	}
	ofService, err := incident.OfService(s.r, s.project, s.query.Text)
	if err != nil {
		return store.Page[incident.Incident]{}, err
	}
	onceTitled, err := incident.OnceTitled(s.r, s.project, s.query.Words)
	if err != nil {
		return store.Page[incident.Incident]{}, err
	}
	named = slices.Concat(named, ofService, onceTitled)
	read := func(id string) (incident.Incident, error) { return incident.Find(s.r, s.project, id) }
	page, err := findEntries(s, search.Incident, named, read)
	if err != nil {
		return page, err
	}
	// The entries of merged incidents all lead to the one that carries on.
	seen := map[string]bool{}
	page.Items = slices.DeleteFunc(page.Items, func(i incident.Incident) bool {
		isRepeat := seen[i.ID]
		seen[i.ID] = true
		return isRepeat
	})
	return page, nil
}

func (s searcher) budgets() (store.Page[budget.Summary], error) {
	return findEntries(s, search.Budget, nil, func(name string) (budget.Summary, error) {
		detail, err := budget.ReadDetail(s.r, s.project, name, s.queue.Store.Now())
		return detail.Summary, err
	})
}

func (s searcher) reports() (store.Page[experiment.Report], error) {
	return findEntries(s, search.Report, nil, func(id string) (experiment.Report, error) {
		return experiment.FindReport(s.r, s.project, id)
	})
}

// findEntries reads a page of one kind. The first page starts with the item whose ID is the text, if there is one,
// and with those whose IDs are in named. No page repeats them.
func findEntries[T any](
	s searcher, kind search.Kind, named []string, read func(id string) (T, error),
) (store.Page[T], error) {
	matches, err := search.Find(s.r, s.project, kind, s.query, s.paging)
	if err != nil {
		return store.Page[T]{}, err
	}
	if !slices.Contains(named, s.query.ID) {
		named = slices.Insert(named, 0, s.query.ID)
	}
	ids := slices.DeleteFunc(matches.Items, func(id string) bool { return slices.Contains(named, id) })
	if s.paging.Cursor == "" {
		ids = append(named, ids...)
	}
	page := store.Page[T]{Next: matches.Next}
	for _, id := range ids {
		item, err := read(id)
		if problem.Is(err, problem.NotFound) {
			continue // The text is no ID of this kind.
		}
		if err != nil {
			return store.Page[T]{}, err
		}
		page.Items = append(page.Items, item)
	}
	return page, nil
}
