package hook

import (
	"io/fs"
	"os"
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
)

// onlyReads reports whether a command of a plain line is known to change nothing, and to read only what it names.
func (s *survey) onlyReads(words []string) bool {
	name, args := words[0], words[1:]
	if name == "git" && len(args) > 0 {
		name, args = "git "+args[0], args[1:]
	}
	options, known := harmlessOptions[name]
	if !known || strings.Contains(words[0], " ") {
		return false
	}
	harmless := regexp.MustCompile(`^(--|` + options + `)$`)
	if slices.ContainsFunc(args, func(word string) bool { return isOption(word) && !harmless.MatchString(word) }) {
		return false
	}
	files := operands(args)
	switch {
	case name == "sed": // Other scripts can write and run programs.
		return len(files) > 0 && printsLines.MatchString(files[0])
	case name == "uniq", name == "git branch": // An operand can be a file to write, or a branch to make.
		return len(files) == 0
	case words[0] == "git":
		return !slices.ContainsFunc(s.dirs, s.mayBeBareRepository)
	case slices.ContainsFunc(args, func(word string) bool { return opensHiddenFiles.MatchString(name + " " + word) }):
		return !s.mayHoldSecret(files)
	default:
		return true
	}
}

// mayBeBareRepository reports whether git could take its settings, which can run programs, from ordinary files of
// the workspace.
func (s *survey) mayBeBareRepository(dir string) bool {
	for ; s.isInside(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, "HEAD")); err == nil {
			return true
		}
	}
	return false
}

// mayHoldSecret reports whether a search of the operands could open a likely secret. The first operand is what is
// searched for, so with no folder among the rest the search is of the current one.
func (s *survey) mayHoldSecret(operands []string) bool {
	names := slices.DeleteFunc(slices.Clone(operands), func(name string) bool { return !s.exists(name) })
	if len(operands) < 2 || !s.exists(operands[len(operands)-1]) {
		names = append(names, ".")
	}
	left := 5000 // A larger tree would take too long to look through, and counts as holding one.
	found := false
	visit := func(path string, entry fs.DirEntry, err error) error {
		left--
		if left < 0 || isLikelySecret(path) {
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
