// Package ids makes record IDs and content digests.
package ids

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/google/uuid"
)

// New returns a UUIDv7. IDs that grow with time keep index inserts at the right-hand edge.
func New() string { return uuid.Must(uuid.NewV7()).String() }

// Digest names content by its SHA-256, as "sha256:" and lower-case hex.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return "sha256:" + hex.EncodeToString(sum[:])
}
