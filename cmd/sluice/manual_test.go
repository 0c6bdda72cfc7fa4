package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/web/gateway/upstream"
)

// pageScripts holds, by the name of a page, what has to happen around its blocks.
var pageScripts = map[string]func(*manualReader){}

// onPage gives a page a script, which prepares state, plays the people and checks what is printed.
// The sh blocks that the script leaves are run after it. A page that needs none of this needs no script.
// Each script has a file of its own, such as manual_tutorial_test.go.
//
//nolint:unparam // The result lets a file call it in a declaration.
func onPage(name string, script func(*manualReader)) bool {
	pageScripts[name] = script
	return true
}

// TestManual follows each page from top to bottom, and fails for a block that nothing runs or checks.
func TestManual(t *testing.T) {
	t.Parallel()
	seed := &manualSeed{dir: t.TempDir()}
	unused := maps.Clone(pageScripts)
	for _, page := range manualPages(t) {
		delete(unused, page.name)
		t.Run(page.name, func(t *testing.T) {
			t.Parallel()
			coverListedBlocks(t, page)
			r := newManualReader(t, page, seed)
			if script := pageScripts[page.name]; script != nil {
				script(r)
			}
			r.runRest()
			for _, block := range page.blocks {
				if block.covered {
					continue
				}
				if err := checkBlock(block); err != nil {
					t.Errorf("%s:%d: %v\n%s", page.path, block.line, err, block.text)
				}
			}
		})
	}
	for name := range unused {
		t.Errorf("there is a script for %s, but no such page", name)
	}
}

// coverListedBlocks applies blocksNotRunHere to a page, and fails for a row that is out of date.
func coverListedBlocks(t *testing.T, page manualPage) {
	for _, row := range blocksNotRunHere[page.name] {
		found := false
		for _, block := range page.blocks {
			if strings.Contains(block.text, row.holding) {
				block.covered, found = true, true
			}
		}
		if !found {
			t.Errorf("blocksNotRunHere lists %q, which no block of %s holds", row.holding, page.path)
		}
		name := regexp.MustCompile(`^Test\w+`).FindString(row.why)
		if name != "" && !strings.Contains(must(allTestCode())(t), "func "+name+"(") {
			t.Errorf("blocksNotRunHere names %s, which does not exist", name)
		}
	}
}

var allTestCode = sync.OnceValues(func() (string, error) {
	var all strings.Builder
	repository := os.DirFS("../..")
	err := fs.WalkDir(repository, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git"):
			return fs.SkipDir
		case !strings.HasSuffix(path, "_test.go"):
			return nil
		}
		code, err := fs.ReadFile(repository, path)
		all.Write(code)
		return err
	})
	return all.String(), err
})

// checkBlock checks a block that is not run.
func checkBlock(block *manualBlock) error {
	switch block.language {
	case "text", "csv", "mermaid":
		return nil
	case "json":
		return json.Unmarshal([]byte(block.text), new(any))
	case "yaml":
		return checkYAML([]byte(block.text))
	case "":
		return errors.New("this block needs a fence with a language; for output, that is text")
	default:
		return errors.New("nothing runs this block; use it in the page's script, or list it in blocksNotRunHere")
	}
}

// checkYAML gives a block to the reader of upstreams, plans or policies, whichever its top-level keys belong to.
func checkYAML(source []byte) error {
	var keys map[string]any
	if err := yaml.Unmarshal(source, &keys); err != nil {
		return err
	}
	hasKey := func(key string) bool { return keys[key] != nil }
	switch {
	case hasKey("upstreams"):
		_, err := upstream.Parse(source, exampleVariable)
		return err
	case hasKey("hypothesis"):
		_, err := experiment.ReadPlan(source)
		return err
	case slices.ContainsFunc([]string{"fault", "not_applicable", "invariants", "expected", "probes", "services"}, hasKey):
		return checkPartOfPlan(keys)
	default:
		_, err := policy.Parse(source)
		return err
	}
}

func exampleVariable(name string) (string, bool) {
	if strings.HasSuffix(name, "URL") {
		return "http://127.0.0.1:9000", true
	}
	return "example-value", true
}

// checkPartOfPlan reads the manual's example plan with these sections in place of its own.
func checkPartOfPlan(sections map[string]any) error {
	example, err := os.ReadFile("../../docs/examples/lab/plan.yaml")
	if err != nil {
		return err
	}
	var whole map[string]any
	if err := yaml.Unmarshal(example, &whole); err != nil {
		return err
	}
	maps.Copy(whole, sections)
	merged, err := json.Marshal(whole)
	if err != nil {
		return err
	}
	_, err = experiment.ReadPlan(merged)
	return err
}

func TestTheManualsTestRefusesABlockThatIsWrongOrNeverRun(t *testing.T) {
	t.Parallel()
	for _, block := range []manualBlock{
		{language: "python", text: "print(1)"},
		{language: "", text: "sluice version"},
		{language: "json", text: `{"a": }`},
		{language: "yaml", text: "rules: [{name: a, when: nonsense}]"},
		{language: "yaml", text: "upstreams: {bank: {kind: ftp}}"},
		{language: "yaml", text: "fault: {border: bank}"},
	} {
		if checkBlock(&block) == nil {
			t.Errorf("it accepted %s", block.text)
		}
	}
}
