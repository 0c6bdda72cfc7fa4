// Package views is the console's pages: templ components over typed data, with no I/O.
package views

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/review"
)

// Frame is what every page knows of its request. It travels in the render context,
// so that a time, an amount or a form field needs no arguments to place itself.
type Frame struct {
	Actor       policy.Actor // the zero value before sign-in
	Projects    []string
	Policy      policy.Document
	Counts      queue.Counts
	Team        string // the team tab that Counts.Queue is for: see ShowTeam
	PressureFor func(team string) policy.Pressure
	Voters      review.Voters
	Seq         int64 // the last event before the page's data was read
	Now         time.Time
	PublicURL   string
	Page        string // the address at which this page can be fetched again
	Refresh     string // where it is fetched to bring it up to date, if not at Page
	Shows       Shows
	Departed    []string // the keys of the rows that are rendered only because the person still has them in view
	Flash       string
	Searched    string // what the search box holds
	Refusal     *Refusal
	Unsent      *Unsent
}

// Unsent is what a form held that no command has used, to be shown again to a browser that keeps no drafts.
type Unsent struct {
	Action string
	Typed  url.Values
}

// NothingChanged starts the Flash of a form that was accepted and had nothing to do.
const NothingChanged = "Nothing was changed."

// CheckTheName starts the Flash of a form that named something which the project does not know.
const CheckTheName = "Check the name."

func (f Frame) flashTone() Tone {
	return pick(strings.HasPrefix(f.Flash, NothingChanged) || strings.HasPrefix(f.Flash, CheckTheName), Amber, Green)
}

// Refusal is a form that was sent and refused, to be shown again as it was typed.
type Refusal struct {
	Action  string
	Typed   url.Values
	Problem *problem.Error
	Read    map[string]bool // These are the fields that the form's handler had read when it was refused.

	label string // The field at fault puts its label here when it is rendered. See Render.
}

// TellsOfChange reports whether the refusal says that what a hidden field stood for has changed. r may be nil.
func (r *Refusal) TellsOfChange(name string) bool {
	return r != nil && r.Problem.Code == problem.CodeChanged && r.Read[name]
}

// skippedCheck reports whether a field that says what was seen may not have been checked: the form was refused for
// another reason, or was sent by a button that has no use for the field.
func (r *Refusal) skippedCheck(name string) bool {
	saysWhatWasSeen := name == "revision" || name == "seen"
	return r != nil && saysWhatWasSeen && !r.TellsOfChange(name)
}

type frameKey struct{}

// WithFrame prepares a context for rendering.
func WithFrame(ctx context.Context, frame Frame) context.Context {
	return context.WithValue(ctx, frameKey{}, frame)
}

func frameOf(ctx context.Context) Frame {
	frame, _ := ctx.Value(frameKey{}).(Frame)
	return frame
}

func can(ctx context.Context, permission policy.Permission) bool {
	return frameOf(ctx).Actor.Can(permission)
}

func (f Frame) title(page string) string {
	if f.Counts.Queue > 0 {
		return fmt.Sprintf("(%d) %s · Sluice", f.Counts.Queue, Visible(page))
	}
	return Visible(page) + " · Sluice"
}

// Link adds name and value pairs to a path as its query, leaving out empty values.
func Link(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// RunPath is the address of a run's page.
func RunPath(runID string) string { return "/runs/" + url.PathEscape(runID) }
