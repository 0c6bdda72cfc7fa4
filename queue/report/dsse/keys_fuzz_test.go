package dsse_test

import (
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/report/dsse"
)

// No text is both halves of a key. What is read writes back as the same key, and a refusal quotes none of it.
func FuzzKeys(f *testing.F) {
	key := dsse.GenerateKey()
	for _, seed := range []string{
		string(key.PEM()),
		string(key.Public().PEM()),
		key.Public().String(),
		strings.ReplaceAll(string(key.PEM()), "\n", " "),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		private, notPrivate := dsse.ParsePrivateKey(text)
		public, notPublic := dsse.ParsePublicKey(text)
		for _, err := range []error{notPrivate, notPublic} {
			const privateKeyStart = "MC4CAQAw"
			if err != nil && (problem.Code(err) == "" || strings.Contains(err.Error(), privateKeyStart)) {
				t.Fatalf("the error is not fit to show: %v", err)
			}
		}
		switch {
		case notPrivate == nil && notPublic == nil:
			t.Fatal("a private key passes for a public one")
		case notPrivate == nil:
			again, err := dsse.ParsePrivateKey(private.PEM())
			if err != nil || again.Public() != private.Public() {
				t.Fatalf("%s does not read back: %v", private, err)
			}
			public = private.Public()
		case notPublic != nil:
			return
		}
		for _, form := range []string{
			public.String(), string(public.PEM()), strings.ReplaceAll(string(public.PEM()), "\n", "\r\n  "),
		} {
			if again, err := dsse.ParsePublicKey([]byte(form)); err != nil || again != public {
				t.Fatalf("%q reads as %s (%v)", form, again, err)
			}
		}
	})
}
