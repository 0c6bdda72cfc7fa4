package gate

import "github.com/sluice-console/sluice/store"

// Holders implements budget.Holders. It reads only the actions that hold money in the budget, a page at a time.
func Holders(r store.Reader, project, budget, month string, limit int) ([]string, error) {
	filter := Filter{Budget: budget, Holding: true, Oldest: true, Paging: store.Paging{Limit: limit}}
	var ids []string
	for {
		page, err := filter.Read(store.Unrestricted(r), project)
		if err != nil {
			return nil, err
		}
		for _, a := range page.Items {
			if a.Last().Month == month {
				ids = append(ids, a.ActionID)
			}
		}
		if len(ids) >= limit || page.Next == "" {
			return ids[:min(len(ids), limit)], nil
		}
		filter.Cursor = page.Next
	}
}
