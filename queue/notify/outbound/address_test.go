package outbound

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"
)

// These tests call the checks alone. Nothing here looks up a name or opens a socket.

func TestLinkLocalAndMetadataAddressesAreRefusedWhenSavedAndWhenResolved(t *testing.T) {
	t.Parallel()
	control := NewSender().dialer.Control
	for host, forbidden := range map[string]bool{
		"169.254.169.254":        true,
		"169.254.0.1":            true,
		"::ffff:169.254.169.254": true,
		"::ffff:a9fe:a9fe":       true,
		"64:ff9b::a9fe:a9fe":     true,
		"fe80::1":                true,
		"fe80::1%eth0":           true,
		"ff02::1":                true,
		"fd00:ec2::254":          true,
		"fd20:ce::254":           true,
		"100.100.100.200":        true,
		"168.63.129.16":          true,
		"192.0.0.192":            true,
		"127.0.0.1":              false,
		"::1":                    false,
		"10.0.0.7":               false,
		"192.0.2.1":              false,
		"fd12::1":                false,
		"64:ff9b::c000:201":      false,
	} {
		address := net.JoinHostPort(host, "80")
		if err := control("tcp", address, nil); errors.Is(err, errForbiddenAddress) != forbidden {
			t.Errorf("the check at connection time says %v of %s", err, host)
		}
		for _, to := range []Destination{
			{Kind: Slack, URL: "http://" + strings.ReplaceAll(address, "%", "%25")},
			{Kind: Email, Server: address, Security: StartTLS, From: "a@example.org", To: "b@example.org"},
		} {
			if err := to.Validate(); (err != nil) != forbidden {
				t.Errorf("the check of the form says %v of %+v", err, to)
			}
		}
	}
}

func TestABadDestinationNamesItsFieldAndQuotesNoSecret(t *testing.T) {
	t.Parallel()
	mail := func(change func(*Destination)) Destination {
		to := Destination{
			Kind:     Email,
			Server:   "smtp.example.org:587",
			Security: StartTLS,
			From:     "a@example.org",
			To:       "b@example.org",
		}
		change(&to)
		return to
	}
	for cause, to := range map[string]Destination{
		"kind must be one of":     {Kind: "sms"},
		"url must be an http":     {Kind: Slack, URL: "example.org/private"},
		"url names a link-local":  {Kind: Slack, URL: "http://Metadata.Google.Internal./private"},
		"secret must be whsec_":   {Kind: Webhook, URL: "https://example.org", Secret: "private"},
		"secret is required":      {Kind: PagerDuty, URL: "https://example.org"},
		"server must be a host":   mail(func(d *Destination) { d.Server = "smtp.example.org" }),
		"to must be e-mail":       mail(func(d *Destination) { d.To = "b@example.org\r\nBcc: c@example.org" }),
		"from must be one e-mail": mail(func(d *Destination) { d.From = "Sluice" }),
		"username is required":    mail(func(d *Destination) { d.Secret = "private" }),
		"in the clear": mail(func(d *Destination) {
			d.Username, d.Secret = "a", "private"
			d.Security = NoTLS
		}),
	} {
		if said := fmt.Sprint(to.Validate()); !strings.Contains(said, cause) || strings.Contains(said, "private") {
			t.Errorf("got %q, want %q", said, cause)
		}
	}
}

func TestRetryAfterIsSecondsOrADateAndIsBounded(t *testing.T) {
	t.Parallel()
	now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"":                              0,
		"soon":                          0,
		"-5":                            0,
		"30":                            30 * time.Second,
		"999999999":                     time.Hour,
		"Tue, 05 Jan 2027 09:02:00 GMT": 2 * time.Minute,
	} {
		if got := retryAfter(value, now); got != want {
			t.Errorf("%q is %v, want %v", value, got, want)
		}
	}
}
