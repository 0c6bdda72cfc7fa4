package lab

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/lab/internal/probe"
)

// Preflight takes an address for loopback only if a program that is handed it would. Nothing is connected to.
func FuzzHostsIn(f *testing.F) {
	for _, seed := range []string{
		"127.0.0.1:8080/a?b#c",
		"dana:secret@localhost/db",
		"[::1]:5432",
		"db.invalid",
		"localhost.invalid/@localhost",
		"db.invalid?user=@localhost",
		"a@localhost@db.invalid",
		"localhost,db.invalid/x",
		"localhostß.invalid",
	} {
		f.Add(seed)
	}
	names := regexp.MustCompile(`^[\pL\d._-]+(,[\pL\d._-]+)*$`)
	f.Fuzz(func(t *testing.T, rest string) {
		address := "http://" + rest
		parsed, err := url.Parse(address)
		if err != nil || strings.ContainsAny(rest, ` "'`) || nextInList.MatchString(rest) {
			t.Skip("it is not one address")
		}
		if _, notIP := netip.ParseAddr(parsed.Hostname()); notIP != nil && !names.MatchString(parsed.Hostname()) {
			t.Skip("it leads nowhere")
		}
		remote := func(host string) bool { return !probe.IsLoopback(host) }
		found := hostsIn("--url=" + address)
		if slices.ContainsFunc(strings.Split(parsed.Hostname(), ","), remote) && !slices.ContainsFunc(found, remote) {
			t.Fatalf("%s is on %q, and preflight sees only %q", address, parsed.Hostname(), found)
		}
	})
}

func TestHostsAreFoundAsPlansWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://dana:p@ss@localhost:5432,[::1]:5433/db?sslmode=disable": "localhost ::1",
		"--peers=http://127.0.0.1:1,https://db.invalid:2":                   "127.0.0.1 db.invalid",
		`curl "http://localhost"; x=[http://127.0.0.1] $(get ws://a_b)`:     "localhost 127.0.0.1 a_b",
		"file:///tmp/x http://:80 http://%s postgres://%2Frun/db":           "",
	} {
		if got := strings.Join(hostsIn(text), " "); got != want {
			t.Errorf("%s has the hosts %q, want %q", text, got, want)
		}
	}
}
