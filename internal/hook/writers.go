package hook

import (
	"regexp"
	"slices"
	"strings"
)

// changeTheirOperands has the programs that create, change or remove every file that they are given.
var changeTheirOperands = []string{
	"chgrp", "chmod", "chown", "gunzip", "gzip", "ln", "mkdir", "mkfifo", "mv", "patch", "rm", "rmdir", "shred",
	"tee", "touch", "truncate", "unlink",
}

// copyToTheirLastOperand has the programs that read their operands but the last.
var copyToTheirLastOperand = []string{"cp", "install", "rsync", "scp", "uniq"}

// outputLetters has the short options with which a program is told where to write. -o is taken so for every program.
var outputLetters = map[string]string{"cp": "t", "install": "t", "mv": "t", "tar": "Cf", "unzip": "d", "wget": "OP"}

var (
	outputOption  = regexp.MustCompile(`^(--(out[a-z-]*|target[a-z-]*|prefix|log-file)|-fprint[0f]?|-fls|of)(=|$)`)
	editsInPlace  = regexp.MustCompile(`^(-[a-zA-Z]*i|--in-place)`)
	givesScript   = regexp.MustCompile(`^(-[a-zA-Z0]*[ef]|--expression|--file)`)
	scriptFollows = regexp.MustCompile(`^(-[a-zA-Z0]*[ef]|--expression|--file)$`)
	unpacks       = regexp.MustCompile(`^(-?[zjJv]*[xt][zjJvf]*|--extract|--list)$`)
)

// writtenBy returns the arguments that a command is known to write. Any program may write others.
func writtenBy(words []string) []string {
	program, args := words[0], words[1:]
	written := optionOutputs(program, args)
	files := operands(args)
	switch {
	case slices.Contains(changeTheirOperands, program):
		return append(written, files...)
	case slices.Contains(copyToTheirLastOperand, program) && len(files) > 1:
		return append(written, files[len(files)-1])
	case (program == "sed" || program == "perl") && slices.ContainsFunc(args, editsInPlace.MatchString):
		return append(written, editedInPlace(args)...)
	default:
		return written
	}
}

// editedInPlace returns the operands of sed or perl without their scripts, of which /debug/d would pass for a path.
func editedInPlace(args []string) (files []string) {
	scriptIsOption := false
	for i, word := range args {
		scriptIsOption = scriptIsOption || givesScript.MatchString(word)
		isScript := i > 0 && scriptFollows.MatchString(args[i-1])
		if !isOption(word) && !isScript && word != "" { // On macOS, -i is followed by "".
			files = append(files, word)
		}
	}
	if scriptIsOption {
		return files
	}
	return files[min(1, len(files)):]
}

// optionOutputs returns the values of the options that say where to write.
func optionOutputs(program string, args []string) (written []string) {
	letters := outputLetters[program]
	if program == "tar" && len(args) > 0 && unpacks.MatchString(args[0]) {
		letters = "C" // The archive is only read.
	}
	if !slices.Contains([]string{"grep", "rg", "find", "ls"}, program) {
		letters += "o"
	}
	for i, word := range args {
		option := outputOption.FindString(word)
		isShort := len(word) > 1 && word[0] == '-' && word[1] != '-'
		valueFollows := option != "" || (isShort && strings.ContainsAny(word[len(word)-1:], letters))
		switch {
		case strings.HasSuffix(option, "="):
			written = append(written, word[len(option):])
		case isShort && strings.Contains(word, "/") && strings.ContainsAny(word[1:2], letters):
			written = append(written, word[2:])
		case valueFollows && word != "of" && i+1 < len(args):
			written = append(written, args[i+1])
		}
	}
	return written
}
