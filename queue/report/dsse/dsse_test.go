package dsse_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/report/dsse"
)

func TestAnyChangedByteBreaksTheSignature(t *testing.T) {
	key := dsse.GenerateKey()
	e, err := dsse.Parse(dsse.Sign(key, "text/plain", []byte("hello world")).JSON())
	if err != nil {
		t.Fatal(err)
	}
	if signer, err := e.Verify(dsse.GenerateKey().Public(), key.Public()); err != nil || signer != key.Public() {
		t.Fatalf("signer %v, error %v", signer, err)
	}
	for _, part := range [][]byte{e.Payload, e.Signatures[0].Sig} {
		for i := range part {
			part[i] ^= 1
			if _, err := e.Verify(key.Public()); !errors.Is(err, dsse.ErrUnverified) {
				t.Fatalf("byte %d changed, and Verify gave %v", i, err)
			}
			part[i] ^= 1
		}
	}
	e.PayloadType = "text/html"
	if _, err := e.Verify(key.Public()); err == nil {
		t.Error("the payload's type is not signed")
	}
}

func TestAnotherSignersEnvelopeVerifies(t *testing.T) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	sig := ed25519.Sign(key, []byte("DSSEv1 1 t 4 \xfb\xff\xfe!"))
	for _, alphabet := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding, base64.RawURLEncoding} {
		const envelope = `{"payloadType":"t","payload":%q,"extra":1,"signatures":[{"keyid":"wrong","sig":%q}]}`
		e, err := dsse.Parse(fmt.Appendf(nil, envelope,
			alphabet.EncodeToString([]byte("\xfb\xff\xfe!")), alphabet.EncodeToString(sig)))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := e.Verify(dsse.PublicKey(key[ed25519.SeedSize:])); err != nil {
			t.Error(err)
		}
	}
}

func TestAmbiguousEnvelopesAreRefused(t *testing.T) {
	for _, text := range []string{
		`{"payloadType":"t","payload":"YQ==","payload":"Yg==","signatures":[{"sig":"YQ=="}]}`,
		`{"payloadType":"t","payload":"YQ==","signatures":[]}`,
		`{"payloadType":"t","payload":"YR==","signatures":[{"sig":"YQ=="}]}`,
	} {
		if _, err := dsse.Parse([]byte(text)); err == nil {
			t.Errorf("accepted %s", text)
		}
	}
}

func TestKeyFiles(t *testing.T) {
	key, path := dsse.GenerateKey(), filepath.Join(t.TempDir(), "lab.key")
	if err := key.WriteFiles(path); err != nil {
		t.Fatal(err)
	}
	if err := dsse.GenerateKey().WriteFiles(path); !errors.Is(err, os.ErrExist) {
		t.Errorf("writing over a key gave %v", err)
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("the private key has mode %v", info.Mode())
	}
	private, _ := os.ReadFile(path)
	if again, err := dsse.ParsePrivateKey(private); err != nil || again.Public() != key.Public() {
		t.Errorf("the private key does not read back: %v", err)
	}
	if _, err := dsse.ParsePublicKey(private); err == nil || !strings.Contains(err.Error(), "is a private key") {
		t.Errorf("a private key in place of a public one gave %v", err)
	}
	public, _ := os.ReadFile(path + ".pub")
	openssl := testenv.Program(t, "openssl")
	fromOpenSSL, err := exec.CommandContext(t.Context(), openssl, "pkey", "-pubout", "-in", path).Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range [][]byte{
		public,
		fromOpenSSL,
		bytes.ReplaceAll(public, []byte("\n"), []byte(" ")),
		[]byte(key.Public().String()),
	} {
		if got, err := dsse.ParsePublicKey(text); err != nil || got != key.Public() {
			t.Errorf("%s does not read back: %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	key := dsse.GenerateKey()
	f.Add(dsse.Sign(key, "t", []byte("payload")).JSON())
	f.Add(key.PEM())
	f.Add(key.Public().PEM())
	f.Fuzz(func(t *testing.T, data []byte) {
		_, notPrivate := dsse.ParsePrivateKey(data)
		if _, notPublic := dsse.ParsePublicKey(data); notPrivate == nil && notPublic == nil {
			t.Fatal("both a private and a public key")
		}
		if e, err := dsse.Parse(data); err == nil {
			if again, err := dsse.Parse(e.JSON()); err != nil || !bytes.Equal(again.Payload, e.Payload) {
				t.Fatalf("does not read back: %v", err)
			}
		}
	})
}
