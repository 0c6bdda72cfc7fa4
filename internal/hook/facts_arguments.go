package hook

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/hook/shell"
)

// commandArguments notes the files that a command's arguments name. A command that opens none of them reads no secret,
// and one that changes none of them changes no setting, unless it passes their names to another.
func (s *survey) commandArguments(words []string) {
	secret, settings := s.Secret, s.namesSettings
	text := textArgument(words)
	for i, word := range words {
		if i > 0 && i != text {
			s.word(word)
		}
	}
	if isGit(words, "show", "diff", "log", "cat-file") {
		s.Secret = s.Secret || slices.ContainsFunc(words, namesCommittedSecret)
	}
	if s.passesNames {
		return
	}
	if opensNoFile(words) {
		s.Secret = secret
	}
	if opensNoFile(words) || isGit(words, "add") || words[0] != "cd" && hasHarmlessOptions(words) {
		s.namesSettings = settings
	}
}

// takesPrintedNames reports whether a command may get arguments that the line does not spell out.
func takesPrintedNames(command shell.Command) bool {
	isComputed := func(word string) bool { return strings.Contains(word, "$") }
	return command.Words[0] == "xargs" || command.Words[0] == "parallel" || slices.ContainsFunc(command.Words, isComputed)
}

func isGit(words []string, subcommands ...string) bool {
	return len(words) > 1 && words[0] == "git" && slices.Contains(subcommands, words[1])
}

// namesCommittedSecret looks at the path in git's REVISION:PATH, which need not exist on the disk.
func namesCommittedSecret(word string) bool {
	colon := strings.LastIndex(word, ":")
	return colon >= 0 && isLikelySecret(word[colon+1:])
}

func opensNoFile(words []string) bool {
	if words[0] == "find" {
		return hasHarmlessOptions(words)
	}
	return slices.Contains([]string{"[", "echo", "ls", "stat", "test"}, words[0]) ||
		isGit(words, "check-ignore") || words[0] == "du" && !slices.ContainsFunc(words, isLongOption)
}

func isLongOption(word string) bool { return strings.HasPrefix(word, "--") }

// keepsTextFirst matches the options of grep, rg and jq that take no value, and with which the first operand is still
// what to look for.
var keepsTextFirst = regexp.MustCompile(`^(-[cEFhHiIlLnNoqrsSvwx]+|--(include|exclude|exclude-dir|color)=.*)$`)

// textArgument returns the place of a search's pattern or jq's filter, which may look like a file and is none.
// It returns 0 unless it is sure.
func textArgument(words []string) int {
	isUnsure := func(word string) bool { return isOption(word) && !keepsTextFirst.MatchString(word) }
	if !slices.Contains([]string{"grep", "rg", "jq"}, words[0]) || slices.ContainsFunc(words, isUnsure) {
		return 0
	}
	at := 1 + slices.IndexFunc(words[1:], func(word string) bool { return !isOption(word) })
	if strings.ContainsAny(words[at], "*?[") { // The shell may make several words of it.
		return 0
	}
	return at
}

// checkedOut returns the files whose changes git checkout would discard. Only the disk tells them from branches.
func (s *survey) checkedOut(words []string) []string {
	if !isGit(words, "checkout") || slices.Contains(words, "-b") {
		return nil
	}
	return slices.DeleteFunc(operands(words[2:]), func(name string) bool { return !s.exists(name) })
}
