package upstream

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/yamlfile"
)

// Environment looks up a variable, as os.LookupEnv does.
type Environment func(name string) (value string, found bool)

type file struct {
	Upstreams map[string]Upstream `json:"upstreams"`
}

// Load reads an upstreams file, with the variables of this process.
func Load(path string) ([]*Upstream, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	upstreams, err := Parse(data, os.LookupEnv)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return upstreams, nil
}

// Parse reads the text of an upstreams file, and returns its upstreams in the order of their names.
// An error names the line at fault.
func Parse(data []byte, environment Environment) ([]*Upstream, error) {
	var content file
	lines, err := yamlfile.Decode(data, &content)
	if err != nil {
		return nil, withoutValues(err)
	}
	// A file that is read while an editor writes it may be empty, and must not take every upstream away.
	if content.Upstreams == nil {
		return nil, problem.Field("upstreams", "is missing or empty; for a file with none, write upstreams: {}")
	}
	var upstreams []*Upstream
	listening := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(content.Upstreams)) {
		u := content.Upstreams[name]
		u.Name = name
		at := "upstreams." + name
		if err := u.prepare(at, lines, environment); err != nil {
			return nil, withoutValues(lines.Locate(err))
		}
		if other, taken := listening[u.Listen]; taken && u.Listen != "" {
			return nil, lines.Locate(problem.Field(at+".listen", "is also the address of %s; give each its own", other))
		}
		listening[u.Listen] = name
		upstreams = append(upstreams, &u)
	}
	return upstreams, nil
}

// prepare completes and checks an upstream whose path in the file is at.
func (u *Upstream) prepare(at string, lines yamlfile.Lines, environment Environment) error {
	if err := u.checkKind(at, lines); err != nil {
		return err
	}
	if err := u.expand(at, environment); err != nil {
		return err
	}
	u.fillDefaults()
	return u.check(at)
}

var (
	plainPath = regexp.MustCompile(`^[\w.*/@+\[\]-]*$`)
	quotation = regexp.MustCompile(`"[^"]*"|'[^']{2,}'`)
)

// withoutValues takes out of an error whatever may be a credential. A slip in the syntax can make one part of a key,
// and the parser quotes the text that it cannot read.
func withoutValues(err error) error {
	p, ok := problem.As(err)
	if !ok {
		return err
	}
	if p.Field == "" {
		return problem.New(p.Kind, p.Code, "%s", quotation.ReplaceAllString(p.Detail, "…"))
	}
	if line, located := p.Extra["line"]; located && !plainPath.MatchString(p.Field) {
		const format = "line %v: a name on this line, or its value, is not valid; " +
			"check that there is a space after each colon, and that a value with a comma is in quotes"
		return problem.New(p.Kind, p.Code, format, line)
	}
	return err
}
