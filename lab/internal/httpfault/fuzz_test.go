package httpfault

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"
)

func cut(stream io.Reader, endings []string, whole int) (passed []byte, fired bool, err error) {
	events := bufio.NewScanner(stream)
	events.Buffer(nil, maxBody)
	events.Split(after(endings...))
	passed, err = io.ReadAll(&cutBody{events: events, whole: whole, cutting: func() { fired = true }})
	return passed, fired, err
}

// A stream passes whole, or breaks after just so many events and short of the next one's end, however its bytes arrive.
func FuzzCutStream(f *testing.F) {
	for _, seed := range []string{
		"data: a\n\ndata: b\n\n", "id: 1\r\ndata: a\r\n\r\ndata: b", "a\r\rb\r\r", "{}\n{}\n", "\n\n\n",
	} {
		f.Add([]byte(seed), uint8(1), true)
		f.Add([]byte(seed), uint8(0), false)
	}
	f.Fuzz(func(t *testing.T, stream []byte, whole uint8, asEvents bool) {
		endings := []string{"\n"}
		if asEvents {
			endings = eventEndings
		}
		passed, fired, err := cut(bytes.NewReader(stream), endings, int(whole))
		if fired != errors.Is(err, errDrop) || !bytes.HasPrefix(stream, passed) || fired == (len(passed) == len(stream)) {
			t.Fatalf("%q passed, fired is %t, and the error is %v", passed, fired, err)
		}
		trickled, _, _ := cut(iotest.OneByteReader(bytes.NewReader(stream)), endings, int(whole))
		if !bytes.Equal(trickled, passed) {
			t.Fatalf("%q passes at once, and %q byte by byte", passed, trickled)
		}
		if !asEvents && fired && bytes.Count(passed, []byte("\n")) != int(whole) {
			t.Fatalf("%q is not %d whole lines", passed, whole)
		}
	})
}
