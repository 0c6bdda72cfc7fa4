package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// wrappers has the programs that run one of their arguments, and how many operands come before that argument.
var wrappers = map[string]int{
	"builtin": 0, "bunx": 0, "busybox": 0, "caffeinate": 0, "command": 0, "doas": 0, "env": 0, "exec": 0,
	"ionice": 0, "ltrace": 0, "nice": 0, "nocorrect": 0, "noglob": 0, "nohup": 0, "npx": 0, "nsenter": 0,
	"parallel": 0, "pkexec": 0, "runuser": 0, "script": 0, "setsid": 0, "stdbuf": 0, "strace": 0, "su": 0,
	"sudo": 0, "time": 0, "trap": 0, "unbuffer": 0, "unshare": 0, "uvx": 0, "watch": 0, "xargs": 0,
	"chroot": 1, "chrt": 1, "flock": 1, "ssh": 1, "taskset": 1, "timeout": 1,
}

// wrappingSubcommands has the programs that are wrappers only with a subcommand, as in "uv run".
var wrappingSubcommands = map[string][]string{
	"bundle": {"exec"}, "conda": {"run"}, "npm": {"exec", "x"}, "pipenv": {"run"}, "pipx": {"run"},
	"pnpm": {"exec", "dlx"}, "poetry": {"run"}, "uv": {"run"}, "yarn": {"exec", "dlx"},
}

var shells = []string{"ash", "bash", "csh", "dash", "fish", "ksh", "sh", "tcsh", "zsh"}

var (
	assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	// completeOption matches the options of wrappers that are known not to take the next word as their value.
	completeOption = regexp.MustCompile(`^(--|-y|-0r?|-[In][^a-zA-Z]+|--.*=.*|--(yes|no-install|frozen|locked|no-sync))$`)
	// readsProgram matches the interpreters that run a here-document which is not shell.
	readsProgram = regexp.MustCompile(`^(python[\d.]*|node|perl|ruby|php|psql|mysql|mariadb|sqlite3|redis-cli|mongosh)$`)
	// commandOption matches a shell's -c, alone or among other letters.
	commandOption = regexp.MustCompile(`^-[a-zA-Z]*c[a-zA-Z]*$`)
	// runningOption matches the options whose value common programs run, up to the start of that value.
	runningOption = regexp.MustCompile(`^(--(pre|exec|upload-pack|receive-pack|compress-program|to-command|` +
		`use-compress-program|open-files-in-pager|extcmd|split-string|command|checkpoint-action=exec)|-toolexec)(=|$)`)
	// gitSettingThatRuns matches the settings through which "git -c" runs a program, or renames a subcommand.
	gitSettingThatRuns = regexp.MustCompile(`(?i)^(alias\.|include|core\.(pager|editor|fsmonitor|hookspath|sshcommand)|` +
		`diff\.|filter\.|pager\.|credential\.|protocol\.)`)
	standardInput = regexp.MustCompile(`^(-|/dev/stdin|/dev/fd/.*|/proc/.*|.*\$.*)$`)
)

// unwrap adds whatever a command would run in turn. It also adds the command's shorter spellings, such as rm for
// /bin/rm, so that a rule has only one spelling to look for.
func (r *reader) unwrap(words, input []string) {
	program, args := words[0], words[1:]
	// Some file systems ignore case, and there RM runs rm.
	if name := strings.ToLower(path.Base(program)); name != program && !isComputed(program) && name != "." {
		r.command(append([]string{name}, args...), input)
		return
	}
	if !strings.HasPrefix(program, "pip") && program != "uv" { // Their --pre asks for early releases.
		r.optionsThatRun(args)
	}
	operands, isWrapper := wrappers[program]
	switch {
	case program == "command" && len(args) > 0 && strings.EqualFold(args[0], "-v"):
		// This only looks a program up.
	case isWrapper:
		r.wrapped(args, operands, input)
	case len(args) > 0 && slices.Contains(wrappingSubcommands[program], args[0]):
		r.wrapped(args[1:], 0, input)
	case slices.Contains(shells, program), program == "source", program == ".":
		r.innerShell(args, input)
	case program == "eval":
		r.script(strings.Join(args, " "))
	case program == "alias":
		r.line.Hidden = r.line.Hidden || len(args) > 0
	case program == "find", program == "fd":
		r.runForEach(args)
	case program == "git":
		r.gitSubcommand(args)
	case readsProgram.MatchString(program) && len(input) > 0:
		r.command(append([]string{program}, input...), nil)
	}
}

