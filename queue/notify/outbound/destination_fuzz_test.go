package outbound

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
)

// A destination is checked and shown without its secrets, and its server cannot ask for an endless pause.
// Nothing is connected to.
func FuzzDestination(f *testing.F) {
	f.Add(uint8(0), "https://hooks.example.org/services/", "", "30")
	f.Add(uint8(1), "http://dana@[::1]:8080/?key=", "", "Fri, 31 Dec 9999 23:59:59 GMT")
	f.Add(uint8(2), "smtp.example.org:587", "Dana <dana@example.org>, eli@example.org", "-1")
	f.Add(uint8(3), "https://example.org/", "", "99999999999")
	f.Fuzz(func(t *testing.T, kind uint8, address, mailboxes, pause string) {
		const token = "T0KEN"
		if strings.Contains(address+mailboxes, token) {
			t.Skip()
		}
		d := Destination{
			Kind:     Kinds[int(kind)%len(Kinds)],
			URL:      address + "/" + token,
			Secret:   secretPrefix + strings.Repeat(token, 8),
			Server:   address,
			Security: StartTLS,
			Username: "sluice",
			From:     "sluice@example.org",
			To:       mailboxes,
		}
		switch err := d.Validate(); {
		case err != nil:
			if problem.Code(err) == "" || strings.Contains(err.Error(), token) {
				t.Fatalf("the error is not fit to show: %v", err)
			}
		case d.Kind == Email:
			host, port := d.hostAndPort()
			if host == "" || port < 1 || port > 65535 || strings.ContainsAny(d.Server+d.To, "\r\n") {
				t.Fatalf("%+v is accepted", d)
			}
		default:
			parsed, _ := url.Parse(d.URL) // it is valid
			shown := d.Public()
			echo := d.redact(parsed.RequestURI() + " " + d.Secret)
			if parsed.Hostname() == "" || strings.Contains(shown.URL+shown.Secret+echo, token) {
				t.Fatalf("%+v is accepted, and shown as %+v", d, shown)
			}
		}
		if wait := retryAfter(pause, time.Unix(1e9, 0)); wait < 0 || wait > maxPause {
			t.Fatalf("Retry-After: %q is a pause of %s", pause, wait)
		}
	})
}
