package checkpoint_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/sluice-console/sluice/queue/checkpoint"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKey(t *testing.T) (key checkpoint.Key, public string) {
	t.Helper()
	private, public, err := checkpoint.GenerateKey()
	if err != nil {
		t.Fatal(err)
	}
	return must(checkpoint.ParseKey([]byte(private + "\r\n"))), public
}

var sample = checkpoint.Checkpoint{
	Project: "default",
	Length:  42,
	Hash:    bytes.Repeat([]byte{0xab}, 32),
	Time:    time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC),
}

func TestACheckpointIsAnOrdinarySignedNote(t *testing.T) {
	key, public := newKey(t)
	opened := must(note.Open([]byte(must(key.Sign(sample))), note.VerifierList(must(note.NewVerifier(public)))))
	want := "sluice checkpoint v1\nproject default\nlength 42\nhash " + strings.Repeat("ab", 32) +
		"\ntime 2027-01-05T09:00:00Z\n"
	if opened.Text != want {
		t.Errorf("the text is %q", opened.Text)
	}
}

func TestCheckpointsOfSeveralKeysSurviveCopying(t *testing.T) {
	first, firstPublic := newKey(t)
	second, secondPublic := newKey(t)
	keys := must(checkpoint.ParsePublicKeys([]byte(firstPublic + "\n" + secondPublic + "\n" + firstPublic)))
	pasted := "\n" + must(first.Sign(sample)) + "\n\n" + strings.TrimSpace(must(second.Sign(sample)))
	opened := must(checkpoint.Open(strings.ReplaceAll(pasted, "\n", "\r\n"), keys))
	if !reflect.DeepEqual(opened, []checkpoint.Checkpoint{sample, sample}) {
		t.Errorf("got %+v", opened)
	}
}

func TestOnlyWhatATrustedKeySignedIsRead(t *testing.T) {
	key, public := newKey(t)
	other, _ := newKey(t)
	keys := must(checkpoint.ParsePublicKeys([]byte(public)))
	signed := must(key.Sign(sample))
	unsigned, _, _ := strings.Cut(signed, "\n\n")
	for text, want := range map[string]string{
		"":                                "must start with",
		"hello\n" + signed:                "must start with",
		unsigned:                          "is not whole",
		signed + "more":                   "is not whole",
		signed + must(other.Sign(sample)): "checkpoint 2 was signed with another key",
		strings.Replace(signed, "length 42", "length 41", 1): "was changed",
	} {
		if _, err := checkpoint.Open(text, keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestTheHalvesOfAKeyCannotBeMixedUp(t *testing.T) {
	private, public, err := checkpoint.GenerateKey()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := checkpoint.ParseKey([]byte(public)); err == nil {
		t.Error("a public key can sign")
	}
	for _, text := range []string{private, "", "words"} {
		if _, err := checkpoint.ParsePublicKeys([]byte(text)); err == nil || strings.Contains(err.Error(), private) {
			t.Errorf("got %v", err)
		}
	}
}
