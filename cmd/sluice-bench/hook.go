package main

import (
	"fmt"
	"strings"
	"time"
)

// hook times whole runs of sluice hook, from its start to its exit, for calls that need nobody.
func (b *bench) hook() error {
	s, err := b.newSQLite()
	if err != nil {
		return err
	}
	starter, err := b.admin(nil, "hook", "policy")
	if err != nil {
		return err
	}
	if _, err := b.callServer(s, s.person, starter, "policy", "apply", "-"); err != nil {
		return err
	}
	for _, call := range []struct{ what, command, answer string }{
		{"no rule matches", "npm test", ""},
		{"a rule approves", "git status", `"allow"`},
	} {
		event := fmt.Sprintf(`{"cwd": %q, "tool_name": "Bash", "tool_input": {"command": %q}}`, b.dir, call.command)
		var took []time.Duration
		for range 200 {
			started := time.Now()
			printed, err := b.callServer(s, s.agent, event, "hook", "--agent", "claude")
			took = append(took, time.Since(started))
			if err != nil {
				return err
			}
			if !strings.Contains(printed, call.answer) || (call.answer == "") != (printed == "") {
				return fmt.Errorf("the hook answered %q to %s", printed, call.command)
			}
		}
		reportLatency("The hook, "+call.what, took, 50*time.Millisecond)
	}
	return nil
}

// callServer runs a command of sluice against a server, with the token of a header, and returns what it printed.
func (b *bench) callServer(s sluice, header, stdin string, args ...string) (string, error) {
	command := b.command(b.Binary, args...)
	token := strings.TrimPrefix(header, bearer(""))
	command.Env = append(command.Env, "SLUICE_URL=http://"+s.address, "SLUICE_TOKEN="+token)
	command.Stdin = strings.NewReader(stdin)
	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("sluice %s: %w", args[0], err)
	}
	return string(printed), nil
}
