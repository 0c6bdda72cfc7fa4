package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/policy"
)

const demoSource = `def upload(frames, bucket):
    """Send rendered frames to the delivery bucket."""
    for frame in frames:
        bucket.put(frame.name, frame.read())
    return len(frames)
`

var demoEdit = fileEdit{
	Old: "        bucket.put(frame.name, frame.read())\n",
	New: "        if not bucket.has(frame.name, frame.checksum):\n            bucket.put(frame.name, frame.read())\n",
}

// connectStory is a coding agent that edits a file and then pushes it, each through the code of sluice hook.
var connectStory = story{run: func(ctx context.Context, d demo) error {
	sluice, err := d.machine(ctx, "coding-agent", policy.Agent)
	if err != nil {
		return err
	}
	agent, path := demoCodingAgent{sluice: sluice, dir: d.dir, say: d.narrator("coding")}, filepath.Join(d.dir, "upload.py")
	if err := os.WriteFile(path, []byte(demoSource), 0o600); err != nil {
		return err
	}
	if !agent.mayUse(ctx, "Edit", map[string]string{"file_path": path, "old_string": demoEdit.Old, "new_string": demoEdit.New}) {
		return nil
	}
	if err := os.WriteFile(path, []byte(strings.Replace(demoSource, demoEdit.Old, demoEdit.New, 1)), 0o600); err != nil {
		return err
	}
	if agent.mayUse(ctx, "Bash", map[string]string{"command": `git commit -am "Skip frames that are already delivered" && git push origin main`}) {
		agent.say("a real agent would now run the command; the demo runs none")
	}
	return nil
}}

type demoCodingAgent struct {
	sluice *client.Client
	dir    string
	say    func(format string, args ...any)
}

func (a demoCodingAgent) mayUse(ctx context.Context, tool string, input map[string]string) bool {
	const patience = 8 * time.Hour
	call, _ := exactjson.Marshal(map[string]any{"session_id": "fix-uploads", "cwd": a.dir, "tool_name": tool, "tool_input": input}) // plain data
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	a.say("the agent wants to use %s", tool)
	answer := answerToolCall(ctx, a.sluice, call, patience, a.say)
	if ctx.Err() == nil {
		a.say("%s. %s", answer.Decision, answer.Reason)
	}
	return answer.Decision == "allow"
}
