package hook

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// harmlessOptions has the commands that only read, with the options that keep them so. Any other option might write,
// run a program or read a list of files, and programs accept abbreviations, so the list is of what is allowed.
var harmlessOptions = map[string]string{
	"cat":  `-[AbEnsTv]+`,
	"cd":   ``,
	"cut":  `-[cdf].*`,
	"echo": `-[ne]+|-{3,}.*`,
	"find": `-(i?name|i?path|type|maxdepth|mindepth|not|o|a|print|prune|size|mtime|empty|\d+)`,
	"grep": `-[cEFhHiIlLnoqrsvwxe]+|-[ABCm]\d*|--(include|exclude|exclude-dir|color)=.*`,
	"head": `-[nc]?\d*`,
	"ls":   `-[1aAdFhlrRSt]+`,
	"nl":   `-ba`,
	"pwd":  ``,
	"rg":   `-[cFiIlnNoqsSvwxeg]+|-[ABCm]\d*|-t[a-z]*|--(files|type|glob|no-heading|line-number|count)`,
	"sed":  `-n`,
	"sort": `-[fhnruV]+|-k[\d,nr]*`,
	"tail": `-[nc]?\d*`,
	"true": ``,
	"uniq": `-[cdu]+`,
	"wc":   `-[clmw]+`,

	"git blame":     `-[Lw][\d,]*`,
	"git branch":    `-[arv]+|--(show-current|list|all)`,
	"git diff":      `-w|-U\d+|--(cached|staged|stat|shortstat|numstat|name-only|name-status|check|no-color)`,
	"git log":       `-p|-n?\d*|--(oneline|graph|decorate|all|stat|name-only|name-status|follow|no-merges|reverse)`,
	"git ls-files":  `-[mo]|--(modified|others|exclude-standard)`,
	"git rev-parse": `--(show-toplevel|abbrev-ref|short)`,
	"git show":      `-s|--(stat|oneline|name-only|name-status|no-patch)`,
	"git status":    `-[sb]+|-u(all|no)?|--(short|branch|porcelain(=v[12])?)`,
}

var (
	printsLines = regexp.MustCompile(`^\d+(,(\d+|\$))?p$`)
	// opensHiddenFiles matches the options with which grep and rg search hidden and ignored files too.
	opensHiddenFiles = regexp.MustCompile(`^(grep -[a-zA-Z]*r|rg -[a-zA-Z]*g|rg --glob)`)
	// reachesFarInGit matches the patterns that git expands itself, and the paths that may leave the repository, with
	// which git diff compares whole folders, ignored files too.
	reachesFarInGit = regexp.MustCompile(`[*?[\\]|^[:/]|(^|/)\.\.(/|$)`)
)

// hasHarmlessOptions reports whether a command is one of the readers, with no option but theirs.
func hasHarmlessOptions(words []string) bool {
	name, args := readerName(words)
	options, known := harmlessOptions[name]
	if !known || strings.Contains(words[0], " ") {
		return false
	}
	harmless := regexp.MustCompile(`^(--|` + options + `)$`)
	if slices.ContainsFunc(args, func(word string) bool { return isOption(word) && !harmless.MatchString(word) }) {
		return false
	}
	files := operands(args)
	switch name {
	case "sed": // Other scripts can write and run programs.
		return len(files) > 0 && printsLines.MatchString(files[0])
	case "uniq", "git branch": // An operand can be a file to write, or a branch to make.
		return len(files) == 0
	default:
		return true
	}
}

func readerName(words []string) (name string, args []string) {
	if words[0] == "git" && len(words) > 1 {
		return "git " + words[1], words[2:]
	}
	return words[0], words[1:]
}

// onlyReads reports whether a command of a plain line is known to change nothing, and to read only what it names.
func (s *survey) onlyReads(words []string) bool {
	name, args := readerName(words)
	switch {
	case !hasHarmlessOptions(words):
		return false
	case name == "cd": // With two operands, zsh replaces the first by the second in the current path.
		return len(args) == 1
	case words[0] == "git":
		return s.gitOnlyReads(name, args)
	case slices.ContainsFunc(args, func(word string) bool { return opensHiddenFiles.MatchString(name + " " + word) }):
		return !s.mayHoldSecret(searched(args))
	default:
		return true
	}
}

// gitOnlyReads is onlyReads for a git command with harmless options.
func (s *survey) gitOnlyReads(name string, args []string) bool {
	// Where there is no repository, git diff compares two folders, and the other commands only fail.
	needsRepository := name == "git diff" && len(operands(args)) > 1
	return !slices.ContainsFunc(args, reachesFarInGit.MatchString) && !slices.ContainsFunc(s.dirs, func(dir string) bool {
		own, other := s.repositories(dir)
		return other || needsRepository && !own
	})
}

// repositories says whether git, run in dir, finds a .git inside the workspace, and whether it could use another.
// One above the workspace holds files that are outside. A bare one takes settings, which can run programs, from
// ordinary files.
func (s *survey) repositories(dir string) (own, other bool) {
	for ; s.isInside(dir) || !own; dir = filepath.Dir(dir) {
		found := s.exists(filepath.Join(dir, ".git"))
		if s.exists(filepath.Join(dir, "HEAD")) || found && !s.isInside(dir) {
			return own, true
		}
		if dir == filepath.Dir(dir) {
			break
		}
		own = own || found
	}
	return own, false
}

// searched returns the files and folders that grep or rg would search, given harmless options.
func searched(args []string) (files []string) {
	hasPattern := false
	for i := 0; i < len(args); i++ {
		word := args[i]
		valueAt := strings.IndexAny(word, "egtABCm") // The rest of the word is this option's value, or else the next is.
		switch {
		case word == "--":
			files = append(files, args[i+1:]...)
			i = len(args)
		case !isOption(word):
			files = append(files, word)
		case word == "--glob", word == "--type":
			i++
		case !isLongOption(word) && valueAt > 0:
			hasPattern = hasPattern || word[valueAt] == 'e'
			if valueAt == len(word)-1 {
				i++
			}
		}
	}
	if !hasPattern && len(files) > 0 {
		files = files[1:]
	}
	if len(files) == 0 {
		return []string{"."}
	}
	return files
}

// mayHoldSecret reports whether a search of the files and folders could open a likely secret.
func (s *survey) mayHoldSecret(names []string) bool {
	found := false
	visit := func(path string, entry fs.DirEntry, err error) error {
		s.walked++
		if s.walked > maxWalked || isLikelySecret(path) {
			found = true
			return fs.SkipAll
		}
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return nil
	}
	for _, name := range names {
		for _, root := range s.meanings(name) {
			if !s.isInside(root) {
				return true
			}
			_ = filepath.WalkDir(root, visit) // visit returns no error.
		}
	}
	return found
}
