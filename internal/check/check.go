// Package check validates single input values. Each function returns nil or a problem
// that names the field, so that cmp.Or gives the first fault of several.
package check

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice-console/sluice/internal/problem"
)

// Lengths, in characters, that several kinds of record share.
const (
	MaxKey   = 255
	MaxTitle = 500
	MaxNote  = 10_000
	maxURL   = 4096
)

// Storable reports whether both databases can hold s as text.
func Storable(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

// Required refuses a blank value.
func Required(field, value string) error {
	if strings.TrimSpace(value) == "" {
		return problem.Field(field, "is required")
	}
	return nil
}

// Text accepts storable text of at most limit characters, or none.
func Text(field, value string, limit int) error {
	if !Storable(value) {
		return problem.Field(field, "must be UTF-8 text with no NUL character")
	}
	if length := utf8.RuneCountInString(value); length > limit {
		return problem.Field(field, "has %d characters; the most is %d", length, limit)
	}
	return nil
}

// Line is Text with no line breaks or other control characters.
func Line(field, value string, limit int) error {
	if err := Text(field, value, limit); err != nil {
		return err
	}
	if strings.ContainsFunc(value, unicode.IsControl) {
		return problem.Field(field, "must be one line, with no control characters")
	}
	return nil
}

// Key accepts a caller's own name for a thing, which must not be blank.
func Key(field, value string) error {
	return cmp.Or(Required(field, value), Line(field, value, MaxKey))
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@+-]{0,63}$`)

// Name accepts a name that is safe in a URL path, a header and a shell.
func Name(field, value string) error {
	if !namePattern.MatchString(value) {
		return problem.Field(field, "must be 1 to 64 letters, digits or . _ - @ +, starting with a letter or digit")
	}
	return nil
}

// OneOf accepts only the listed values.
func OneOf[T ~string](field string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = string(name)
	}
	return problem.Field(field, "must be one of %s, not %.40q", strings.Join(names, ", "), value)
}

// Between accepts low, high and what lies between.
func Between[T cmp.Ordered](field string, value, low, high T) error {
	if value < low || value > high {
		return problem.Field(field, "must be between %v and %v, not %v", low, high, value)
	}
	return nil
}

// Count refuses a list of more than limit items.
func Count(field string, count, limit int) error {
	if count > limit {
		return problem.Field(field, "has %d items; the most is %d", count, limit)
	}
	return nil
}

// WebURL accepts an absolute http or https address, the only kind that a page may link to.
func WebURL(field, value string) error {
	parsed, err := url.Parse(value)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		return problem.Field(field, "must be an http or https URL")
	}
	return Line(field, value, maxURL)
}
