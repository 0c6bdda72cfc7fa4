package demo

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/hook"
)

const uploadSource = `def upload(frames, bucket):
    """Send rendered frames to the delivery bucket."""
    for frame in frames:
        bucket.put(frame.name, frame.read())
    return len(frames)
`

// The edit that the agent asks to make in uploadSource, and the commands that it asks to run.
const (
	oldText = "        bucket.put(frame.name, frame.read())\n"
	newText = "        if not bucket.has(frame.name, frame.checksum):\n" +
		"            bucket.put(frame.name, frame.read())\n"
	testCommand = "pytest tests/test_upload.py"
	pushCommand = `git commit -am "Skip frames that are already delivered" && git push origin main`
)

// codingStory is a coding agent that runs the tests again and again while it edits a file, and then pushes it.
// Each step goes through the code of sluice hook.
var codingStory = story{run: func(ctx context.Context, env environment) error {
	sluice, err := env.addAgent(ctx, "coding-agent")
	if err != nil {
		return err
	}
	agent := codingAgent{sluice: sluice, dir: env.dir, say: env.narrator("coding")}
	path := filepath.Join(env.dir, "upload.py")
	if err := os.WriteFile(path, []byte(uploadSource), 0o600); err != nil {
		return err
	}
	if !agent.mayTest(ctx, 3) {
		return nil
	}
	if !agent.mayUse(ctx, "Edit", map[string]string{"file_path": path, "old_string": oldText, "new_string": newText}) {
		return nil
	}
	if err := os.WriteFile(path, []byte(strings.Replace(uploadSource, oldText, newText, 1)), 0o600); err != nil {
		return err
	}
	if agent.mayTest(ctx, 2) && agent.mayUse(ctx, "Bash", map[string]string{"command": pushCommand}) {
		agent.say("a real agent would now run the command; the demo runs none")
	}
	return nil
}}

type codingAgent struct {
	sluice *client.Client
	dir    string
	say    cli.Say
}

// mayTest asks to run the tests several times over, which is what an allowance is for.
func (a codingAgent) mayTest(ctx context.Context, times int) bool {
	for range times {
		if !a.mayUse(ctx, "Bash", map[string]string{"command": testCommand}) {
			return false
		}
	}
	return true
}

func (a codingAgent) mayUse(ctx context.Context, tool string, input map[string]string) bool {
	const patience = 8 * time.Hour
	call := map[string]any{"session_id": "fix-uploads", "cwd": a.dir, "tool_name": tool, "tool_input": input}
	encoded, _ := exactjson.Marshal(call) // strings always encode
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	a.say("the agent wants to use %s", tool)
	answer := hook.Hook{Sluice: a.sluice, Timeout: patience, Say: a.say}.Answer(ctx, encoded)
	if ctx.Err() == nil {
		a.say("%s. %s", answer.Decision, answer.Reason)
	}
	return answer.Allows()
}
