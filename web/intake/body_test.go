package intake_test

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/web/intake"
)

func gzipped(t *testing.T, content []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	if _, err := compressor.Write(content); err != nil || compressor.Close() != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func readBody(t *testing.T, sent *bytes.Reader, encoding string) ([]byte, error) {
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", sent)
	request.Header.Set("Content-Encoding", encoding)
	return intake.ReadBody(request)
}

func TestACompressedBodyPastTheLimitIsNotInflatedWhole(t *testing.T) {
	mebibyte := gzipped(t, make([]byte, 1<<20))
	sent := bytes.NewReader(bytes.Repeat(mebibyte, 4096)) // 4 GiB once inflated
	if _, err := readBody(t, sent, "gzip"); problem.Code(err) != "too_large" {
		t.Fatalf("got %v", err)
	}
	if read := int(sent.Size()) - sent.Len(); read > 25*len(mebibyte) {
		t.Errorf("about %d MiB were inflated", read/len(mebibyte))
	}
	if body, err := readBody(t, bytes.NewReader(bytes.Repeat(mebibyte, 16)), "GZIP"); err != nil || len(body) != intake.MaxBody {
		t.Errorf("a body at the limit gave %d bytes, %v", len(body), err)
	}
}

func TestABodyThatIsNotAsItsEncodingSaysIsMalformed(t *testing.T) {
	whole := gzipped(t, []byte(mixedAlerts))
	for encoding, sent := range map[string][]byte{"gzip": []byte("{}"), "x-gzip": whole[:len(whole)-9], "zstd": whole} {
		if _, err := readBody(t, bytes.NewReader(sent), encoding); problem.Code(err) != "malformed" {
			t.Errorf("%s: got %v", encoding, err)
		}
	}
}
