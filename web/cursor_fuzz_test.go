package web_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/webtest"
)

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
