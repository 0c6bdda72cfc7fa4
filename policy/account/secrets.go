package account

import (
	"crypto/rand"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/store"
)

// purpose is what a secret is good for. One made for one purpose is worthless for another.
type purpose string

const (
	forToken      purpose = "token"      // owned by a token's ID
	forSession    purpose = "session"    // owned by a person
	forInvitation purpose = "invitation" // owned by a person
	forSignInLink purpose = "sign-in"    // owned by a person
	forSetUp      purpose = "set-up"     // owned by nobody
)

// issueSecret makes a secret of 130 random bits, too many to guess, so a fast hash is enough to store it.
// With no lifetime it does not expire.
func issueSecret(tx *store.Tx, use purpose, owner string, lifetime time.Duration) (secret string, err error) {
	secret = strings.ToLower(rand.Text())
	var expires time.Time
	if lifetime > 0 {
		expires = tx.Now().Add(lifetime)
	}
	if err := tx.Exec("DELETE FROM secrets WHERE owner = ? AND expires_at BETWEEN 1 AND ?", owner, tx.Now()); err != nil {
		return "", err
	}
	return secret, tx.Exec("INSERT INTO secrets VALUES (?, ?, ?, ?)", digestOf(secret), use, owner, expires)
}

func ownerOf(r store.Reader, use purpose, secret string, now time.Time) (owner string, valid bool, err error) {
	const query = "SELECT owner FROM secrets WHERE digest = ? AND purpose = ? AND (expires_at = 0 OR expires_at > ?)"
	return store.One(r, store.Column[string], query, digestOf(secret), use, now)
}

// deleteSecrets ends a person's sessions and links.
func deleteSecrets(tx *store.Tx, person string) error {
	return tx.Exec("DELETE FROM secrets WHERE owner = ? AND purpose <> ?", person, forToken)
}

func digestOf(secret string) string { return ids.Digest([]byte(secret)) }
