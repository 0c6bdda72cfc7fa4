// Package dsse signs and verifies Dead Simple Signing Envelopes with Ed25519.
package dsse

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
)

const maxSignatures = 16

// ErrUnverified reports that no signature on an envelope is by any of the given keys.
var ErrUnverified = problem.New(problem.Invalid, "bad_signature",
	"no signature matches a known key: the content was changed after signing, or another key signed it")

// Envelope is a payload with its signatures. The payload is decoded once,
// so the bytes that a caller reads are the bytes that Verify checks.
type Envelope struct {
	PayloadType string
	Payload     []byte
	Signatures  []Signature
}

// Signature is one signer's signature. KeyID is a hint that anybody could have written.
type Signature struct {
	KeyID string
	Sig   []byte
}

// Sign wraps a payload in an envelope.
func Sign(key PrivateKey, payloadType string, payload []byte) *Envelope {
	e := &Envelope{PayloadType: payloadType, Payload: payload}
	e.Signatures = []Signature{{KeyID: key.Public().ID(), Sig: ed25519.Sign(key.key, e.signedBytes())}}
	return e
}

// Verify returns the first of the keys that signed the envelope, or ErrUnverified.
func (e *Envelope) Verify(keys ...PublicKey) (PublicKey, error) {
	message := e.signedBytes()
	for _, key := range keys {
		for _, signature := range e.Signatures {
			if key != (PublicKey{}) && ed25519.Verify(key[:], message, signature.Sig) {
				return key, nil
			}
		}
	}
	return PublicKey{}, ErrUnverified
}

func (e *Envelope) signedBytes() []byte {
	return fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(e.PayloadType), e.PayloadType, len(e.Payload), e.Payload)
}

type wireEnvelope struct {
	PayloadType string          `json:"payloadType"`
	Payload     string          `json:"payload"`
	Signatures  []wireSignature `json:"signatures"`
}

type wireSignature struct {
	KeyID string `json:"keyid"`
	Sig   string `json:"sig"`
}

// JSON is the envelope as a file. It holds nothing that Parse ignored.
func (e *Envelope) JSON() []byte {
	wire := wireEnvelope{PayloadType: e.PayloadType, Payload: base64.StdEncoding.EncodeToString(e.Payload)}
	for _, signature := range e.Signatures {
		wire.Signatures = append(wire.Signatures, wireSignature{
			signature.KeyID, base64.StdEncoding.EncodeToString(signature.Sig),
		})
	}
	data, _ := json.MarshalIndent(wire, "", "  ") // strings always encode
	return append(data, '\n')
}

// Parse reads an envelope without verifying it. As the specification asks, it ignores unknown fields.
func Parse(data []byte) (*Envelope, error) {
	if err := exactjson.Check(data); err != nil {
		return nil, err
	}
	var wire wireEnvelope
	if json.Unmarshal(data, &wire) != nil {
		return nil, problem.New(problem.Malformed, "malformed",
			"an envelope has payloadType and payload as strings, and a list of signatures")
	}
	if err := check.Between("the number of signatures", len(wire.Signatures), 1, maxSignatures); err != nil {
		return nil, err
	}
	payload, err := decodeBase64("payload", wire.Payload)
	if err != nil {
		return nil, err
	}
	e := &Envelope{PayloadType: wire.PayloadType, Payload: payload}
	for i, signature := range wire.Signatures {
		field := fmt.Sprintf("signatures[%d]", i)
		sig, err := decodeBase64(field+".sig", signature.Sig)
		if err != nil {
			return nil, err
		}
		if err := check.Line(field+".keyid", signature.KeyID, check.MaxKey); err != nil {
			return nil, err
		}
		e.Signatures = append(e.Signatures, Signature{KeyID: signature.KeyID, Sig: sig})
	}
	return e, nil
}

var toStandardAlphabet = strings.NewReplacer("-", "+", "_", "/")

func decodeBase64(field, text string) ([]byte, error) {
	data, err := base64.RawStdEncoding.Strict().DecodeString(toStandardAlphabet.Replace(strings.TrimRight(text, "=")))
	if err != nil || len(data) == 0 {
		return nil, problem.Field(field, "must be base64, and not empty")
	}
	return data, nil
}
