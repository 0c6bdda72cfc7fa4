package gateway

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Servers do not take the names in a query or a form as they are. Express, PHP and Rails build lists and objects from
// the brackets, and each repairs a malformed name in its own way. Rules see the names as they were sent. So a name
// must be well formed, and no two names may lead to the same place.

// mostFields is how many fields PHP and Express read. They may drop the rest with no error.
const mostFields = 1000

// stepPattern is one step into a list or an object: [key], [] or, as in items[0].price, a key after a dot.
const stepPattern = `\[[^\[\]]*\]|\.[^\[\].]+`

var (
	fieldStep = regexp.MustCompile(stepPattern)
	// fieldName captures the root of a name, and its steps. PHP drops a whole field that has too many steps.
	fieldName = regexp.MustCompile(`^([^\[\]]+)((?:` + stepPattern + `){0,32})$`)

	asPHPReads = strings.NewReplacer(".", "_", " ", "_")
	withDots   = strings.NewReplacer("[", ".", "]", "")
)

// rootOf gives the part of a name before its brackets, spelled alike for all names that a server may take for one.
func rootOf(name string) string {
	root, _, _ := strings.Cut(name, "[")
	return foldName(asPHPReads.Replace(root))
}

// checkFields refuses a query or a form whose fields a server could merge, rename or drop.
func checkFields(what string, fields map[string]string) error {
	if len(fields) > mostFields {
		return ambiguous("the %s has more than %d fields, and some servers ignore the rest", what, mostFields)
	}
	places := fieldPlaces{}
	dotted := map[string]string{} // Some servers read a.b as a[b].
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		parts := fieldName.FindStringSubmatch(name)
		if parts == nil || parts[1] != strings.TrimSpace(parts[1]) {
			const format = "the %s has the name %.80q, which servers read in different ways; write it like a or a[b][0]"
			return ambiguous(format, what, name)
		}
		other, clashes := places.add(name, fieldStep.FindAllString(parts[2], -1))
		spelling := foldName(withDots.Replace(name))
		if !clashes {
			other, clashes = dotted[spelling]
		}
		if clashes {
			return ambiguous("the %s has %.80q and %.80q, so for some servers one field comes twice", what, other, name)
		}
		dotted[spelling] = name
	}
	return nil
}

// fieldPlaces says what is at each place that the names of a query or a form lead to, or through.
type fieldPlaces map[string]fieldPlace

type fieldPlace struct {
	// shape is empty for a value. For a list or an object, it is how its members are written: "[]", "[" or ".".
	shape string
	// name is a field that leads here.
	name string
}

// add notes a name. It clashes with another that has a value on its way or at its end, or that gives a place another
// shape, as a[] and a[0] do.
func (p fieldPlaces) add(name string, steps []string) (other string, clashes bool) {
	at := rootOf(name)
	for _, step := range steps {
		shape := step[:1]
		if strings.Trim(step, "[] \t\r\n") == "" {
			shape, step = "[]", "[]" // PHP reads a[ ] as a[].
		}
		if found, taken := p[at]; taken && found.shape != shape {
			return found.name, true
		}
		p[at] = fieldPlace{shape: shape, name: name}
		at += foldName(step)
	}
	found, taken := p[at]
	p[at] = fieldPlace{name: name}
	return found.name, taken
}
