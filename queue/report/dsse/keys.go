package dsse

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/textfile"
)

// PublicKey verifies signatures. As text it is one line of base64.
type PublicKey [ed25519.PublicKeySize]byte

// PrivateKey signs. Printing one shows only its ID.
type PrivateKey struct{ key ed25519.PrivateKey }

// GenerateKey makes a new key.
func GenerateKey() PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil) // the system's random source does not fail
	return PrivateKey{key}
}

// Public returns the half that may be shared.
func (k PrivateKey) Public() PublicKey { return PublicKey(k.key[ed25519.SeedSize:]) }

func (k PrivateKey) String() string { return "private key " + k.Public().ID() }

// PEM is the key as a PKCS #8 file, as OpenSSL writes it.
func (k PrivateKey) PEM() []byte {
	der, _ := x509.MarshalPKCS8PrivateKey(k.key) // Ed25519 is supported
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

// WriteFiles saves the key at path, for its owner alone, and its public half at path.pub.
// It never replaces a private key.
func (k PrivateKey) WriteFiles(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("save the signing key: %w", err)
	}
	_, err = file.Write(k.PEM())
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.WriteFile(path+".pub", k.Public().PEM(), 0o644)
}

// ID is a short fingerprint: the first 16 bytes of the key's SHA-256, in hex.
func (k PublicKey) ID() string {
	sum := sha256.Sum256(k[:])
	return hex.EncodeToString(sum[:16])
}

// PEM is the key as a PKIX file, as OpenSSL writes it.
func (k PublicKey) PEM() []byte {
	der, _ := x509.MarshalPKIXPublicKey(ed25519.PublicKey(k[:])) // Ed25519 is supported
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
}

func (k PublicKey) String() string { return base64.StdEncoding.EncodeToString(k[:]) }

// MarshalText implements encoding.TextMarshaler.
func (k PublicKey) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *PublicKey) UnmarshalText(text []byte) (err error) {
	*k, err = ParsePublicKey(text)
	return err
}

// ParsePrivateKey reads what PrivateKey.PEM writes.
func ParsePrivateKey(data []byte) (PrivateKey, error) {
	parsed, _ := x509.ParsePKCS8PrivateKey(keyBytes(data)) // every failure gets the message below
	if key, ok := parsed.(ed25519.PrivateKey); ok {
		return PrivateKey{key}, nil
	}
	return PrivateKey{}, problem.Field("key",
		"must be an unencrypted Ed25519 private key that starts with -----BEGIN PRIVATE KEY-----")
}

// ParsePublicKey reads what PublicKey.PEM or PublicKey.String writes.
func ParsePublicKey(data []byte) (PublicKey, error) {
	raw := keyBytes(data)
	if _, err := x509.ParsePKCS8PrivateKey(raw); err == nil {
		return PublicKey{}, problem.Field("public_key", "is a private key; keep that secret, and give the .pub file")
	}
	parsed, _ := x509.ParsePKIXPublicKey(raw) // it may be the bare key
	if key, ok := parsed.(ed25519.PublicKey); ok {
		raw = key
	}
	if len(raw) != ed25519.PublicKeySize || PublicKey(raw) == (PublicKey{}) {
		return PublicKey{}, problem.Field("public_key",
			"must be an Ed25519 public key that starts with -----BEGIN PUBLIC KEY-----, or its 32 bytes in base64")
	}
	return PublicKey(raw), nil
}

// keyBytes reads PEM or bare base64, even where pasting has lost or indented its lines.
func keyBytes(data []byte) []byte {
	text, _ := textfile.DecodeUnchecked(data) // a key is ASCII, and what is not text is no key
	if parts := strings.Split(text, "-----"); len(parts) >= 5 {
		text = parts[2]
	}
	raw, _ := decodeBase64("key", strings.Join(strings.Fields(text), ""))
	return raw
}
