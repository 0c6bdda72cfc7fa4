package cli

import (
	"errors"
	"strings"

	"github.com/sluice-console/sluice/client"
)

// Cause is an error's text without the client's "sluice: " in front, for use inside another sentence.
func Cause(err error) string { return strings.TrimPrefix(err.Error(), "sluice: ") }

// Advice says what to do about a refused token, which the server cannot know how to replace. Otherwise it is empty.
func Advice(err error) string {
	if client.Code(err) != "unauthenticated" {
		return ""
	}
	return "Put a valid token in SLUICE_TOKEN. Tokens are made in the console, under Settings → Tokens."
}

// NameFlag rewords a refusal of an API field so that it names the flag that set the field.
// The map goes from fields to flags. Any other error is returned as it is.
func NameFlag(err error, flags map[string]string) error {
	refusal, refused := errors.AsType[*client.Error](err)
	if !refused || flags[refusal.Field] == "" {
		return err
	}
	complaint, startsWithField := strings.CutPrefix(refusal.Detail, refusal.Field+" ")
	if !startsWithField {
		return err
	}
	reworded := *refusal
	reworded.Detail = flags[refusal.Field] + " " + complaint
	return &reworded
}
