package main

import (
	_ "embed"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"
)

type hookConfigCommand struct {
	URL string `default:"http://127.0.0.1:8080" help:"Where Sluice is served."`
	hookTimeout
	Matcher string `default:"*" help:"The tools to ask about, such as 'Bash|Edit|Write'."`
	Into    string `placeholder:"FILE" help:"Put the hook in this settings file, such as .claude/settings.local.json, and keep all else that it holds."`
}

// hookMargin is how much longer than the hook the agent is told to wait.
const hookMargin = 30 * time.Second

// Run prints no token, since settings get committed. The hook reads SLUICE_TOKEN from the agent's environment.
func (c hookConfigCommand) Run() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	// Agents block the tool on status 2 alone, and a program that is missing or crashes ends with another.
	line := shellQuote([]string{program, "hook", "--url", c.URL, "--timeout", c.Timeout.String()}) + " || exit 2"
	type object = map[string]any
	hook := object{"type": "command", "command": line, "timeout": int((c.Timeout.Std() + hookMargin).Seconds())}
	entry := object{"matcher": c.Matcher, "hooks": []object{hook}}
	if c.Into == "" {
		return printJSON(object{"hooks": object{hookEvent: []object{entry}}})
	}
	if err := installHook(c.Into, entry); err != nil {
		return fmt.Errorf("%s is as it was: %w", c.Into, err)
	}
	say("The hook is in %s. Start the agent with SLUICE_TOKEN set to an agent's token.", c.Into)
	return nil
}

//go:embed hook_policy.yaml
var hookPolicy string

type hookPolicyCommand struct{}

func (hookPolicyCommand) Run() error {
	_, err := fmt.Print(hookPolicy)
	return err
}

var plainShellWord = regexp.MustCompile(`^[A-Za-z0-9_@%+:,./-][A-Za-z0-9_@%+=:,./-]*$`)

// shellQuote writes a command so that a POSIX shell would read back the very same words.
func shellQuote(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainShellWord.MatchString(word) || (i == 0 && strings.Contains(word, "=")) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
