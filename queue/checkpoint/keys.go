package checkpoint

import (
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

// PrivateKeyPrefix starts the text of every private key.
const PrivateKeyPrefix = "PRIVATE+KEY+"

// keyName appears in each signature. A key is told from others by its hash, which the signature also has.
const keyName = "sluice"

// Key signs checkpoints.
type Key struct{ signer note.Signer }

// PublicKeys are the keys whose checkpoints a reader trusts.
type PublicKeys []note.Verifier

// GenerateKey returns the text of a new Ed25519 key, and that of its public half.
func GenerateKey() (private, public string, err error) { return note.GenerateKey(rand.Reader, keyName) }

// ParseKey reads the private text of GenerateKey.
func ParseKey(text []byte) (Key, error) {
	signer, err := note.NewSigner(strings.TrimSpace(string(text)))
	if err != nil {
		return Key{}, errors.New("this is not a private checkpoint key; make one with sluice audit keygen")
	}
	return Key{signer}, nil
}

// ParsePublicKeys reads one public text of GenerateKey on each line.
func ParsePublicKeys(text []byte) (PublicKeys, error) {
	if strings.Contains(string(text), PrivateKeyPrefix) {
		return nil, errors.New("this is a private key; keep it secret, and give the .pub file")
	}
	notPublic := errors.New("this is not a public checkpoint key; give the .pub file that sluice audit keygen made")
	lines := strings.Fields(string(text))
	if len(lines) == 0 {
		return nil, notPublic
	}
	slices.Sort(lines)
	var keys PublicKeys
	for _, line := range slices.Compact(lines) { // The note package refuses a key that is listed twice.
		key, err := note.NewVerifier(line)
		if err != nil {
			return nil, notPublic
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// Sign returns the checkpoint as a signed note, which ends with a line break.
func (k Key) Sign(c Checkpoint) (string, error) {
	signed, err := note.Sign(&note.Note{Text: c.text()}, k.signer)
	return string(signed), err
}
