package main

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/views"
)

type experimentCommands struct {
	Plan    planCommand       `cmd:"" group:"Experiments" help:"Check a plan, and send it for approval."`
	Report  reportCommand     `cmd:"" group:"Experiments" help:"Sign, send, verify and withdraw reports."`
	Release releaseCommand    `cmd:"" group:"Experiments" help:"Ask whether a release is qualified."`
	Key     signingKeyCommand `cmd:"" group:"Experiments" help:"Make, register and revoke the keys that sign reports."`
}

// printResultLine writes one line of a result. The text may quote a report, so its line breaks become spaces and
// its control characters are spelt out.
func printResultLine(indent int, format string, args ...any) {
	fmt.Println(strings.Repeat("  ", indent) + strings.ReplaceAll(views.Visible(fmt.Sprintf(format, args...)), "\n", " "))
}

// sendEach sends files one by one. It goes on past a file that is refused, so that one bad file does not lose the rest.
// It stops if the server is away or will take nothing from this token.
func sendEach[T any](names []string, asJSON bool, send func(name string) (T, error), show func(string, T)) error {
	var failure error
	all := []T{}
	for _, name := range names {
		sent, err := send(name)
		if err != nil {
			say("sluice: %s: %s", name, strings.TrimPrefix(err.Error(), "sluice: "))
			failure = exitCode(1)
			if stopsSending(err) {
				break
			}
			continue
		}
		all = append(all, sent)
		if !asJSON {
			show(name, sent)
		}
	}
	if asJSON {
		return errors.Join(printJSON(all), failure)
	}
	return failure
}

func stopsSending(err error) bool {
	_, unreachable := errors.AsType[*url.Error](err)
	return unreachable || client.Code(err) == "unauthenticated" || client.Code(err) == "forbidden"
}
