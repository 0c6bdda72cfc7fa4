package incident

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/internal/words"
)

// Limits on one alert. Lengths are in characters.
const (
	MaxSummary    = 2000
	MaxLabels     = 100
	MaxLabelValue = 1000
)

// Status is where an alert stands.
type Status string

// The statuses. No sender says silent: it is a firing alert that is no longer heard from.
const (
	Firing Status = "firing"
	Ended  Status = "resolved"
	Silent Status = "silent"
)

// Notice is one report from a sender about one alert.
type Notice struct {
	About
	Status   Status    `json:"status,omitempty" enum:"firing,resolved" doc:"firing by default."`
	Severity Severity  `json:"severity,omitempty" enum:"info,warning,critical" doc:"warning by default."`
	StartsAt time.Time `json:"starts_at,omitzero" doc:"When this episode began. With it, duplicates and a lag of up to incidents.reopen_after are harmless."`
	Group    string    `json:"group,omitempty" doc:"Gathers alerts that have no trace."`
}

// About describes an alert. Its name, service and labels are what make it that alert.
type About struct {
	Name       string            `json:"name"`
	Service    string            `json:"service,omitempty"`
	Labels     map[string]string `json:"labels,omitempty"`
	Summary    string            `json:"summary,omitempty"`
	RunbookURL string            `json:"runbook_url,omitempty"`
	trace.Origin
}

// Validate names the first fault of a notice.
func (n Notice) Validate() error {
	return cmp.Or(
		check.Key("name", n.Name),
		check.OneOf("status", cmp.Or(n.Status, Firing), Firing, Ended),
		check.OneOf("severity", cmp.Or(n.Severity, Warning), Severities...),
		check.Text("summary", n.Summary, MaxSummary),
		check.Line("service", n.Service, check.MaxKey),
		check.Line("group", n.Group, check.MaxKey),
		n.Origin.Validate(),
		n.validateStart(),
		n.validateRunbook(),
		n.validateLabels(),
	)
}

func (n Notice) validateStart() error {
	if year := n.StartsAt.UTC().Year(); !n.StartsAt.IsZero() && (year < 1970 || year > 9999) {
		return problem.Field("starts_at", "must be between the years 1970 and 9999")
	}
	return nil
}

func (a About) validateRunbook() error {
	if a.RunbookURL == "" {
		return nil
	}
	return check.WebURL("runbook_url", a.RunbookURL)
}

func (a About) validateLabels() error {
	for name, value := range a.Labels {
		if err := check.Key("a label's name", name); err != nil {
			return err
		}
		if err := check.Text("labels."+name, value, MaxLabelValue); err != nil {
			return err
		}
	}
	return check.Count("labels", len(a.Labels), MaxLabels)
}

// title is the line that stands for the alert.
func (a About) title() string {
	const longest = 200
	return words.Clip(cmp.Or(strings.Join(strings.Fields(a.summaryWithoutRemark()), " "), a.Name), longest)
}

// kindLength is the length of the start of an alert's ID, which all alerts of one name and service share.
const kindLength = 12

// alertIDLength is the number of hex digits in an alert's ID.
const alertIDLength = kindLength + 20

// id is the same for every notice of one alert. Sluice's own alerts get different IDs from
// a sender's alerts of the same name, so that no sender can resolve one.
func (a About) id(own bool) string {
	text := append(make([]byte, 0, 256), a.Name+"\x00"+a.Service...)
	if own {
		text = append(text, "\x00own"...)
	}
	kind := sha256.Sum256(text)
	text = append(text[:0], kind[:]...)
	for _, name := range slices.Sorted(maps.Keys(a.Labels)) {
		text = append(text, name+"\x00"+a.Labels[name]+"\x00"...)
	}
	whole := sha256.Sum256(text)
	return hex.EncodeToString(kind[:kindLength/2]) + hex.EncodeToString(whole[:(alertIDLength-kindLength)/2])
}

// scope is where the alert belongs, judged by the notice alone. The caller must still look up the trace's root.
func (n Notice) scope() Scope {
	switch root := cmp.Or(n.RootTraceID, n.TraceID); {
	case root != "":
		return Scope{RootTraceID: root}
	case n.Group != "":
		return Scope{Group: n.Group}
	case n.Service != "":
		return Scope{Group: n.Name + " on " + n.Service}
	default:
		return Scope{Group: n.Name}
	}
}