// wrapped finds the command among a wrapper's arguments. It knows few of their options, so a word
// that follows any other is taken as a possible command, and so is the word after that.
func (r *reader) wrapped(args []string, operands int, input []string) {
	for i, word := range args {
		if strings.HasPrefix(word, "-") {
			if attached, found := strings.CutPrefix(word, "-S"); found { // env -S'rm -r x'
				r.script(attached)
			}
			continue
		}
		if assignment.MatchString(word) {
			r.line.Plain = false
			continue
		}
		mayBeValue := i > 0 && strings.HasPrefix(args[i-1], "-") && !completeOption.MatchString(args[i-1])
		if operands > 0 && !mayBeValue {
			operands--
			continue
		}
		if strings.ContainsAny(word, " \t\n;&|<>") {
			r.script(word)
		} else {
			r.command(args[i:], input)
		}
		if !mayBeValue {
			return
		}
	}
}

// innerShell adds the source that a shell is given. A script in a file is a program like any other, and is not read.
func (r *reader) innerShell(args, input []string) {
	operands := slices.DeleteFunc(slices.Clone(args), func(word string) bool {
		return len(word) > 1 && (word[0] == '-' || word[0] == '+') || word == "pipefail"
	})
	readsInput := len(operands) == 0 || standardInput.MatchString(operands[0]) || slices.Contains(args, "-s")
	switch {
	case slices.ContainsFunc(args, commandOption.MatchString):
		r.line.Hidden = r.line.Hidden || len(operands) == 0 // xargs can supply the source.
		r.scripts(operands)
	case slices.Contains(args, "--version"), !readsInput:
		// No source comes from the line.
	case len(input) > 0:
		r.scripts(input)
	default:
		r.line.Hidden = true
	}
}

func (r *reader) scripts(sources []string) {
	for _, source := range sources {
		r.script(source)
	}
}

// runForEach adds the commands that find or fd runs for each file.
func (r *reader) runForEach(args []string) {
	starts := []string{"-exec", "-execdir", "-ok", "-okdir", "-x", "-X", "--exec-batch"}
	for i, word := range args {
		if !slices.Contains(starts, word) {
			continue
		}
		words := args[i+1:]
		if end := slices.IndexFunc(words, func(word string) bool { return word == ";" || word == "+" }); end >= 0 {
			words = words[:end]
		}
		if len(words) > 0 {
			r.command(words, nil)
		}
	}
}

func (r *reader) optionsThatRun(args []string) {
	for i, word := range args {
		option := runningOption.FindString(word)
		switch {
		case strings.HasSuffix(option, "="):
			r.script(word[len(option):])
		case option != "" && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			r.script(args[i+1])
		}
	}
}

// gitSubcommand adds a git command without the options before its subcommand, so that "git -C x push" is "git push".
func (r *reader) gitSubcommand(args []string) {
	takeValue := []string{"-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"}
	at := 0
	for at < len(args) && strings.HasPrefix(args[at], "-") {
		if strings.HasPrefix(args[at], "--config-env") || strings.HasPrefix(args[at], "--exec-path=") {
			r.line.Hidden = true
		}
		if args[at] == "-c" && at+1 < len(args) && gitSettingThatRuns.MatchString(args[at+1]) {
			r.line.Hidden = true
		}
		if slices.Contains(takeValue, args[at]) {
			at++
		}
		at++
	}
	switch {
	case at >= len(args):
		// There is no subcommand.
	case isComputed(args[at]):
		r.line.Hidden = true
	case at > 0:
		r.command(append([]string{"git"}, args[at:]...), nil)
	default:
		r.runByGit(args)
	}
}

// runByGit adds the command that git runs for each submodule or commit.
func (r *reader) runByGit(args []string) {
	before := map[string]string{"submodule": "foreach", "bisect": "run", "rebase": "-x"}[args[0]]
	if at := slices.Index(args, before); at > 0 && before != "" {
		r.wrapped(args[at+1:], 0, nil)
	}
}
