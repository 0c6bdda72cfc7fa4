package views

import (
	"regexp"
	"strings"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
)

// ConnectTokens is the limited tokens that the Connect page can fit its snippets to.
type ConnectTokens struct {
	Limited []account.Token
	Chosen  account.Token // It is zero if the snippets are for a token with no limit.
}

// placeholderAction stands in where no name can be made from a token's patterns.
const placeholderAction = "your.action"

// needsNoQuoting matches the action names that are safe in the shell, Python, Go and JSON as they are.
var needsNoQuoting = regexp.MustCompile(`^\w[\w./:-]*$`)

// exampleAction makes up the name of an action that a limited token may ask for.
func exampleAction(allow []string) string {
	wildcards := strings.NewReplacer("*", "example", "?", "x")
	for _, pattern := range allow {
		name := wildcards.Replace(pattern)
		// The pattern input.set is leave to set an input's version, and names no work.
		if name != "input.set" && needsNoQuoting.MatchString(name) && (policy.Actor{Allow: allow}).InScope(name) {
			return name
		}
	}
	return placeholderAction
}

// limitNotes is for the guides whose snippets name no action, so that there is nothing to fit.
var limitNotes = map[string]string{
	"langchain": "Each tool’s name is its action, so the limit must include every tool that needs approval.",
	"hook":      "Each tool’s name, such as Bash, is its action. A tool outside the limit is denied.",
	"mcp":       "Tell the model to name one of these actions whenever it asks.",
}

// limitNote says what the chosen token's limit means for a guide.
func (c ConnectTokens) limitNote(guide ConnectGuide) string {
	if note, found := limitNotes[guide.ID]; found {
		return note
	}
	return "The examples ask for " + exampleAction(c.Chosen.Allow) + ". Put the name of your own action in its place."
}

// fit rewrites a guide's steps so that each asks for an action which the chosen token covers.
func (c ConnectTokens) fit(steps []ConnectStep) (fitted []ConnectStep) {
	if len(c.Chosen.Allow) == 0 {
		return steps
	}
	action := exampleAction(c.Chosen.Allow)
	quoted := `"` + action + `"`
	rewrite := strings.NewReplacer(
		`"episode.publish"`, quoted,
		`"episode.render"`, quoted,
		`"invoice.pay"`, quoted,
		` -- echo`, ` --action `+action+` -- echo`,
		`"Publish episode 5"}`, `"Publish episode 5", "action": {"name": `+quoted+`}}`,
	)
	for _, step := range steps {
		if step.Snippet == shellAskSnippet {
			continue // With no command, sluice ask names no action.
		}
		step.Snippet = rewrite.Replace(step.Snippet)
		fitted = append(fitted, step)
	}
	return fitted
}

func (c ConnectTokens) guideTabs(current string) (all []tab) {
	for _, guide := range ConnectGuides {
		href := Link("/connect", "from", guide.ID, "token", c.Chosen.Name)
		all = append(all, tab{label: guide.Label, href: href, current: guide.ID == current})
	}
	return all
}
