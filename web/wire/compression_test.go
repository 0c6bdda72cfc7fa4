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
		for _, size := range []int{2, smallBody + 1, MaxJSON} {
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

// The headers of zstd frames.
const (
	zstdMagic      = "\x28\xb5\x2f\xfd"
	largestWindow  = zstdMagic + "\x00\x68"             // 8 MiB
	hugeWindow     = zstdMagic + "\x00\x98"             // 512 MiB
	hugeOneSegment = zstdMagic + "\xa0\x00\x00\x00\x20" // Its window is the size that it claims, which is 512 MiB.
)

// zstdRuns is a frame of blocks that each repeat one byte.
func zstdRuns(start string, blocks, length int) []byte {
	frame := []byte(start)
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
		"the largest window":        {zstdRuns(largestWindow, 1, 10), ""},
		"a huge window":             {zstdRuns(hugeWindow, 1, 10), "malformed"},
		"a huge claimed size":       {zstdRuns(hugeOneSegment, 1, 10), "malformed"},
		"a gigabyte in one frame":   {zstdRuns(largestWindow, 8192, block), "too_large"},
		"a gigabyte in many frames": {bytes.Repeat(zstdRuns(largestWindow, 1, block), 8192), "too_large"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := ReadBody(postEncoded("zstd", c.sent), MaxJSON)
		runtime.ReadMemStats(&after)
		taken := after.TotalAlloc - before.TotalAlloc
		if problem.Code(err) != c.code || taken > zstdDecoderSize+copiesOfBody*MaxJSON {
			t.Errorf("%s: got %v after %d bytes", name, err, taken)
		}
	}
}

func TestZstdWaitsForMemoryAndCountsForWhatItInflatesTo(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		largest := zstdRuns(largestWindow, 128, MaxFile/128)
		send := func() *call { return f.start(agent("a"), postEncoded("zstd", largest)) }
		first, second := send(), send()
		f.expect("read", first)
		f.expect("waiting", second)
		first.exchange.Answering()
		f.expect("read", second)
	})
}
