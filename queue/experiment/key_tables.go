package experiment

import (
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/store"
)

// SigningKey is the public half of a key whose reports the project trusts, or did.
type SigningKey struct {
	KeyRegistered
	ID         string `json:"id"`
	Registered Act    `json:"registered"`
	Revoked    *Act   `json:"revoked,omitempty"`
}

// Active reports whether this is a registered key that has not been revoked.
func (k SigningKey) Active() bool { return k.ID != "" && k.Revoked == nil }

// KeyRegistered records a new key. Its fingerprint is the subject.
type KeyRegistered struct {
	Name      string         `json:"name"`
	PublicKey dsse.PublicKey `json:"public_key"`
	Owner     string         `json:"owner,omitempty"`
}

// KeyRevoked records that a key is no longer trusted.
type KeyRevoked struct {
	Name   string `json:"name"`
	Reason string `json:"reason,omitempty"`
}

func (KeyRegistered) EventType() string  { return "signing_key.registered" }
func (KeyRevoked) EventType() string     { return "signing_key.revoked" }
func (e KeyRegistered) Describe() string { return "registered the signing key " + e.Name }
func (e KeyRevoked) Describe() string {
	return store.WithNote("revoked the signing key "+e.Name, e.Reason)
}

func registerKeys(schema *store.Schema) {
	schema.Tables("signing_keys")
	store.Project(schema, func(w store.Writer, e store.Event, registered KeyRegistered) error {
		key := SigningKey{KeyRegistered: registered, ID: e.Subject, Registered: *actOf(e, "")}
		return w.Exec("INSERT INTO signing_keys VALUES (?, ?, ?, 0, ?)", e.Stream, key.ID, key.Name, store.JSON(key))
	})
	store.Project(schema, func(w store.Writer, e store.Event, revoked KeyRevoked) error {
		key, err := recordsAt(w, e).key(e.Subject)
		if err != nil {
			return err
		}
		key.Revoked = actOf(e, revoked.Reason)
		const update = "UPDATE signing_keys SET revoked = 1, record = ? WHERE project = ? AND id = ?"
		return w.Exec(update, store.JSON(key), e.Stream, key.ID)
	})
}

func (r records) key(id string) (SigningKey, error) {
	return selectByID[SigningKey](r, "signing_keys", "signing key", id)
}

func (r records) activeKeys() ([]SigningKey, error) {
	return selectAll[SigningKey](r, "signing_keys", "revoked = 0 ORDER BY name")
}

// keyOf finds the registered key that signed a report. It is zero if none did.
func (r records) keyOf(signed Report) (SigningKey, error) {
	if signed.Signature == nil || signed.Signature.KeyID == "" {
		return SigningKey{}, nil
	}
	return r.key(signed.Signature.KeyID)
}
