package experiment

import (
	"context"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// revokedMark starts the cursor of a key that was revoked when it was listed. A key that is revoked between two pages
// moves down the list, and the next page must go on from where it was.
const revokedMark = "revoked_"

// KeyPage returns a page of the signing keys, in the order of Keys.
func (s *Service) KeyPage(
	ctx context.Context, actor policy.Actor, paging store.Paging,
) (store.Page[SigningKey], error) {
	return query(ctx, s, actor, func(r records) (store.Page[SigningKey], error) {
		where, err := r.keysAfter(paging.Cursor)
		if err != nil {
			return store.Page[SigningKey]{}, err
		}
		inOrder := where.SQL() + " ORDER BY revoked, name, id LIMIT ?"
		keys, err := selectAll[SigningKey](r, "signing_keys", inOrder, append(where.Args(), paging.Size()+1)...)
		return store.PageOf(keys, paging, keyCursor), err
	})
}

func keyCursor(key SigningKey) string {
	if key.Active() {
		return key.ID
	}
	return revokedMark + key.ID
}

// keysAfter is the condition that picks the keys that follow a cursor.
func (r records) keysAfter(cursor string) (where store.Where, err error) {
	if cursor == "" {
		return where, nil
	}
	if !check.Storable(cursor) {
		return where, store.ErrCursor
	}
	id, wasRevoked := strings.CutPrefix(cursor, revokedMark)
	last, err := selectFirst[SigningKey](r, "signing_keys", "id = ?", id)
	if err != nil {
		return where, err
	}
	if last == nil {
		return where, store.ErrCursor
	}
	where.And("(revoked, name, id) > (?, ?, ?)", wasRevoked, last.Name, last.ID)
	return where, nil
}
