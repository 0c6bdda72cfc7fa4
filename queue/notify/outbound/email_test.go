package outbound_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/sluice-console/sluice/queue/notify/outbound"
)

const mailPassword = "private-password"

func mailTo(server, security string) outbound.Destination {
	return outbound.Destination{Kind: outbound.Email, Server: server, Security: security, From: "Sluice <sluice@example.org>", To: "a@example.org, Zoë <z@example.org>"}
}

type receivedMail struct {
	user       string
	recipients []string
	data       string
}

// mailSession refuses the mailboxes "full" for now and "nobody" for good.
type mailSession struct {
	receivedMail
	inbox chan receivedMail
}

func (*mailSession) Reset()                               {}
func (*mailSession) Logout() error                        { return nil }
func (*mailSession) Mail(string, *smtp.MailOptions) error { return nil }
func (*mailSession) AuthMechanisms() []string             { return []string{sasl.Plain} }

func (s *mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.user = user; password != mailPassword {
			return &smtp.SMTPError{Code: 535, Message: password + " is wrong"}
		}
		return nil
	}), nil
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	if code := map[string]int{"full@example.org": 452, "nobody@example.org": 550}[to]; code != 0 {
		return &smtp.SMTPError{Code: code, Message: "not for " + to}
	}
	s.recipients = append(s.recipients, to)
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	data, err := io.ReadAll(r)
	s.data = string(data)
	s.inbox <- s.receivedMail
	return err
}

func listenOnLoopback(t *testing.T) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// startMailServer returns a destination at a new SMTP server, and a sender that trusts it.
func startMailServer(t *testing.T, security string) (outbound.Destination, *outbound.Sender, chan receivedMail) {
	t.Helper()
	inbox, sender, listener := make(chan receivedMail, 10), outbound.NewSender(), listenOnLoopback(t)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailSession{inbox: inbox}, nil }))
	server.ErrorLog = log.New(io.Discard, "", 0)
	certified := httptest.NewTLSServer(nil) // for its certificate, which is good for loopback
	certified.Close()
	sender.Trust(certified.Certificate())
	switch config := (&tls.Config{Certificates: certified.TLS.Certificates}); security {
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
	return mailTo(listener.Addr().String(), security), sender, inbox
}

func TestMailArrivesOverTLSWithAPassword(t *testing.T) {
	t.Parallel()
	for _, security := range []string{outbound.StartTLS, outbound.ImplicitTLS} {
		to, sender, inbox := startMailServer(t, security)
		to.Username, to.Secret = "sluice", mailPassword
		want(t, outbound.NewSender().Send(t.Context(), to, letter("Publish")), outbound.TryAgain, "certificate")
		want(t, sender.Send(t.Context(), to, letter("Publish")), outbound.Accepted, "accepted by")
		if got := <-inbox; got.user != "sluice" || !strings.Contains(got.data, "Message-ID: <d1@example.org>") {
			t.Errorf("%s: got %+v", security, got)
		}
		to.Secret = "mistyped"
		want(t, sender.Send(t.Context(), to, letter("Publish")), outbound.Refused, "[hidden] is wrong")
	}
}

func TestAnAgentsTextStaysTextInMailHeaders(t *testing.T) {
	t.Parallel()
	to, sender, inbox := startMailServer(t, outbound.NoTLS)
	for written, shown := range map[string]string{
		"Pay\r\nBcc: c@example.org\r\n\r\n.\r\nApproved": "Pay Bcc: c@example.org . Approved",
		"=?utf-8?q?Pay=0D=0ABcc:_c@example.org?=":        "=?utf-8?q?Pay=0D=0ABcc:_c@example.org?=",
		"Épisode 4 \u202eexe.txt":                        "Épisode 4 [U+202E]exe.txt",
	} {
		want(t, sender.Send(t.Context(), to, letter(written)), outbound.Accepted, "")
		got := <-inbox
		message, err := mail.ReadMessage(strings.NewReader(got.data))
		if err != nil {
			t.Fatal(err)
		}
		subject, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
		if err != nil || subject != "Sluice · Approval needed: "+shown {
			t.Errorf("the subject is %q, %v", subject, err)
		}
		if message.Header.Get("Bcc") != "" || !slices.Equal(got.recipients, []string{"a@example.org", "z@example.org"}) {
			t.Errorf("it went to %v, with the header %v", got.recipients, message.Header)
		}
		body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
		if err != nil || !strings.Contains(string(body), "> "+shown+"\r\n") || !strings.Contains(string(body), "https://sluice.example.org/reviews/r1?project=default") {
			t.Errorf("the body is %q, %v", body, err)
		}
	}
}

func TestAMailServersRefusalsAreToldApart(t *testing.T) {
	t.Parallel()
	to, sender, inbox := startMailServer(t, outbound.NoTLS)
	to.To = "full@example.org"
	want(t, sender.Send(t.Context(), to, letter("t")), outbound.TryAgain, "452")
	to.To = "nobody@example.org"
	want(t, sender.Send(t.Context(), to, letter("t")), outbound.Refused, "550")
	want(t, sender.Send(t.Context(), mailTo(to.Server, outbound.StartTLS), letter("t")), outbound.TryAgain, "does not support STARTTLS")
	if len(inbox) > 0 {
		t.Errorf("it received %+v", <-inbox)
	}
}

func TestOneBadMailboxDoesNotSilenceTheOthers(t *testing.T) {
	t.Parallel()
	to, sender, inbox := startMailServer(t, outbound.NoTLS)
	to.To = "nobody@example.org, a@example.org"
	want(t, sender.Send(t.Context(), to, letter("t")), outbound.Accepted, "not for nobody@example.org")
	if got := <-inbox; !slices.Equal(got.recipients, []string{"a@example.org"}) {
		t.Errorf("it went to %v", got.recipients)
	}
}

func TestAMailServerThatNeverGreetsIsGivenUpOn(t *testing.T) {
	t.Parallel()
	listener := listenOnLoopback(t)
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	defer serving.Wait()
	serving.Go(func() {
		conn, err := listener.Accept()
		if cancel(); err == nil {
			_, _ = io.Copy(io.Discard, conn) // until the sender hangs up
			_ = conn.Close()
		}
	})
	want(t, outbound.NewSender().Send(ctx, mailTo(listener.Addr().String(), outbound.NoTLS), letter("t")), outbound.TryAgain, "interrupted")
}
