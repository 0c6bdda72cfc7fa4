package outbound

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"net"
	"net/mail"
	"net/url"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
)

// Kind is the protocol that a destination speaks.
type Kind string

// The kinds.
const (
	Webhook   Kind = "webhook"
	Slack     Kind = "slack"
	PagerDuty Kind = "pagerduty"
	Email     Kind = "email"
)

// Kinds lists them all.
var Kinds = []Kind{Slack, PagerDuty, Email, Webhook}

// How the connection to a mail server is protected.
const (
	StartTLS    = "starttls" // required, never merely tried
	ImplicitTLS = "tls"
	NoTLS       = "none"
)

const (
	secretPrefix  = "whsec_"
	maxRecipients = 50
)

// Destination is where a channel sends. Its URL and Secret are never logged or shown.
type Destination struct {
	Kind Kind   `json:"kind"`
	URL  string `json:"url,omitempty"`
	// Secret is a webhook's signing secret, PagerDuty's routing key, or the mail server's password.
	Secret string `json:"secret,omitempty"`

	Server   string `json:"server,omitempty"` // host:port
	Security string `json:"security,omitempty"`
	Username string `json:"username,omitempty"`
	From     string `json:"from,omitempty"`
	To       string `json:"to,omitempty"` // separated by commas
}

// NewSigningSecret makes a secret for a webhook.
func NewSigningSecret() string {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // never fails
	return secretPrefix + base64.StdEncoding.EncodeToString(key)
}

// Public is the destination without its secrets: of the URL, only the scheme and host are left.
func (d Destination) Public() Destination {
	if parsed, err := url.Parse(d.URL); err == nil && d.URL != "" {
		d.URL = parsed.Scheme + "://" + parsed.Host
	}
	d.Secret = ""
	return d
}

// Keeping fills in the secrets that a form left blank. A key or a password is kept only
// for the server that it was given for.
func (d Destination) Keeping(old Destination) Destination {
	d.URL = cmp.Or(d.URL, old.URL)
	if d.Kind == Webhook || (d.URL == old.URL && d.Server == old.Server && d.Username == old.Username) {
		d.Secret = cmp.Or(d.Secret, old.Secret)
	}
	return d
}

// redact hides the destination's secrets in a text, since a server may echo them in its answer.
func (d Destination) redact(text string) string {
	secrets := []string{d.Secret}
	if parsed, err := url.Parse(d.URL); err == nil && parsed.RequestURI() != "/" {
		secrets = append(secrets, parsed.RequestURI())
	}
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	return text
}

// Validate names the first fault, and quotes no secret. It makes no lookup and no connection.
func (d Destination) Validate() error {
	switch d.Kind {
	case Webhook:
		return cmp.Or(d.validateURL(), d.validateSigningSecret())
	case Slack:
		return d.validateURL()
	case PagerDuty:
		return cmp.Or(d.validateURL(), check.Key("secret", d.Secret))
	case Email:
		return cmp.Or(d.validateServer(), d.validateSignIn(), d.validateMailboxes())
	default:
		return check.OneOf("kind", d.Kind, Kinds...)
	}
}

func (d Destination) validateURL() error {
	if err := check.WebURL("url", d.URL); err != nil {
		return err
	}
	parsed, _ := url.Parse(d.URL) // WebURL has parsed it, so this cannot fail.
	return validateHost("url", parsed.Hostname())
}

func validateHost(field, host string) error {
	if err := checkHost(host); err != nil {
		return problem.Field(field, "names %v", err)
	}
	return nil
}

func (d Destination) validateSigningSecret() error {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(d.Secret, secretPrefix))
	if err != nil || len(key) < 24 || len(key) > 64 {
		return problem.Field("secret",
			"must be %s and 24 to 64 bytes in base64; leave it empty and Sluice makes one", secretPrefix)
	}
	return nil
}

// hostAndPort splits Server. The port is 0 if there is no such thing in it.
func (d Destination) hostAndPort() (string, int) {
	host, port, _ := net.SplitHostPort(d.Server)
	number, _ := strconv.Atoi(port)
	return host, number
}

func (d Destination) validateServer() error {
	host, port := d.hostAndPort()
	if host == "" || port < 1 || port > 65535 || strings.ContainsAny(host, "/@ ") {
		return problem.Field("server", "must be a host and a port, such as smtp.example.org:587")
	}
	return cmp.Or(
		check.Key("server", d.Server),
		validateHost("server", host),
		check.OneOf("security", d.Security, StartTLS, ImplicitTLS, NoTLS),
	)
}

func (d Destination) validateSignIn() error {
	switch host, _ := d.hostAndPort(); {
	case d.Username == "" && d.Secret != "":
		return problem.Field("username", "is required with a password")
	case d.Username == "":
		return nil
	case d.Secret == "":
		return problem.Field("secret", "is required: the password for this username at this server")
	case d.Security == NoTLS && !isLoopback(host):
		return problem.Field("security", "must be starttls or tls, or the password would cross the network in the clear")
	default:
		return cmp.Or(check.Key("username", d.Username), check.Line("secret", d.Secret, 4096))
	}
}

func (d Destination) validateMailboxes() error {
	if _, err := mail.ParseAddress(d.From); err != nil {
		return problem.Field("from", "must be one e-mail address, such as Sluice <sluice@example.org>")
	}
	recipients, err := mail.ParseAddressList(d.To)
	if err != nil || len(recipients) == 0 {
		return problem.Field("to", "must be e-mail addresses, separated by commas")
	}
	return cmp.Or(
		check.Key("from", d.From),
		check.Line("to", d.To, check.MaxNote),
		check.Count("to", len(recipients), maxRecipients),
	)
}
