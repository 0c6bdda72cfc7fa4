package outbound

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/textproto"
	"slices"
	"strings"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"
)

func (s *Sender) sendEmail(ctx context.Context, to Destination, l Letter) Result {
	message, err := compose(to, l)
	if err != nil {
		return Result{Outcome: Refused, Detail: err.Error()}
	}
	recipients, err := message.GetRecipients()
	if err != nil {
		return Result{Outcome: Refused, Detail: err.Error()}
	}
	lacking := slices.DeleteFunc(recipients, func(address string) bool { return slices.Contains(l.Reached, address) })
	if len(lacking) == 0 { // The others have been taken off the channel.
		return Result{Outcome: Accepted, Detail: "accepted for every recipient that the channel still has"}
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
	sent, err := transmit(session, message, lacking)
	if err != nil {
		return mailFailure(ctx, err)
	}
	if len(sent.deferred)+len(sent.refused) == 0 {
		return Result{Outcome: Accepted, Detail: "accepted by " + to.Server}
	}
	return sent.partialResult(l.Reached)
}

// transmission is what the server said to each recipient.
type transmission struct {
	accepted          []string
	deferred, refused []error // for now, and for good
}

// partialResult is the result when the server has not taken every recipient. Earlier attempts reached those in before.
func (t transmission) partialResult(before []string) Result {
	reached := slices.Concat(before, t.accepted)
	result := Result{Outcome: Refused, Detail: errors.Join(slices.Concat(t.deferred, t.refused)...).Error()}
	if len(reached) > 0 {
		result = Result{Outcome: Accepted, Detail: "accepted, except for " + result.Detail, Reached: reached}
	}
	if len(t.deferred) > 0 {
		result.Outcome = TryAgain
	}
	return result
}

// transmit sends to the recipients that the server takes. The library's own Send takes all or none,
// so one colleague's closed mailbox would silence everybody's notifications.
func transmit(session *smtp.Client, message *mail.Msg, recipients []string) (sent transmission, err error) {
	from, err := message.GetSender(false)
	if err != nil {
		return sent, err
	}
	if err := session.Mail(from); err != nil {
		return sent, err
	}
	for _, recipient := range recipients {
		err := session.Rcpt(recipient)
		reply, isReply := errors.AsType[*textproto.Error](err)
		switch {
		case err == nil:
			sent.accepted = append(sent.accepted, recipient)
		case !isReply:
			return sent, err
		case reply.Code >= 500:
			sent.refused = append(sent.refused, fmt.Errorf("%s: %w", recipient, err))
		default:
			sent.deferred = append(sent.deferred, fmt.Errorf("%s: %w", recipient, err))
		}
	}
	if len(sent.accepted) == 0 {
		return sent, nil
	}
	data, err := session.Data()
	if err != nil {
		return sent, err
	}
	if _, err := message.WriteTo(data); err != nil {
		return sent, err
	}
	return sent, data.Close()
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
	options := []mail.Option{
		mail.WithPort(port), mail.WithDialContextFunc(dial), mail.WithTLSConfig(config), mail.WithTimeout(Timeout),
	}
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
	if l.Verbatim != "" {
		paragraphs = append(paragraphs, strings.TrimSuffix(l.Verbatim, "\n"))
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
