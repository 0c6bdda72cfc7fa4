package upstream

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
)

var variable = regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}`)

// expander replaces the variables in one upstream, and keeps the first error.
type expander struct {
	environment Environment
	err         error
}

// expand replaces every ${NAME}, and notes the upstream's secrets. Those are the values that the environment gives
// to a header, to a command or to the URL past its host, and any value whose name says that it is a credential.
func (u *Upstream) expand(at string, environment Environment) error {
	e := expander{environment: environment}
	e.replace(at+".project", &u.Project)
	e.replace(at+".listen", &u.Listen)
	e.replace(at+".budget", &u.Budget)
	variables := e.replace(at+".url", &u.URL)
	u.noteOwnURL(variables)
	for i := range u.Command {
		variables := e.replace(fmt.Sprintf("%s.command[%d]", at, i), &u.Command[i])
		u.noteValue(u.Command[i], variables)
	}
	u.expandNamed(&e, at+".headers.", u.Headers)
	u.expandNamed(&e, at+".env.", u.Env)
	slices.Sort(u.secrets)
	u.secrets = slices.Compact(u.secrets)
	return e.err
}

func (u *Upstream) expandNamed(e *expander, at string, values map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values[name]
		variables := e.replace(at+name, &value)
		u.noteValue(value, variables)
		values[name] = value
		if credentialName.MatchString(name) {
			u.noteCredential(name, value)
		}
	}
}

// replace expands a text in place, and returns the values that it put in. Those are not expanded again.
func (e *expander) replace(field string, text *string) (values []string) {
	if strings.Contains(variable.ReplaceAllString(*text, ""), "${") {
		e.fail(problem.Field(field, "has a ${ that starts no variable; write ${NAME}, with letters, digits and _"))
	}
	*text = variable.ReplaceAllStringFunc(*text, func(reference string) string {
		name := variable.FindStringSubmatch(reference)[1]
		value, _ := e.environment(name)
		value = strings.TrimSpace(value) // A secret that was read from a file often ends in a line break.
		if value == "" {
			e.fail(problem.Field(field, "needs the environment variable %s, which is not set or is empty", name))
		}
		values = append(values, value)
		return value
	})
	return values
}

func (e *expander) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}
