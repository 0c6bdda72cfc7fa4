package notifytest

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/sluice-console/sluice/queue/notify/outbound"
)

// MailPassword is the one that a mail server accepts, with any username.
const MailPassword = "private-password"

// Mail is one that a mail server accepted.
type Mail struct {
	User       string
	Recipients []string
	Data       string
}

// MailServer is a real SMTP server.
type MailServer struct {
	Destination outbound.Destination
	Certificate *x509.Certificate
	Inbox       chan Mail // holds up to ten

	answers *sync.Map // from a mailbox to its SMTP code
}

// Answer gives a mailbox a code from now on. With 0 it is accepted.
func (m MailServer) Answer(mailbox string, code int) { m.answers.Store(mailbox, code) }

// MailTo is a destination with two recipients.
func MailTo(server, security string) outbound.Destination {
	return outbound.Destination{
		Kind:     outbound.Email,
		Server:   server,
		Security: security,
		From:     "Sluice <sluice@example.org>",
		To:       "a@example.org, Zoë <z@example.org>",
	}
}

// Listen listens on loopback until the test ends.
func Listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// NewMailServer serves until the test ends. It refuses the mailboxes "full" for now and "nobody" for good.
func NewMailServer(t testing.TB, security string) MailServer {
	t.Helper()
	inbox := make(chan Mail, 10)
	listener := Listen(t)
	answers := &sync.Map{}
	answers.Store("full@example.org", 452)
	answers.Store("nobody@example.org", 550)
	newSession := func(*smtp.Conn) (smtp.Session, error) { return &mailSession{inbox: inbox, answers: answers}, nil }
	server := smtp.NewServer(smtp.BackendFunc(newSession))
	server.ErrorLog = log.New(io.Discard, "", 0)
	certified := httptest.NewTLSServer(nil) // for its certificate, which is good for loopback
	certified.Close()
	config := &tls.Config{Certificates: certified.TLS.Certificates}
	switch security {
	case outbound.StartTLS:
		server.TLSConfig = config
	case outbound.ImplicitTLS:
		listener = tls.NewListener(listener, config)
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	t.Cleanup(func() {
		_ = errors.Join(server.Close(), listener.Close())
		serving.Wait()
	})
	return MailServer{
		Destination: MailTo(listener.Addr().String(), security),
		Certificate: certified.Certificate(),
		Inbox:       inbox,
		answers:     answers,
	}
}

type mailSession struct {
	mail    Mail
	inbox   chan Mail
	answers *sync.Map
}

func (*mailSession) Reset()                               {}
func (*mailSession) Logout() error                        { return nil }
func (*mailSession) Mail(string, *smtp.MailOptions) error { return nil }
func (*mailSession) AuthMechanisms() []string             { return []string{sasl.Plain} }

func (s *mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		s.mail.User = user
		if password != MailPassword {
			return &smtp.SMTPError{Code: 535, Message: password + " is wrong"}
		}
		return nil
	}), nil
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	answer, _ := s.answers.Load(to)
	if code, _ := answer.(int); code != 0 {
		return &smtp.SMTPError{Code: code, Message: "not for " + to}
	}
	s.mail.Recipients = append(s.mail.Recipients, to)
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	data, err := io.ReadAll(r)
	s.mail.Data = string(data)
	s.inbox <- s.mail
	return err
}
