package main

import (
	"go/build"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// packageTable gives the row of each name in the package table of docs/architecture.md.
type packageTable map[string]int

func readPackageTable(t *testing.T) packageTable {
	t.Helper()
	page := string(must(os.ReadFile("../../docs/architecture.md"))(t))
	_, section, _ := strings.Cut(page, "\n## Packages\n")
	section, _, _ = strings.Cut(section, "\n#")
	table := packageTable{}
	for row, firstCell := range regexp.MustCompile("(?m)^\\| `[^|]+").FindAllString(section, -1) {
		for _, name := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(firstCell, -1) {
			table[name[1]] = row
		}
	}
	return table
}

// nameOf returns the name that covers a package: its own, or that of a tree such as lab/... With none, it is empty.
func (table packageTable) nameOf(dir string) string {
	if _, listed := table[dir]; listed {
		return dir
	}
	for ; dir != "."; dir = path.Dir(dir) {
		if _, listed := table[dir+"/..."]; listed {
			return dir + "/..."
		}
	}
	return ""
}

// productImports gives, by folder, the imports of each package that is not only for tests.
func productImports(t *testing.T) map[string][]string {
	t.Helper()
	imports := map[string][]string{}
	noError(t, fs.WalkDir(os.DirFS("../.."), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == "." {
			return err
		}
		name := entry.Name()
		if name[0] == '.' || name == "node_modules" || strings.HasPrefix(name, "test") || strings.HasSuffix(name, "test") {
			return fs.SkipDir
		}
		if found, _ := build.ImportDir(path.Join("../..", dir), 0); len(found.GoFiles) > 0 {
			imports[dir] = found.Imports
		}
		return nil
	}))
	return imports
}

func TestThePackageTableIsTrue(t *testing.T) {
	t.Parallel()
	table := readPackageTable(t)
	used := map[string]bool{}
	for dir, imports := range productImports(t) {
		name := table.nameOf(dir)
		if name == "" {
			t.Errorf("the table lacks %s", dir)
			continue
		}
		used[name] = true
		for _, imported := range imports {
			other, ours := strings.CutPrefix(imported, "github.com/sluice-console/sluice/")
			if ours && table[table.nameOf(other)] > table[name] {
				t.Errorf("%s imports %s, which is in a later row", dir, other)
			}
		}
	}
	for name := range table {
		if !used[name] {
			t.Errorf("the table lists %s, which is no package", name)
		}
	}
}
