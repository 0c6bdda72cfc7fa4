package gateway

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

func TestNoCutOfAStreamLetsASecretThrough(t *testing.T) {
	t.Parallel()
	values := []string{"abab1", "bab1bb", "1bb1"}
	s := newSecrets(values)
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var text string
		var pieces []io.Reader
		for range random.IntN(20) {
			piece := []string{"a", "b", "ab", "1", "bb", "bab", " "}[random.IntN(7)]
			text += piece
			pieces = append(pieces, strings.NewReader(piece))
		}
		got, err := io.ReadAll(s.hideInStream(io.MultiReader(pieces...)))
		if err != nil || string(got) != s.hideInText(text) {
			t.Fatalf("%q came out as %q, %v; whole, it gives %q", text, got, err, s.hideInText(text))
		}
		for _, value := range values {
			if strings.Contains(string(got), value) {
				t.Fatalf("%q came out as %q", text, got)
			}
		}
	}
}

func TestAStreamThatBreaksDropsTheStartOfASecret(t *testing.T) {
	t.Parallel()
	broken := io.MultiReader(strings.NewReader("data: 1\n\nsk_live_12"), iotest.ErrReader(io.ErrUnexpectedEOF))
	got, err := io.ReadAll(newSecrets([]string{"sk_live_123"}).hideInStream(broken))
	if string(got) != "data: 1\n\n" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q, %v", got, err)
	}
}
