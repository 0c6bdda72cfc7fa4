package web_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/webtest"
)

// pagedLists fills a site a little, and returns every list that the OpenAPI document gives a cursor.
func pagedLists(s *webtest.Site, admin *webtest.Caller) []string {
	var incident string
	for i := range 3 {
		admin.Post("/api/v1/reviews", fmt.Sprintf(`{"key": "r%d", "title": "t"}`, i)).Want(http.StatusCreated)
		admin.Post("/api/v1/budgets", fmt.Sprintf(`{"name": "b%d", "ceiling": 9}`, i)).Want(http.StatusCreated)
		agent := s.WithToken(s.MachineToken(fmt.Sprint("a", i), policy.Agent))
		action := fmt.Sprintf(`{"key": "a%d", "action": {"name": "n"}, "budget": "b0", "cost": 1}`, i)
		agent.Post("/api/v1/actions", action).Want(http.StatusCreated)
		admin.Post("/api/v1/halts", fmt.Sprintf(`{"vendor": "v%d", "reason": "r"}`, i)).Want(http.StatusCreated)
		admin.Post("/api/v1/alerts", fmt.Sprintf(`{"alerts": [{"name": "n", "trace_id": "t%d"}]}`, i)).Want(http.StatusOK)
		incident = admin.Get("/api/v1/incidents").Field("items.0.id")
	}
	var document struct {
		Paths map[string]struct {
			Get struct{ Parameters []struct{ Name string } }
		}
	}
	s.OK(json.Unmarshal([]byte(admin.Get("/api/v1/openapi.json").Body), &document))
	lists := []string{"/api/v1/reviews?state=all&", "/api/v1/reviews?state=approved&"}
	for _, path := range slices.Sorted(maps.Keys(document.Paths)) {
		if slices.Contains(document.Paths[path].Get.Parameters, struct{ Name string }{"cursor"}) {
			lists = append(lists, strings.NewReplacer("{name}", "b0", "{id}", incident).Replace(path)+"?")
		}
	}
	return lists
}

// A cursor is refused, or gives a tail of its list. It never fails the server or shows what the list does not hold.
func FuzzListCursors(f *testing.F) {
	s := webtest.New(f, storetest.SQLite(f))
	token := s.PersonalToken(s.Person("dana", policy.Admin))
	admin := s.WithToken(token)
	lists := pagedLists(s, admin)
	for i, list := range lists {
		for _, cursor := range []string{admin.Get(list + "limit=1").Field("next"), "\x00\xff", "-1"} {
			f.Add(uint8(i), cursor)
		}
	}
	items := func(path string) (status int, items []string) {
		request := httptest.NewRequest(http.MethodGet, path, nil)
		answer := httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		s.Server.ServeHTTP(answer, request)
		var page struct{ Items []json.RawMessage }
		_ = json.Unmarshal(answer.Body.Bytes(), &page) // a refusal has no items
		for _, item := range page.Items {
			items = append(items, string(item))
		}
		return answer.Code, items
	}
	f.Fuzz(func(t *testing.T, which uint8, cursor string) {
		list := lists[int(which)%len(lists)]
		wholeStatus, whole := items(list)
		status, rest := items(list + "cursor=" + url.QueryEscape(cursor))
		if status != wholeStatus && status != http.StatusUnprocessableEntity || status >= http.StatusInternalServerError {
			t.Fatalf("%s answers %q with %d", list, cursor, status)
		}
		if len(rest) > len(whole) || !slices.Equal(rest, whole[len(whole)-len(rest):]) {
			t.Fatalf("%s from %q is no tail of the list: %s", list, cursor, rest)
		}
	})
}
