package web_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/web/webtest"
)

// pagedLists fills a site a little, and returns every list that the OpenAPI document gives a cursor.
// Each address ends in ? or &, ready for one more parameter.
func pagedLists(s *webtest.Site, admin *webtest.Caller) []string {
	s.Policy("experiments: {required_plans: [first, second]}")
	admin.Post("/api/v1/plans", reporttest.PlanYAML(s.T)).Want(http.StatusCreated)
	for i := range 3 {
		agent := s.WithToken(s.MachineToken(fmt.Sprint("a", i), policy.Agent))
		agent.Post("/api/v1/reviews", fmt.Sprintf(`{"key": "r%d", "title": "t"}`, i)).Want(http.StatusCreated)
		closed := agent.Post("/api/v1/reviews", fmt.Sprintf(`{"key": "c%d", "title": "t"}`, i)).Field("id")
		admin.Post("/api/v1/reviews/"+closed+"/decision", `{"choice": "approve", "revision": 1}`).Want(http.StatusOK)
		admin.Post("/api/v1/budgets", fmt.Sprintf(`{"name": "b%d", "ceiling": 9}`, i)).Want(http.StatusCreated)
		action := fmt.Sprintf(`{"key": "a%d", "action": {"name": "n"}, "budget": "b0", "cost": 1}`, i)
		agent.Post("/api/v1/actions", action).Want(http.StatusCreated)
		admin.Post("/api/v1/halts", fmt.Sprintf(`{"vendor": "v%d", "reason": "r"}`, i)).Want(http.StatusCreated)
		alerts := fmt.Sprintf(`{"alerts": [{"name": "n", "trace_id": "t%d"}, {"name": "m", "trace_id": "t%[1]d"}]}`, i)
		admin.Post("/api/v1/alerts", alerts).Want(http.StatusOK)
	}
	incident := admin.Get("/api/v1/incidents").Field("items.0.id")
	discussed := "/reviews/" + admin.Get("/api/v1/reviews").Field("items.0.id")
	for _, text := range []string{"first", "second"} {
		admin.Post("/api/v1"+discussed+"/comments", map[string]string{"text": text}).Want(http.StatusOK)
	}
	withNames := strings.NewReplacer(
		"/reviews/{id}", discussed,
		"/budgets/{name}", "/budgets/b0",
		"/incidents/{id}", "/incidents/"+incident,
		"/plans/{id}", "/plans/"+reporttest.Plan(s.T).ID,
	)

	var document struct {
		Paths map[string]struct {
			Get struct{ Parameters []struct{ Name string } }
		}
	}
	s.OK(json.Unmarshal([]byte(admin.Get("/api/v1/openapi.json").Body), &document))
	lists := []string{"/api/v1/reviews?state=all&", "/api/v1/reviews?state=approved&"}
	for _, path := range slices.Sorted(maps.Keys(document.Paths)) {
		if slices.Contains(document.Paths[path].Get.Parameters, struct{ Name string }{"cursor"}) {
			lists = append(lists, withNames.Replace(path)+"?")
		}
	}
	return lists
}

func TestEveryListRefusesACursorThatItDidNotGive(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.Person("dana", policy.Admin)
		admin := s.WithToken(s.PersonalToken(dana))
		lists := pagedLists(s, admin)
		if len(lists) < 15 {
			t.Fatalf("found only these lists: %s", lists)
		}
		for _, list := range lists {
			admin.Get(list).Want(http.StatusOK)
			for _, cursor := range []string{"zzz", "-1", "\x00\xff"} {
				admin.Get(list+"cursor="+url.QueryEscape(cursor)).Want(http.StatusUnprocessableEntity, "cursor")
			}
		}
		// These lists are only in the console.
		console := s.SignedIn(dana)
		for _, page := range []string{"/?tab=oldest&", "/?tab=due&", "/settings/notifications?"} {
			console.Get(page).Want(http.StatusOK)
			console.Get(page + "cursor=zzz").Want(http.StatusUnprocessableEntity)
		}
	})
}

func TestEveryListTakesItsOwnCursors(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		admin := s.WithToken(s.PersonalToken(s.Person("dana", policy.Admin)))
		read := func(address string) (items []json.RawMessage, next string) {
			var page struct {
				Items []json.RawMessage
				Next  string
			}
			s.OK(json.Unmarshal([]byte(admin.Get(address).Want(http.StatusOK).Body), &page))
			return page.Items, page.Next
		}
		for _, list := range pagedLists(s, admin) {
			whole, _ := read(list + "limit=500")
			if len(whole) < 2 {
				continue
			}
			_, next := read(list + "limit=1")
			second, _ := read(list + "limit=1&cursor=" + url.QueryEscape(next))
			if len(second) != 1 || string(second[0]) != string(whole[1]) {
				t.Errorf("%s goes on from %q with %s, want %s", list, next, second, whole[1])
			}
		}
	})
}
