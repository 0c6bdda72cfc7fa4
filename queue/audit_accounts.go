package queue

import (
	"encoding/json"

	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// aboutProject picks the account events that concern a project or one of its people. Of somebody who has left, it
// picks those up to their leaving: what follows is another project's business, or that of the name's next holder.
func aboutProject(r store.Reader, project string) (func(store.Event) bool, error) {
	members, err := account.MembersOf(r, project)
	if err != nil {
		return nil, err
	}
	ours := map[string]bool{project: true}
	for _, member := range members {
		ours[member.Actor().String()] = true
	}
	leftAt, err := leavers(r, project)
	if err != nil {
		return nil, err
	}
	return func(e store.Event) bool { return ours[e.Subject] || e.Seq < leftAt[e.Subject] }, nil
}

// leavers maps the subject of each person who has left a project to the number of the last event by which they did.
func leavers(r store.Reader, project string) (map[string]int64, error) {
	leftAt := map[string]int64{}
	paging := store.Paging{Limit: store.MaxLimit}
	for {
		page, err := store.SubjectEvents(r, account.Stream, project, account.RolesSet{}.EventType(), paging)
		if err != nil {
			return nil, err
		}
		for _, e := range page.Items {
			var set account.RolesSet
			if err := json.Unmarshal(e.Data, &set); err != nil {
				return nil, err
			}
			if len(set.Roles) == 0 {
				leftAt[account.Member{Name: set.Person}.Actor().String()] = e.Seq
			}
		}
		if page.Next == "" {
			return leftAt, nil
		}
		paging.Cursor = page.Next
	}
}
