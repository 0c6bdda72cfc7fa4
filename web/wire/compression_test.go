package wire

import (
	"bytes"
	"compress/zlib"
	"net/http"
	"runtime"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice-console/sluice/internal/problem"
)

// compressors write as the OpenTelemetry Collector does. Their options are valid, and a Buffer does not fail.
var compressors = map[string]func([]byte) []byte{
	"gzip": deflated,
	"deflate": func(data []byte) []byte {
		var out bytes.Buffer
		w, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed)
		_, _ = w.Write(data)
		_ = w.Close()
		return out.Bytes()
	},
	"zstd": func(data []byte) []byte {
		var out bytes.Buffer
		w, _ := zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
		_, _ = w.Write(data)
		_ = w.Close()
		return out.Bytes()
	},
}

func postEncoded(encoding string, sent []byte) *http.Request {
	r := post("/v1/traces", sent)
	r.Header.Set("Content-Encoding", encoding)
	return r
}

func TestEachCompressionIsReadUpToTheLimitAndRefusedWhenDamaged(t *testing.T) {
	t.Parallel()
	text := bytes.Repeat([]byte("some spans, "), MaxJSON/10)
	for encoding, compress := range compressors {
		for _, size := range []int{2, firstZstdRoom, firstZstdRoom + 1, MaxJSON} {
			body, err := ReadBody(postEncoded(encoding, compress(text[:size])), MaxJSON)
			if err != nil || !bytes.Equal(body, text[:size]) {
				t.Errorf("%s: %d bytes of %d were read: %v", encoding, len(body), size, err)
			}
		}
		whole := compress(text[:MaxJSON+1])
		if _, err := ReadBody(postEncoded(encoding, whole), MaxJSON); problem.Code(err) != "too_large" {
			t.Errorf("%s: one byte too many gave %v", encoding, err)
		}
		for _, damaged := range [][]byte{[]byte("{}{}{}"), compress(text[:1000])[:20]} {
			if _, err := ReadBody(postEncoded(encoding, damaged), MaxJSON); problem.Code(err) != "malformed" {
				t.Errorf("%s: %q gave %v", encoding, damaged, err)
			}
		}
	}
}

// zstdRuns is a frame that asks for a window of 512 MiB, and holds blocks that each repeat one byte.
func zstdRuns(blocks, length int) []byte {
	frame := []byte{0x28, 0xb5, 0x2f, 0xfd, 0, 19 << 3}
	for i := range blocks {
		const runBlock, lastBlock = 2, 1
		header := length<<3 | runBlock
		if i == blocks-1 {
			header |= lastBlock
		}
		frame = append(frame, byte(header), byte(header>>8), byte(header>>16), ' ')
	}
	return frame
}

// It is not parallel, since it counts all that the process allocates.
func TestAZstdSenderCannotChooseHowMuchMemoryIsTaken(t *testing.T) {
	const block = 128 << 10
	for name, c := range map[string]struct {
		sent []byte
		code string
	}{
		"a huge window for a small body": {zstdRuns(1, 10), ""},
		"a gigabyte in one frame":        {zstdRuns(8192, block), "too_large"},
		"a gigabyte in many frames":      {bytes.Repeat(zstdRuns(1, block), 8192), "too_large"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := ReadBody(postEncoded("zstd", c.sent), MaxJSON)
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; problem.Code(err) != c.code || taken > 5*MaxJSON {
			t.Errorf("%s: got %v after %d bytes", name, err, taken)
		}
	}
}

func TestZstdWaitsForMemoryAndCountsForWhatItInflatesTo(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		send := func() *call { return f.start(agent("a"), postEncoded("zstd", zstdRuns(128, MaxFile/128))) }
		first, second := send(), send()
		f.expect("read", first)
		f.expect("waiting", second)
		first.exchange.Answering()
		f.expect("read", second)
	})
}
