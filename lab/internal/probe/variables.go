package probe

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A reference is ${name}. A doubled dollar sign in front makes it plain text.
var reference = regexp.MustCompile(`\$?\$\{([^}]*)\}`)

// References lists the variables that a text uses.
func References(text string) []string {
	var names []string
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		if !strings.HasPrefix(match[0], "$$") {
			names = append(names, match[1])
		}
	}
	return names
}

// Variables are an experiment's values for ${name}. They are safe for concurrent use.
type Variables struct {
	mu     sync.Mutex
	values map[string]string
}

// NewVariables starts from a copy of some values.
func NewVariables(values map[string]string) *Variables {
	v := &Variables{values: map[string]string{}}
	maps.Copy(v.values, values)
	return v
}

// Set gives a variable its value.
func (v *Variables) Set(name, value string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.values[name] = value
}

// Get finds a value. Those named env.NAME are read from the environment each time, and never stored.
func (v *Variables) Get(name string) (string, bool) {
	if key, ok := strings.CutPrefix(name, "env."); ok {
		return os.LookupEnv(key)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	value, ok := v.values[name]
	return value, ok
}

// All returns a copy of the stored values.
func (v *Variables) All() map[string]string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return maps.Clone(v.values)
}

// Expand fills in a text's variables. A value is never expanded in its turn.
func (c Caller) Expand(text string) (string, error) {
	var err error
	expanded := reference.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		name := match[2 : len(match)-1]
		value, ok := c.Own[name]
		if !ok {
			value, ok = c.Variables.Get(name)
		}
		if !ok {
			err = fmt.Errorf("%s has no value", match)
		}
		return value
	})
	return expanded, err
}

// ExpandAll fills in the variables of several texts.
func (c Caller) ExpandAll(texts []string) ([]string, error) {
	expanded := make([]string, len(texts))
	for i, text := range texts {
		var err error
		expanded[i], err = c.Expand(text)
		if err != nil {
			return nil, err
		}
	}
	return expanded, nil
}

// inherited is all that a process gets of the runner's environment unasked, which keeps the runner's tokens from it.
var inherited = []string{"PATH", "HOME", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR"}

// Environment makes a process's environment from what the plan gives it.
func (c Caller) Environment(given map[string]string) ([]string, error) {
	var base, own []string
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			base = append(base, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		own = append(own, name+"="+given[name])
	}
	own, err := c.ExpandAll(own)
	return append(base, own...), err
}
