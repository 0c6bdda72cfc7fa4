package web

import (
	"net/url"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
)

// mostRowsShown bounds the rows that a refresh may ask about. No list shows more on one page.
const mostRowsShown = 100

// isRefresh is true when a page fetches itself in the background, which must leave the cookies alone.
func (v *visit) isRefresh() bool { return v.Request().Header.Get("Sluice-Refresh") != "" }

// withDeparted adds to a list the rows that the person still has in view, although they have left it.
// So a row can say how it ended without moving. Only a refresh names such rows.
func withDeparted[T any](v *visit, listed []T, keyOf func(T) string, find func(key string) (T, error)) ([]T, error) {
	shown := strings.Fields(v.Request().Header.Get("Sluice-Rows"))
	for _, escaped := range shown[:min(len(shown), mostRowsShown)] {
		key, err := url.PathUnescape(escaped)
		if err != nil || slices.ContainsFunc(listed, func(item T) bool { return keyOf(item) == key }) {
			continue
		}
		item, err := find(key)
		if problem.Is(err, problem.NotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		listed = append(listed, item)
		v.frame.Departed = append(v.frame.Departed, key)
	}
	return listed, nil
}
