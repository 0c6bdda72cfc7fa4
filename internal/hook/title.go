package hook

import (
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// titleWords are the only words of a command that a title repeats, besides the name of an installed program.
var titleWords = strings.Fields(`add apply branch build cargo check checkout ci clean clone commit compose create curl
	delete deploy destroy diff docker exec fetch gh git go install kubectl lint log make merge npm npx pip pnpm pr psql
	publish pull push pytest python rebase release reset restore rm run show stash status sudo tag terraform test vet
	yarn -f -r -rf -fr --force --hard`)

// title names a call for lists and messages. A title is in the log, where erasing a review cannot reach, so it has
// nothing that could be a secret: only the names of programs, files and hosts, and words from a fixed list.
func (c toolCall) title(seen *survey) string {
	const longest = 100
	subject := []rune(strings.Join(strings.Fields(c.subject(seen)), " "))
	switch {
	case len(subject) == 0:
		return c.Tool
	case len(subject) > longest:
		return c.Tool + ": " + string(subject[:longest]) + "…"
	default:
		return c.Tool + ": " + string(subject)
	}
}

func (c toolCall) subject(seen *survey) string {
	switch seen.Kind {
	case shellKind:
		return outline(seen)
	case webKind:
		address, err := url.Parse(c.input().URL)
		if err != nil {
			return ""
		}
		return address.Hostname()
	case editKind:
		return listFiles(seen.workspace, seen.Writes)
	case readKind:
		// What does not exist may be a pattern, or some other text.
		existing := slices.DeleteFunc(slices.Clone(seen.Paths), func(path string) bool { return !seen.exists(path) })
		return listFiles(seen.workspace, existing)
	default:
		return ""
	}
}

func listFiles(workspace string, paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = shortPath(workspace, path)
	}
	return strings.Join(names, ", ")
}

// outline gives the commands of a shell line with "…" for all that it leaves out: "git commit …; git push …".
func outline(seen *survey) string {
	var commands []string
	for _, words := range seen.programs {
		commands = append(commands, outlineCommand(words))
	}
	text := strings.Join(slices.Compact(commands), "; ")
	isPlain := seen.Plain != nil && *seen.Plain
	if !isPlain && !strings.HasSuffix(text, "…") {
		text += " …"
	}
	return text
}

func outlineCommand(words []string) string {
	program := filepath.Base(words[0])
	if _, err := exec.LookPath(program); err != nil && !slices.Contains(titleWords, program) {
		return "…"
	}
	shown := []string{pathMark(words[0]) + program}
	for _, word := range words[1:] {
		if !slices.Contains(titleWords, word) {
			return strings.Join(append(shown, "…"), " ")
		}
		shown = append(shown, word)
	}
	return strings.Join(shown, " ")
}

// pathMark keeps ./ls from reading as ls.
func pathMark(program string) string {
	if strings.Contains(program, "/") {
		return "…/"
	}
	return ""
}
