package outbound_test

import (
	"context"
	"io"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
)

// startMailServer returns a destination at a new SMTP server, and a sender that trusts it.
func startMailServer(t *testing.T, security string) (outbound.Destination, *outbound.Sender, chan notifytest.Mail) {
	t.Helper()
	server := notifytest.NewMailServer(t, security)
	sender := outbound.NewSender()
	sender.Trust(server.Certificate)
	return server.Destination, sender, server.Inbox
}

func TestMailArrivesOverTLSWithAPassword(t *testing.T) {
	t.Parallel()
	for _, security := range []string{outbound.StartTLS, outbound.ImplicitTLS} {
		to, sender, inbox := startMailServer(t, security)
		to.Username, to.Secret = "sluice", notifytest.MailPassword
		want(t, outbound.NewSender().Send(t.Context(), to, letter("Publish")), outbound.TryAgain, "certificate")
		want(t, sender.Send(t.Context(), to, letter("Publish")), outbound.Accepted, "accepted by")
		if got := <-inbox; got.User != "sluice" || !strings.Contains(got.Data, "Message-ID: <d1@example.org>") {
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
		message, err := mail.ReadMessage(strings.NewReader(got.Data))
		if err != nil {
			t.Fatal(err)
		}
		subject, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
		if err != nil || subject != "Sluice · Approval needed: "+shown {
			t.Errorf("the subject is %q, %v", subject, err)
		}
		if message.Header.Get("Bcc") != "" || !slices.Equal(got.Recipients, []string{"a@example.org", "z@example.org"}) {
			t.Errorf("it went to %v, with the header %v", got.Recipients, message.Header)
		}
		body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
		const link = "https://sluice.example.org/reviews/r1?project=default"
		if err != nil || !strings.Contains(string(body), "> "+shown+"\r\n") || !strings.Contains(string(body), link) {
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
	to.To = "nobody@example.org, full@example.org"
	want(t, sender.Send(t.Context(), to, letter("t")), outbound.TryAgain, "452")
	needsTLS := notifytest.MailTo(to.Server, outbound.StartTLS)
	want(t, sender.Send(t.Context(), needsTLS, letter("t")), outbound.TryAgain, "does not support STARTTLS")
	if len(inbox) > 0 {
		t.Errorf("it received %+v", <-inbox)
	}
}

func TestOneBadMailboxDoesNotSilenceTheOthers(t *testing.T) {
	t.Parallel()
	to, sender, inbox := startMailServer(t, outbound.NoTLS)
	to.To = "nobody@example.org, a@example.org"
	want(t, sender.Send(t.Context(), to, letter("t")), outbound.Accepted, "not for nobody@example.org")
	if got := <-inbox; !slices.Equal(got.Recipients, []string{"a@example.org"}) {
		t.Errorf("it went to %v", got.Recipients)
	}
}

func TestAMailServerThatNeverGreetsIsGivenUpOn(t *testing.T) {
	t.Parallel()
	listener := notifytest.Listen(t)
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	defer serving.Wait()
	serving.Go(func() {
		conn, err := listener.Accept()
		cancel()
		if err == nil {
			_, _ = io.Copy(io.Discard, conn) // until the sender hangs up
			_ = conn.Close()
		}
	})
	to := notifytest.MailTo(listener.Addr().String(), outbound.NoTLS)
	want(t, outbound.NewSender().Send(ctx, to, letter("t")), outbound.TryAgain, "interrupted")
}
