package hook

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/hook/shell"
)

// maxDirs bounds the folders that a line may be in. Each cd can double them.
const maxDirs = 16

// shellTool finds the facts of a shell line.
func (s *survey) shellTool(tool string, args arguments) {
	source, _ := args["command"].(string)
	if typed, ok := args["input"].(string); ok { // Copilot CLI types into a shell that is already running.
		source += "\n" + typed
	}
	line := shell.Parse(source, s.home)
	if strings.TrimSpace(source) == "" || strings.EqualFold(tool, "powershell") {
		line = shell.Line{Hidden: true}
	}
	for _, folder := range args.texts(folderArguments...) {
		s.enter(folder)
	}
	s.Plain = &line.Plain
	s.ReadOnly = line.Plain && len(line.Commands) > 0 && !args.changeHowItRuns()
	s.passesNames = slices.ContainsFunc(line.Commands, takesPrintedNames)
	for i, command := range line.Commands {
		s.command(command)
		if i == 0 && line.OpensWithCd {
			s.leaveFirstFolder(command.Words[1])
		}
	}
	for _, name := range line.Reads {
		s.word(name)
	}
	for _, name := range line.Writes {
		s.wordWritten(name)
	}
	if slices.ContainsFunc(s.Commands, func(words []string) bool { return words[0] == "apply_patch" }) {
		s.patches([]string{source})
	}
	s.Hidden = s.Hidden || line.Hidden
	s.ReadOnly = s.ReadOnly && !s.Hidden
	s.Inside = s.Inside && !s.Hidden && !slices.ContainsFunc(s.dirs, func(dir string) bool { return !s.isInside(dir) })
}

// changeHowItRuns reports whether a shell tool is given more than a line: variables, permissions or no sandbox.
func (a arguments) changeHowItRuns() bool {
	for name, value := range a {
		_, isObject := value.(map[string]any)
		if isObject || strings.Contains(strings.ToLower(name), "sandbox") && value != false {
			return true
		}
	}
	return false
}

// leaveFirstFolder follows a cd that opens the line. If that cannot fail, the rest runs only in the new folder.
func (s *survey) leaveFirstFolder(target string) {
	if len(s.dirs) != 2 || isOption(target) {
		return
	}
	// Through a link, a later "cd .." would go back the way that it came.
	isDirect := filepath.Clean(s.absolute(target)[0]) == s.dirs[1]
	if _, err := os.Stat(s.absolute(target)[0] + "/."); err == nil && isDirect {
		s.dirs = s.dirs[1:]
	}
}

func (s *survey) command(command shell.Command) {
	words := command.Words
	if !command.Inner {
		s.programs = append(s.programs, words)
	}
	// A program of the workspace that has a trusted name is listed by its path, which no rule for that name matches.
	if local, found := s.localProgram(words[0]); found {
		s.Commands = append(s.Commands, append([]string{local}, words[1:]...))
		s.ReadOnly = false
	}
	s.Commands = append(s.Commands, words)
	s.commandArguments(words)
	for _, name := range append(writtenBy(words), s.checkedOut(words)...) {
		s.wordWritten(name)
	}
	s.ReadOnly = s.ReadOnly && s.onlyReads(words)
	if words[0] == "cd" || words[0] == "pushd" {
		s.enter(folderEntered(words[1:]))
	}
}

func folderEntered(args []string) string {
	folders := operands(args)
	if len(folders) == 0 || strings.Contains(folders[0], "$") {
		return "~" // Either that is where it goes, or nobody can tell. Both are outside.
	}
	return folders[0]
}

// enter adds a folder to those that the line may be in. The earlier ones stay, since a cd can fail or be skipped.
func (s *survey) enter(folder string) {
	for _, path := range s.names(folder) {
		s.dirs = appendNew(s.dirs, path)
	}
	if len(s.dirs) > maxDirs {
		s.dirs = s.dirs[:maxDirs]
		s.Hidden = true
	}
}

// localProgram reports whether the PATH finds a name inside the workspace.
func (s *survey) localProgram(name string) (path string, found bool) {
	if strings.Contains(name, "/") {
		return "", false
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		for _, candidate := range s.absolute(filepath.Join(folder, name)) {
			if info, err := os.Stat(candidate); err == nil && !info.IsDir() {
				return candidate, s.isInside(resolveLinks(filepath.Dir(candidate)))
			}
		}
	}
	return "", false
}

// pathPrefix matches what may stand before a path within one word: --file=, -f, @ and git's HEAD:.
var pathPrefix = regexp.MustCompile(`^([^=:@/]*[=:@]+|-[a-zA-Z])`)

// word notes whatever files an argument may name. An ordinary word that names no file is not a path.
func (s *survey) word(word string) {
	if len(word) > longestPath {
		s.ReadOnly = false // A program that tidies its paths could still open it.
		return
	}
	for _, name := range []string{word, pathPrefix.ReplaceAllString(word, "")} {
		looksLikePath := strings.Contains(name, "/") || strings.HasPrefix(name, ".")
		isAddress := strings.Contains(word, "://") && !strings.HasPrefix(word, "file:")
		if name != "" && (s.exists(name) || looksLikePath && !isAddress) {
			s.names(name)
		}
	}
	if !*s.Plain {
		s.Inside = s.Inside && !strings.Contains(word, "$")
		s.namesRiskyMatches(s.shellMatches(word))
	}
}

// shellMatches is matching for a shell, where * does not match a leading dot.
func (s *survey) shellMatches(pattern string) []string {
	return slices.DeleteFunc(s.matching(pattern), func(match string) bool {
		return strings.HasPrefix(filepath.Base(match), ".") && !strings.HasPrefix(filepath.Base(pattern), ".")
	})
}

// wordWritten notes a file that the line writes. One whose name is computed could be anywhere.
func (s *survey) wordWritten(name string) {
	s.writes(name)
	if *s.Plain {
		return
	}
	isAnywhere := strings.Contains(name, "$")
	leaves := func(match string) bool { return !s.isInside(resolveLinks(match)) }
	matches := append(s.shellMatches(name), s.shellMatches(filepath.Dir(name))...)
	if isAnywhere || slices.ContainsFunc(matches, leaves) {
		s.WritesOutside = true
		s.Inside = false
	}
}

// operands returns the arguments that are not options. An option's value, if it is a word of its own, is among them.
func operands(args []string) []string {
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	before := slices.DeleteFunc(slices.Clone(args[:end]), isOption)
	return append(before, args[min(end+1, len(args)):]...)
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }
