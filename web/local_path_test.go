package web

import (
	"net/url"
	"strings"
	"testing"
)

// asBrowsersRead drops what they drop from an address, and turns the backslashes that they turn.
var asBrowsersRead = strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/")

func FuzzLocalPath(f *testing.F) {
	for _, seed := range []string{"/reviews/1?tab=a#b", "//example.org", `/\example.org`, "/\t/example.org",
		"https://example.org", "/%2f", "/.//example.org", "*", "/?\r\nSet-Cookie: a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		path := localPath(address)
		read := asBrowsersRead.Replace(path)
		isLocal := strings.HasPrefix(read, "/") && !strings.HasPrefix(read, "//")
		if (path != address && path != "/") || !isLocal || strings.ContainsAny(path, "\r\n\x00") {
			t.Fatalf("%q became %q", address, path)
		}
		if parsed, err := url.Parse(read); err == nil && (parsed.Host != "" || parsed.Scheme != "") {
			t.Fatalf("%q leads to %s", address, parsed.Host)
		}
		if own := "/audit?" + (url.Values{"q": {address}}).Encode(); localPath(own) != own {
			t.Fatalf("the console's own link %q was refused", own)
		}
	})
}
