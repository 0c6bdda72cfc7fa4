package hook

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
)

// Agent names a coding agent.
type Agent string

// The agents that the hook can answer.
const (
	Claude  Agent = "claude"
	Codex   Agent = "codex"
	Gemini  Agent = "gemini"
	Copilot Agent = "copilot"
	Cursor  Agent = "cursor"
)

// dialect is what differs between agents.
type dialect struct {
	name  string
	event string // This is the event's name in the agent's settings.
	// workspaceVariable holds the folder that the agent was started in, for agents that can move from it.
	workspaceVariable string
	// takesEdits is true if the agent runs the input that an answer gives, in place of its own.
	takesEdits bool
	// reply gives the JSON that the agent expects, or nil for no output.
	reply func(Answer) any
	// files has the agent's settings files. The first is where the hook goes unless it is told otherwise.
	files []string
	// readsComments is true if the agent allows comments in those files.
	readsComments bool
	// lastStep is what a person must still do once the hook is in those settings.
	lastStep string
}

var dialects = map[Agent]dialect{
	Claude: {
		name: "Claude Code", event: event, workspaceVariable: "CLAUDE_PROJECT_DIR", takesEdits: true,
		reply: func(a Answer) any { return a.Output() },
		files: []string{".claude/settings.local.json", ".claude/settings.json", "~/.claude/settings.json"},
	},
	Codex: {
		name: "Codex", event: event, takesEdits: true,
		reply: replyToCodex,
		files: []string{"~/.codex/hooks.json", ".codex/hooks.json"},
		lastStep: "Codex skips a new or changed hook, and says nothing, until you trust it. " +
			"Start codex, type /hooks, and trust this one.",
	},
	Gemini: {
		name: "Gemini CLI", event: "BeforeTool", workspaceVariable: "GEMINI_PROJECT_DIR", readsComments: true,
		reply:    func(a Answer) any { return map[string]string{"decision": a.Decision, "reason": a.Reason} },
		files:    []string{".gemini/settings.json", "~/.gemini/settings.json"},
		lastStep: "Gemini CLI runs a project's hooks only in a folder that you have trusted.",
	},
	Copilot: {
		name: "Copilot CLI", event: "preToolUse", workspaceVariable: "COPILOT_PROJECT_DIR",
		reply: func(a Answer) any {
			return map[string]string{"permissionDecision": a.Decision, "permissionDecisionReason": a.Reason}
		},
		files:    []string{".github/hooks/sluice.json", "~/.copilot/hooks/sluice.json"},
		lastStep: "Copilot CLI runs a project's hooks only in a folder that you have trusted.",
	},
	Cursor: {
		name: "Cursor", event: "preToolUse",
		reply: func(a Answer) any {
			return map[string]string{"permission": a.Decision, "user_message": a.Reason, "agent_message": a.Reason}
		},
		files: []string{".cursor/hooks.json", "~/.cursor/hooks.json"},
	},
}

// settingsFiles is files, with Codex's folder moved to where its variable says.
func (d dialect) settingsFiles() []string {
	files := slices.Clone(d.files)
	if folder := os.Getenv("CODEX_HOME"); folder != "" {
		files[0] = strings.Replace(files[0], "~/.codex", folder, 1)
	}
	return files
}

// replyToCodex prints nothing to allow, since Codex takes "allow" with no new input for an error.
func replyToCodex(a Answer) any {
	if a.Allows() && len(a.UpdatedInput) == 0 {
		return nil
	}
	return a.Output()
}

// anyEvent has the fields of every agent's event. They are read together because Copilot CLI and Cursor also run the
// hooks in Claude Code's settings.
type anyEvent struct {
	toolCall
	CopilotSession string          `json:"sessionId"`
	CopilotTool    string          `json:"toolName"`
	CopilotInput   json.RawMessage `json:"toolArgs"`
	CursorSession  string          `json:"conversation_id"`
	CursorRoots    []string        `json:"workspace_roots"`
}

// parseEvent reads an agent's event, and says how to answer whoever sent it.
func parseEvent(agent Agent, input []byte) (toolCall, dialect, error) {
	var sent anyEvent
	if err := decodeEvent(input, &sent); err != nil {
		return toolCall{}, dialect{}, err
	}
	call, speaker := sent.toolCall, dialects[agent]
	call.Session = cmp.Or(call.Session, sent.CopilotSession, sent.CursorSession)
	call.Workspace = os.Getenv(speaker.workspaceVariable)
	switch {
	case call.Tool == "" && sent.CopilotTool != "":
		speaker = dialects[Copilot]
		call.Tool, call.Input = sent.CopilotTool, sent.CopilotInput
	case len(sent.CursorRoots) > 0:
		speaker = dialects[Cursor]
		call.Workspace = sent.CursorRoots[0]
		call.Dir = cmp.Or(call.Dir, call.Workspace)
	}
	// Copilot CLI under Claude Code's names is known only by the lack of a call's ID.
	speaker.takesEdits = speaker.takesEdits && call.ID != ""
	call.Input = inputAsObject(call.Input)
	return call, speaker, call.check(speaker.event, event)
}

// inputAsObject undoes the habit of some agents of sending a tool's input as a string. That holds either the JSON of
// the arguments, or free text such as a patch.
func inputAsObject(input json.RawMessage) json.RawMessage {
	var text string
	if json.Unmarshal(input, &text) != nil || text == "" {
		return input
	}
	var object map[string]json.RawMessage
	if decodeEvent([]byte(text), &object) == nil {
		return json.RawMessage(text)
	}
	return json.RawMessage(`{"input":` + string(input) + `}`)
}
