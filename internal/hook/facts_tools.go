package hook

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// toolsByKind has the built-in tools of Claude Code, Codex, Gemini CLI, Copilot CLI and Cursor.
var toolsByKind = map[kind][]string{
	readKind: {
		"Read", "Glob", "Grep", "LS", "NotebookRead", "view_image",
		"read_file", "read_many_files", "list_directory", "glob", "grep_search", "search_file_content",
		"view", "grep", "rg",
	},
	editKind: {
		"Edit", "MultiEdit", "Write", "NotebookEdit", "Delete", "apply_patch",
		"write_file", "replace", "edit", "create", "str_replace_editor",
	},
	shellKind: {"Bash", "Monitor", "PowerShell", "Shell", "run_shell_command", "bash", "write_bash", "powershell"},
	webKind:   {"WebFetch", "WebSearch", "web_fetch", "web_search", "google_web_search"},
}

func kindOf(tool string) kind {
	for k, tools := range toolsByKind {
		if slices.Contains(tools, tool) {
			return k
		}
	}
	return otherKind
}

// These are the names under which tools take files, the folder of a command, and patterns for files.
var (
	pathArguments    = []string{"file_path", "path", "paths", "notebook_path", "absolute_path", "source", "destination"}
	folderArguments  = []string{"dir_path", "directory", "workdir", "cwd", "working_directory"}
	patternArguments = []string{"glob", "include", "include_pattern"}
)

// arguments is a tool's input. Unlike a struct, a map keeps the members that no agent had when this was written.
type arguments map[string]any

// texts returns the strings under the names, however deep in lists and objects.
func (a arguments) texts(names ...string) (texts []string) {
	for _, name := range names {
		texts = appendTexts(texts, a[name])
	}
	return texts
}

func appendTexts(texts []string, value any) []string {
	switch value := value.(type) {
	case string:
		if value != "" {
			texts = append(texts, value)
		}
	case []any:
		for _, item := range value {
			texts = appendTexts(texts, item)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			texts = appendTexts(texts, value[name])
		}
	}
	return texts
}

// survey works out the facts of a call. It reads names and links on the disk, but never what a file holds.
func (c toolCall) survey() *survey {
	var args arguments
	_ = json.Unmarshal(c.Input, &args) // An input that is not an object has no arguments.
	s := newSurvey(kindOf(c.Tool), newPlace(cmp.Or(c.Workspace, c.Dir), c.Dir))
	switch s.Kind {
	case readKind:
		s.readTool(c.Tool, args)
	case editKind:
		s.editTool(args)
	case shellKind:
		s.shellTool(c.Tool, args)
	default:
		for _, name := range args.texts(pathArguments...) {
			s.names(name)
		}
		s.Inside = s.Inside && len(s.Paths) > 0
	}
	s.Settings = s.namesSettings && !s.ReadOnly && s.Kind != readKind
	s.makeStorable()
	return s
}

// readTool takes every string of the input as a path, but for those known to be something else.
// So a way of naming files that an agent adds later cannot go unseen.
func (s *survey) readTool(tool string, args arguments) {
	s.ReadOnly = true
	// A tool that is given no folder reads the one that the agent is in.
	bases := args.texts(slices.Concat(pathArguments, folderArguments)...)
	if len(bases) == 0 {
		bases = []string{"."}
	}
	for _, base := range bases {
		s.pathOrPattern(base)
	}
	patterns := args.texts(patternArguments...)
	if strings.EqualFold(tool, "glob") {
		patterns = append(patterns, args.texts("pattern")...)
	}
	for _, pattern := range patterns {
		s.filePattern(bases, pattern, !strings.EqualFold(tool, "glob"))
	}
	known := slices.Concat(pathArguments, folderArguments, patternArguments,
		[]string{"pattern", "query", "output_mode", "type", "pages", "description", "exclude", "exclude_pattern", "ignore"})
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if slices.Contains(known, name) {
			continue
		}
		for _, text := range args.texts(name) {
			s.pathOrPattern(text)
		}
	}
}

// patchHeader matches a line that names a file in the patches of Codex and Copilot CLI.
var patchHeader = regexp.MustCompile(`(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.*\S)`)

func (s *survey) editTool(args arguments) {
	for _, name := range args.texts(pathArguments...) {
		s.writes(name)
	}
	s.patches(args.texts("command", "input", "patch"))
	if len(s.Writes) == 0 {
		s.Hidden = true
		s.Inside = false
	}
}

func (s *survey) patches(texts []string) {
	for _, text := range texts {
		for _, header := range patchHeader.FindAllStringSubmatch(text, maxPaths+1) {
			s.writes(header[1])
		}
	}
}
