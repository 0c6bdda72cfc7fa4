package hook

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/web/wire"
)

// diff shows what a write or an edit would do to its file, or is "" for any other tool.
func (in toolInput) diff(dir string) string {
	if in.Path == "" {
		return ""
	}
	if in.fileEdit != (fileEdit{}) {
		in.Edits = append(in.Edits, in.fileEdit)
	}
	if in.Content == nil && len(in.Edits) == 0 {
		return ""
	}
	name := shortPath(dir, in.Path)
	path := in.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if in.Content != nil {
		return diffOfWrite(name, path, *in.Content)
	}
	return diffOfEdits(name, path, in.Edits)
}

func diffOfWrite(name, path, content string) string {
	before, err := readSource(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return udiff.Unified("(a new file)", name, "", content)
	case err != nil:
		return udiff.Unified(name+" (what it holds now is replaced, and cannot be shown)", name, "", content)
	default:
		return udiff.Unified(name, name, before, content)
	}
}

// diffOfEdits shows the edits in their file. If that cannot be done, it shows each edit alone, as an excerpt.
func diffOfEdits(name, path string, edits []fileEdit) string {
	if before, err := readSource(path); err == nil {
		if after, ok := applyEdits(before, edits); ok {
			return udiff.Unified(name, name, before, after)
		}
	}
	var excerpts strings.Builder
	for _, edit := range edits {
		excerpts.WriteString(udiff.Unified(name+" (an excerpt)", name, edit.Old+"\n", edit.New+"\n"))
	}
	return excerpts.String()
}

// readSource reads a text file of modest size. It never opens a pipe or a device, which could block.
func readSource(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", errors.New("not a regular file")
	}
	content, err := cli.ReadInput(path, wire.MaxJSON)
	if err != nil {
		return "", err
	}
	if !check.Storable(string(content)) {
		return "", errors.New("not text")
	}
	return string(content), nil
}

// applyEdits reports false if an edit does not fit the text in just one way, or would make it too large to show.
func applyEdits(text string, edits []fileEdit) (string, bool) {
	for _, edit := range edits {
		count := strings.Count(text, edit.Old)
		fitsOneWay := edit.Old != "" && (count == 1 || (count > 1 && edit.All))
		tooLarge := len(text)+count*len(edit.New) > 2*wire.MaxJSON
		if !fitsOneWay || tooLarge {
			return "", false
		}
		text = strings.ReplaceAll(text, edit.Old, edit.New)
	}
	return text, true
}
