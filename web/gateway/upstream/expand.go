package upstream

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
)

// A secret is hidden wherever it appears in an answer, so hiding a short text would spoil ordinary words and numbers.
const (
	shortestCredential = 4 // for a value whose name says that it is a credential
	shortestSecret     = 8 // for any other value from the environment
)

var (
	variable       = regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}`)
	credentialName = regexp.MustCompile(`(?i)auth|key|token|secret|pass|cookie|signature|credential`)
)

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
	u.noteURL(e.replace(at+".url", &u.URL))
	for i := range u.Command {
		u.noteVariables(e.replace(fmt.Sprintf("%s.command[%d]", at, i), &u.Command[i]))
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
		u.noteVariables(e.replace(at+name, &value))
		values[name] = value
		if credentialName.MatchString(name) {
			u.noteCredential(value)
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

// noteVariables takes values from the environment for secrets, apart from paths of files, which tools must name.
func (u *Upstream) noteVariables(values []string) {
	for _, value := range values {
		if !strings.HasPrefix(value, "/") {
			u.noteSecret(value, shortestSecret)
		}
	}
}

func (u *Upstream) noteURL(variables []string) {
	address, err := url.Parse(u.URL)
	if err != nil {
		return // The check of the URL refuses it.
	}
	for _, value := range variables {
		if strings.Contains(address.RequestURI(), value) {
			u.noteVariables([]string{value})
		}
	}
	for name, values := range address.Query() {
		if credentialName.MatchString(name) {
			u.noteSecret(values[0], shortestCredential)
		}
	}
}

// noteCredential notes a value without its scheme, such as Bearer, and what a basic credential encodes.
func (u *Upstream) noteCredential(value string) {
	scheme, credential, found := strings.Cut(value, " ")
	if !found {
		credential = value
	}
	credential = strings.TrimSpace(credential)
	u.noteSecret(credential, shortestCredential)
	decoded, err := base64.StdEncoding.DecodeString(credential)
	if err != nil || !strings.EqualFold(scheme, "Basic") {
		return
	}
	user, password, _ := strings.Cut(string(decoded), ":")
	if password == "" {
		password = user // Some vendors take their key as the user's name.
	}
	u.noteSecret(password, shortestCredential)
}

func (u *Upstream) noteSecret(value string, shortest int) {
	if len(value) >= shortest {
		u.secrets = append(u.secrets, value)
	}
}
