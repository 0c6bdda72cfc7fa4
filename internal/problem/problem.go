// Package problem holds the errors that are safe to show to a caller.
// Any other error is internal: it is logged, and the caller learns nothing from it.
package problem

import (
	"errors"
	"fmt"
	"maps"
	"time"
)

// Kind says what a caller can do about an error. The web layer maps it to a status.
type Kind int

// The kinds of error.
const (
	Malformed       Kind = iota + 1 // not readable at all
	Invalid                         // readable, but a value is wrong
	TooLarge                        // past a stated size
	Unauthenticated                 // nobody we know
	Forbidden                       // somebody who may not
	NotFound                        // no such thing in this project
	Conflict                        // the current state does not allow it
	Throttled                       // allowed, but not now
	Unavailable                     // our fault; safe to retry
)

// Error is a refusal with a stable code, and a detail that names the cause and the mend.
type Error struct {
	Kind       Kind
	Code       string
	Detail     string
	Field      string // the input at fault, as a path such as evidence[0].type
	RetryAfter time.Duration
	Extra      map[string]any // further members of the problem document
}

func (e *Error) Error() string { return e.Detail }

// New makes an error of the given kind and code.
func New(kind Kind, code, format string, args ...any) *Error {
	return &Error{Kind: kind, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Field reports a wrong value. The message continues the field's name: "title" "is required".
func Field(field, format string, args ...any) *Error {
	return &Error{Kind: Invalid, Code: "invalid", Field: field, Detail: field + " " + fmt.Sprintf(format, args...)}
}

// Missing reports that the project has no such thing.
func Missing(what, id string) *Error {
	return New(NotFound, "not_found", "there is no %s %.80q in this project", what, id)
}

// KeyReused reports a key that comes again with other content.
func KeyReused(key, what string) *Error {
	return New(Invalid, "key_reused", "key %q already names a different %s; use a new key", key, what).At("key")
}

// CodeChanged is the code of a refusal because something has changed since the caller read it.
const CodeChanged = "revision_changed"

// Changed reports that something has changed since the caller read it.
func Changed(format string, args ...any) *Error { return New(Conflict, CodeChanged, format, args...) }

// At returns a copy that points at field.
func (e Error) At(field string) *Error {
	e.Field = field
	return &e
}

// After returns a copy that tells the caller when to try again.
func (e Error) After(wait time.Duration) *Error {
	e.RetryAfter = wait
	return &e
}

// With returns a copy with one more member.
func (e Error) With(name string, value any) *Error {
	extra := map[string]any{}
	maps.Copy(extra, e.Extra)
	extra[name] = value
	e.Extra = extra
	return &e
}

// As finds the problem in err's chain.
func As(err error) (*Error, bool) { return errors.AsType[*Error](err) }

// Code returns err's code, or "" if it is not a problem.
func Code(err error) string {
	if p, ok := As(err); ok {
		return p.Code
	}
	return ""
}

// Is reports whether err is a problem of the given kind.
func Is(err error, kind Kind) bool {
	p, ok := As(err)
	return ok && p.Kind == kind
}
