package gateway

import (
	"encoding/json"
	"log/slog"
	"strings"
	"testing"
)

func TestAnOverlongMessageIsReadInBoundedMemory(t *testing.T) {
	for _, filler := range []string{"x", `","`, `"],["`} {
		for _, start := range []string{"", `{"result":{"content":[["`} {
			var b messageBuffer
			_, _ = b.Write([]byte(start))
			piece := []byte(strings.Repeat(filler, 1<<20/len(filler)))
			for range 18 {
				_, _ = b.Write(piece)
			}
			if kept := b.whole.Cap() + cap(b.outline.text) + cap(b.outline.quoted); kept > 4*maxOutline {
				t.Errorf("%d bytes are kept of %s%s…", kept, start, filler)
			}
		}
	}
}

func TestAnOverlongEventMayHaveManyLines(t *testing.T) {
	var b messageBuffer
	items := strings.Repeat(`data: "`+strings.Repeat("x", 1<<10)+"\",\r\n", 17<<10)
	_, _ = b.Write([]byte("id: 1\r\ndata: {\"result\": {\"content\": [\r\n" + items +
		"data: 0], \"isError\": true},\r\ndata: \"jsonrpc\": \"2.0\", \"id\": 7}\r\n\r\n"))
	got := string(b.event(slog.New(slog.DiscardHandler)))
	if !strings.Contains(got, `"id":7`) || !strings.Contains(got, `"data":{"content":[],"isError":true}`) {
		t.Fatalf("the event became %q", got)
	}
}

func FuzzOutline(f *testing.F) {
	f.Add(`{"result":{"content":[{"text":"\\\"}]\\"}],"isError":true},"id":7}`)
	f.Add(`{"id":7,"result":{"text":"` + strings.Repeat(`\"`, 300) + `","id":8}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var whole, outlined struct {
			ID     int
			Result struct{ IsError bool }
		}
		if len(text) >= maxOutline || json.Unmarshal([]byte(text), &whole) != nil {
			return
		}
		var o outline
		o.add([]byte(text))
		if err := json.Unmarshal(o.text, &outlined); err != nil || outlined != whole {
			t.Fatalf("%s has the outline %s: %v", text, o.text, err)
		}
	})
}
