package account

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// Bounds on a password's length, in characters.
const (
	MinPassword = 8
	maxPassword = 1024
)

// argonCost is stored with each hash, so that it can rise without locking anybody out.
type argonCost struct {
	memoryKiB, passes uint32
	lanes             uint8
}

const costFormat = "m=%d,t=%d,p=%d"

var (
	currentCost = argonCost{memoryKiB: 19 << 10, passes: 2, lanes: 1}
	// hashing lets two hashes run at once, so a flood of sign-ins cannot take the memory.
	hashing = make(chan struct{}, 2)
	b64     = base64.RawStdEncoding
)

func (c argonCost) hash(password string, salt []byte) string {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	key := argon2.IDKey(norm.NFKC.Bytes([]byte(password)), salt, c.passes, c.memoryKiB, c.lanes, 32)
	return fmt.Sprintf("$argon2id$v=%d$"+costFormat+"$%s$%s",
		argon2.Version, c.memoryKiB, c.passes, c.lanes, b64.EncodeToString(salt), b64.EncodeToString(key))
}

// parseCost reads the cost of a stored hash. For a cost that argon2 would refuse or never finish, it gives
// the current cost instead. A damaged hash then matches no password, and does no other harm.
func parseCost(text string) (c argonCost) {
	const mostKiB, mostPasses = 1 << 20, 100
	_, err := fmt.Sscanf(text, costFormat, &c.memoryKiB, &c.passes, &c.lanes)
	if err != nil || c.memoryKiB > mostKiB || c.passes < 1 || c.passes > mostPasses || c.lanes < 1 {
		return currentCost
	}
	return c
}

func hashNewPassword(password string) (string, error) {
	if length := utf8.RuneCountInString(password); length < MinPassword || length > maxPassword {
		return "", problem.Field("password", "must have between %d and %d characters", MinPassword, maxPassword)
	}
	return currentCost.hash(password, []byte(rand.Text())), nil
}

// passwordMatches takes as long with no stored hash as with one, so timing tells nobody which names exist.
func passwordMatches(stored, password string) bool {
	cost := currentCost
	salt := []byte("nobody has this salt")
	if parts := strings.Split(stored, "$"); len(parts) == 6 {
		cost = parseCost(parts[3])
		salt, _ = b64.DecodeString(parts[4])
	}
	return subtle.ConstantTimeCompare([]byte(cost.hash(password, salt)), []byte(stored)) == 1
}

func storedPassword(r store.Reader, name string) (string, error) {
	const query = "SELECT hash FROM passwords JOIN people ON name = person WHERE person = ? AND disabled = 0"
	return store.Value[string](r, query, name)
}

// setPassword stores a password's hash, and ends the person's sessions and open links.
func setPassword(tx *store.Tx, name, hash string) error {
	if err := deleteSecrets(tx, name); err != nil {
		return err
	}
	const upsert = "INSERT INTO passwords VALUES (?, ?) ON CONFLICT (person) DO UPDATE SET hash = excluded.hash"
	if err := tx.Exec(upsert, name, hash); err != nil {
		return err
	}
	return tx.Append(personSubject(name), PersonJoined{Person: name, Method: byPassword})
}

// resetPassword sets a password for a person who has not given the old one. The old one may have been stolen
// and used to create personal tokens, so those are revoked. A person who has never signed in keeps their tokens.
func resetPassword(tx *store.Tx, name, hash string) error {
	joined, err := store.Value[bool](tx, "SELECT joined FROM people WHERE name = ?", name)
	if err != nil {
		return err
	}
	if joined {
		if err := revokeEveryTokenOf(tx, name); err != nil {
			return err
		}
	}
	return setPassword(tx, name, hash)
}
