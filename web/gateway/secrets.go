package gateway

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// hidden takes the place of a secret. It needs no escaping in JSON or in a header.
const hidden = "[hidden]"

// secrets holds every spelling of an upstream's credentials, the longest first.
type secrets [][]byte

// jsonHabits are the characters of a key that the JSON writers of PHP, Java and .NET escape with no need.
var jsonHabits = []*strings.Replacer{
	strings.NewReplacer("/", `\/`),
	strings.NewReplacer("=", `\u003d`),
	strings.NewReplacer("+", `\u002B`),
}

// newSecrets lists the spellings in which a vendor may echo a credential: as it is, in JSON, in a URL and in base64.
func newSecrets(values []string) secrets {
	var spellings []string
	for _, value := range values {
		quoted, _ := json.Marshal(value) // A string always encodes.
		inJSON := string(quoted[1 : len(quoted)-1])
		for _, escape := range jsonHabits {
			spellings = append(spellings, escape.Replace(inJSON))
		}
		spellings = append(spellings,
			value, inJSON, url.QueryEscape(value), url.PathEscape(value),
			base64.RawStdEncoding.EncodeToString([]byte(value)),
			base64.RawStdEncoding.EncodeToString([]byte("Bearer "+value)))
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var all secrets
	for _, spelling := range slices.Compact(spellings) {
		all = append(all, []byte(spelling))
	}
	return all
}

// hide returns data without the secrets. It does not change data, and may return it.
func (s secrets) hide(data []byte) []byte {
	for _, secret := range s {
		if bytes.Contains(data, secret) {
			data = bytes.ReplaceAll(data, secret, []byte(hidden))
		}
	}
	return data
}

func (s secrets) hideInText(text string) string { return string(s.hide([]byte(text))) }

// hideInHeader changes the values in place, and removes a header that has a secret in its name.
func (s secrets) hideInHeader(header http.Header) {
	for name, values := range header {
		inName := func(secret []byte) bool {
			return len(secret) <= len(name) && bytes.Contains(bytes.ToLower([]byte(name)), bytes.ToLower(secret))
		}
		if slices.ContainsFunc(s, inName) {
			delete(header, name)
			continue
		}
		for i, value := range values {
			values[i] = s.hideInText(value)
		}
	}
}

// hideInStream hides the secrets in a stream, wherever its pieces end. It holds back only bytes that could be the
// start of a secret, so a whole server-sent event is never delayed.
func (s secrets) hideInStream(source io.Reader) io.Reader {
	if len(s) == 0 {
		return source
	}
	return &hidingReader{secrets: s, source: source}
}

type hidingReader struct {
	secrets secrets
	source  io.Reader
	ready   []byte // This has been searched, and waits to be read.
	held    []byte // This could be the start of a secret.
	err     error
}

func (h *hidingReader) Read(buffer []byte) (int, error) {
	for len(h.ready) == 0 && h.err == nil && len(buffer) > 0 {
		var n int
		n, h.err = h.source.Read(buffer)
		data := slices.Concat(h.held, buffer[:n])
		end := len(data)
		// If the stream breaks, what was held back is dropped, since it may be most of a secret.
		if h.err != io.EOF { //nolint:errorlint // Only io.EOF itself is a clean end.
			end = h.secrets.safeEnd(data)
		}
		h.ready, h.held = h.secrets.hide(data[:end]), data[end:]
	}
	n := copy(buffer, h.ready)
	h.ready = h.ready[n:]
	if len(h.ready) > 0 {
		return n, nil
	}
	return n, h.err
}

// safeEnd returns the last place at which data can be cut without cutting a secret, whatever comes next.
func (s secrets) safeEnd(data []byte) int {
	end := len(data)
	for start := end - 1; start >= 0 && end-start < len(s[0]); start-- {
		rest := data[start:]
		crossesEnd := func(secret []byte) bool {
			shared := min(len(secret), len(rest))
			return secret[0] == rest[0] && start+len(secret) > end && bytes.Equal(secret[:shared], rest[:shared])
		}
		if slices.ContainsFunc(s, crossesEnd) {
			end = start
		}
	}
	return end
}
