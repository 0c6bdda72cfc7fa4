// Package build says which Sluice this is.
package build

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"strings"
)

// version is set by the linker where the build cannot see the repository, as in the Dockerfile.
var version string

// Info describes the running binary.
type Info struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Read prefers the linker's version to the one that Go derives from the repository's tags.
func Read() Info {
	info := Info{Version: cmp.Or(version, "devel"), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	stamped, ok := debug.ReadBuildInfo()
	if !ok {
		return info
	}
	if version == "" && strings.HasPrefix(stamped.Main.Version, "v") {
		info.Version = stamped.Main.Version
	}
	for _, setting := range stamped.Settings {
		if setting.Key == "vcs.revision" {
			info.Commit = setting.Value
		}
	}
	return info
}

func (i Info) String() string { return "sluice " + i.Version + " (" + i.Go + ", " + i.Platform + ")" }
