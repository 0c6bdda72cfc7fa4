package outbound

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/textproto"
	"strings"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"
)

func (s *Sender) sendEmail(ctx context.Context, to Destination, l Letter) Result {
	message, err := compose(to, l)
	if err != nil {
		return Result{Outcome: Refused, Detail: err.Error()}
	}
	client, err := s.mailClient(ctx, to)
	if err != nil {
		return Result{Outcome: Refused, Detail: err.Error()}
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return mailFailure(ctx, err)
	}
	defer func() { _ = session.Quit() }() // A failed QUIT is no reason to send the message twice.
	refusals, err := transmit(session, message)
	if err != nil {
		return mailFailure(ctx, err)
	}
	if refusals != nil {
		return Result{Outcome: Accepted, Detail: "accepted, except for " + refusals.Error()}
	}
	return Result{Outcome: Accepted, Detail: "accepted by " + to.Server}
}

// transmit sends to the recipients that the server takes. The library's own Send takes all or none,
// so one colleague's closed mailbox would silence everybody's notifications.
func transmit(session *smtp.Client, message *mail.Msg) (refusals, err error) {
	from, err := message.GetSender(false)
	if err != nil {
		return nil, err
	}
	recipients, err := message.GetRecipients()
	if err != nil {
		return nil, err
	}
	if err := session.Mail(from); err != nil {
		return nil, err
	}
	var refused []error
	for _, recipient := range recipients {
		if err := session.Rcpt(recipient); err != nil {
			refused = append(refused, fmt.Errorf("%s: %w", recipient, err))
		}
	}
	if len(refused) == len(recipients) {
		return nil, errors.Join(refused...)
	}
	data, err := session.Data()
	if err != nil {
		return nil, err
	}
	if _, err := message.WriteTo(data); err != nil {
		return nil, err
	}
	return errors.Join(refused...), data.Close()
}

func mailFailure(ctx context.Context, err error) Result {
	result := failure(ctx, err)
	if reply, ok := errors.AsType[*textproto.Error](err); ok && reply.Code >= 500 {
		result.Outcome = Refused
	}
	return result
}

// mailClient makes a client whose connection is closed when attempt ends, at whatever step it hangs.
func (s *Sender) mailClient(attempt context.Context, to Destination) (*mail.Client, error) {
	host, port := to.hostAndPort()
	config := s.tls.Clone()
	config.ServerName = host
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		conn, err := s.dialer.DialContext(ctx, network, to.Server)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(attempt, func() { _ = conn.Close() })
		if to.Security == ImplicitTLS {
			return tls.Client(conn, config), nil
		}
		return conn, nil
	}
	options := []mail.Option{mail.WithPort(port), mail.WithDialContextFunc(dial), mail.WithTLSConfig(config)}
	if to.Security != StartTLS {
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	}
	if to.Username != "" {
		auth := mail.WithOpportunisticSMTPAuth(
			mail.SMTPAuthPlain, mail.SMTPAuthLogin, mail.SMTPAuthSCRAMSHA256, mail.SMTPAuthCramMD5)
		options = append(options, mail.WithUsername(to.Username), mail.WithPassword(to.Secret), auth)
	}
	return mail.NewClient(host, options...)
}

func compose(to Destination, l Letter) (*mail.Msg, error) {
	from, err := netmail.ParseAddress(to.From)
	if err != nil {
		return nil, err
	}
	recipients, err := netmail.ParseAddressList(to.To)
	if err != nil {
		return nil, err
	}
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	message.FromMailAddress(from)
	message.ToMailAddress(recipients...)
	// The dot is not ASCII, so the whole subject is encoded, and a title that looks like an encoded word stays as written.
	message.Subject(oneLine("Sluice · "+l.summary(), 160))
	message.SetMessageIDWithValue(l.ID + from.Address[strings.LastIndex(from.Address, "@"):])
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(mail.TypeTextPlain, mailBody(l))
	return message, nil
}

func mailBody(l Letter) string {
	paragraphs := []string{l.Headline + "\n> " + plainTitle(l.Item)}
	if len(l.Facts) > 0 {
		paragraphs = append(paragraphs, l.plainFacts())
	}
	for _, item := range l.Items {
		paragraphs = append(paragraphs, item.Headline+"\n> "+plainTitle(item)+"\n"+l.Link(item.Path))
	}
	if l.More > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("And %d more.", l.More))
	}
	footer := "-- \nSluice, project " + l.Project + ". Opening a link or replying decides nothing.\n"
	paragraphs = append(paragraphs, "Open in Sluice:\n"+l.Link(l.Path), footer)
	return strings.Join(paragraphs, "\n\n")
}
