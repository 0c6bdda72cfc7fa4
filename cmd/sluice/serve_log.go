package main

import (
	"context"
	"log/slog"
	"net"
	"os"

	"github.com/sluice-console/sluice/internal/build"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/web"
)

type logFlags struct {
	LogFormat string     `default:"text" enum:"text,json" group:"Log" help:"text, or json for a collector: every line is then a record, and no set-up link is printed."`
	LogLevel  slog.Level `default:"info" group:"Log" help:"debug, info, warn or error. At debug, every request has a line."`
}

// collected reports whether the log is for a collector, and not for a person at a terminal.
func (f logFlags) collected() bool { return f.LogFormat == "json" }

func (f logFlags) startLogging() {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if f.collected() {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	slog.SetDefault(slog.New(handler))
}

func (f logFlags) announce(publicURL string, bound net.Addr, info build.Info) {
	if f.collected() {
		slog.Info("serving", "url", publicURL, "listen", bound.String(), "version", info.Version)
		return
	}
	say("Sluice is at %s", publicURL)
}

// announceSetUp keeps the link out of a collected log, whose readers could make themselves the admin with it.
func (f logFlags) announceSetUp(ctx context.Context, q *queue.Queue) error {
	if f.collected() {
		needed, err := account.NeedsSetUp(q.Store.Read(ctx))
		if err != nil {
			return err
		}
		if needed {
			slog.Warn("nobody has an account yet; add the first with: sluice user add NAME --role admin")
		}
		return nil
	}
	secret, err := q.Accounts.IssueSetUpLink(ctx)
	if err != nil {
		return err
	}
	if secret != "" {
		link := q.PublicURL + web.SetUpPath + secret
		say("Nobody has an account yet. Create the first admin with this link, which works once:\n\n  %s\n", link)
	}
	return nil
}
