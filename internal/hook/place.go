package hook

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// These are the limits of Linux, in bytes.
const (
	longestPath = 4096
	longestName = 255
)

// place is where a tool call happens.
type place struct {
	// workspace has its links resolved. It is empty if nothing counts as inside.
	workspace string
	// dirs has each folder that a relative path may start from. A shell line that uses cd has several.
	dirs []string
	home string
}

// newPlace takes the folder that the agent was started in, and the one that it is in now.
// An agent that was started in the home folder, or above it, has no workspace: that would be everything.
func newPlace(workspace, dir string) place {
	home, _ := os.UserHomeDir() // With no home folder, ~ is the root, which is outside any workspace.
	p := place{home: resolveLinks("/" + home), dirs: []string{resolveLinks("/" + dir)}}
	if resolved := resolveLinks(workspace); filepath.IsAbs(workspace) && !contains(resolved, p.home) {
		p.workspace = resolved
	}
	return p
}

func contains(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// isInside takes a path whose links are resolved.
func (p place) isInside(path string) bool { return p.workspace != "" && contains(p.workspace, path) }

// meanings returns every file that a name may stand for, with links resolved. There can be two from one folder,
// since the system follows a link before it applies "..", while many programs tidy the path first.
func (p place) meanings(name string) (paths []string) {
	for _, path := range p.absolute(name) {
		paths = appendNew(paths, resolveLinks(path))
		paths = appendNew(paths, resolveLinks(filepath.Clean(path)))
	}
	return paths
}

// absolute does not tidy the paths that it returns.
func (p place) absolute(name string) (paths []string) {
	switch {
	case name == "~", strings.HasPrefix(name, "~/"):
		return []string{p.home + name[1:]}
	case filepath.IsAbs(name):
		return []string{name}
	}
	for _, dir := range p.dirs {
		paths = append(paths, dir+"/"+name)
	}
	return paths
}

// exists is also true of a link that leads nowhere.
func (p place) exists(name string) bool {
	return slices.ContainsFunc(p.absolute(name), func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	})
}

// resolveLinks follows the links in an absolute path. Unlike filepath.EvalSymlinks, it accepts a file that does not
// exist yet, and follows a link to one, since a write would create that file.
// It gives the root, which is outside any workspace, for a path that leads too deep to be followed.
func resolveLinks(path string) string {
	const maxLinks = 40 // Linux gives up here too.
	resolved, links := "/", 0
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if len(next) > longestPath || errors.Is(err, syscall.ENAMETOOLONG) && len(name) <= longestName {
			return "/"
		}
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		if strings.HasPrefix(next, "/proc/") { // Such a link leads to one place for the hook and to another for the tool.
			return filepath.Join(next, filepath.Clean("/"+rest))
		}
		links++
		rest = target + "/" + rest
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// backup ends one choice of secretPath. A copy of a secret is one too.
const backup = `(~|\.(bak|backup|old|orig))?$|`

var (
	secretPath = regexp.MustCompile(`(?i)` +
		`(^|/)\.(ssh|aws|azure|gnupg|kube|docker|password-store|config/(gcloud|gh))(/|$)|` +
		`(^|/)\.(env|envrc|netrc|npmrc|pypirc|pgpass|git-credentials|vault-token|\w+_history)([.*_~-][^/]*)?$|` +
		`(^|/)(\.(dev\.vars|htpasswd|my\.cnf|s3cfg|secrets)|kubeconfig|(client_secret|service.account)[^/]*\.json)$|` +
		`(^|/)(id_(rsa|dsa|ecdsa|ed25519)|\.?credentials(\.(json|toml|ya?ml))?|secrets?\.(json|toml|ya?ml))` + backup +
		`\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|tfstate|tfvars(\.json)?)` + backup +
		`/\.(codex/auth|gemini/oauth_creds|claude)\.json$|` +
		`^(/private)?/etc/(g?shadow|sudoers|ssh/|ssl/private)|^/proc/.+/(environ|cmdline|mem|root/.*)$|` +
		`^(/var)?/run/secrets`)
	examplePath = regexp.MustCompile(`(?i)(^|/)\.env[.-](example|sample|template|dist)$`)
	// settingsPath matches what says which hooks run, and the folders whose removal would take that with them.
	// Git's own settings count, since through them even git status runs programs.
	settingsPath = regexp.MustCompile(`(?i)(^|/)(` +
		`\.(claude|codex|gemini|copilot|cursor|github|git)|` +
		`\.(claude|codex|gemini|copilot|cursor)/((settings|config|hooks|trusted)[^/]*|hooks/.*)|` +
		`\.github/(hooks|copilot)(/.*)?|\.git/(.*/)?(config[^/]*|commondir|hooks(/.*)?)|` +
		`\.claude\.json|\.gitconfig|managed-settings\.json)/?$`)
)

// isLikelySecret goes by the name alone.
func isLikelySecret(path string) bool {
	return secretPath.MatchString(path) && !examplePath.MatchString(path)
}

// isHookSetting reports whether a change to the path could turn the hook off.
func isHookSetting(path string) bool {
	program, _ := executable()
	return settingsPath.MatchString(path) || path == program
}

var executable = sync.OnceValues(os.Executable)
