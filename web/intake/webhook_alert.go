package intake

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/queue/incident"
)

// A webhook's sender takes any 2xx as delivered and never reads the answer, so an alert that Sluice rejected would be
// lost in silence. Each is therefore kept, however odd, with a remark on what had to change. The same alert is always
// changed in the same way, so that its repeats and its resolve still find it.

// The names of the labels that Sluice makes.
const (
	unnamedLabel = "(no name)"
	otherLabels  = "(other labels)"
	unreadLabels = "(unread labels)"
)

// webhookAlert is one alert of a message.
type webhookAlert struct {
	Status              string
	Labels, Annotations map[string]string
	StartsAt, EndsAt    string
	remarks             []string
}

// remark notes one sentence for the people who will read the alert.
func (a *webhookAlert) remark(sentence string) {
	if !slices.Contains(a.remarks, sentence) {
		a.remarks = append(a.remarks, sentence)
	}
}

// readAlert reads any well-formed JSON value as an alert.
func readAlert(item []byte) *webhookAlert {
	var sent struct {
		Status, Labels, Annotations, StartsAt, EndsAt json.RawMessage
	}
	_ = json.Unmarshal(item, &sent) // What is not an object is an alert with no labels.
	a := &webhookAlert{Status: textOf(sent.Status), StartsAt: textOf(sent.StartsAt), EndsAt: textOf(sent.EndsAt)}
	a.Labels = a.readPairs("labels", sent.Labels)
	a.Annotations = a.readPairs("annotations", sent.Annotations)
	if len(a.Labels) == 0 {
		a.remark("It came with no labels that could be read.")
	}
	return a
}

// textOf reads a JSON string. Null is empty, and any other value stands for itself.
func textOf(value []byte) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// readPairs reads labels or annotations. Past maxAlertValues it keeps only the name and the severity, and a digest
// that tells the alert from others like it.
func (a *webhookAlert) readPairs(what string, object []byte) map[string]string {
	var pairs map[string]string
	if len(object) == 0 || (checkSize(what, object) == nil && json.Unmarshal(object, &pairs) == nil) {
		return pairs
	}
	if object[0] != '{' {
		a.remark("Its " + what + " were left out, since they were not an object.")
		return nil
	}
	pairs = map[string]string{}
	unread := false
	for name, value := range members(object) {
		if len(pairs) >= maxAlertValues && name != "alertname" && name != "severity" {
			unread = true
			continue
		}
		if kind := value.Kind(); kind != '"' && kind != 'n' {
			a.remark("One of its " + what + " was not text.")
		}
		pairs[name] = textOf(value)
	}
	if unread {
		a.remark("It had too many " + what + " to read them all.")
		pairs[unreadLabels] = ids.Digest(object)
	}
	return pairs
}

// members yields those of a well-formed JSON object. A value is valid only until the next.
func members(object []byte) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		decoder := lenientDecoder(object)
		_, _ = decoder.ReadToken() // the opening brace
		for decoder.PeekKind() == '"' {
			token, err := decoder.ReadToken()
			if err != nil {
				return
			}
			name := token.String()
			value, err := decoder.ReadValue()
			if err != nil || !yield(name, value) {
				return
			}
		}
	}
}

// lenientDecoder accepts what encoding/json accepts.
func lenientDecoder(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// start is when the episode began, or the zero time if the sender gave none that can be stored.
func (a *webhookAlert) start() time.Time {
	if a.StartsAt == "" {
		return time.Time{}
	}
	at, err := time.Parse(time.RFC3339, a.StartsAt)
	if year := at.UTC().Year(); err != nil || (!at.IsZero() && (year < 1970 || year > 9999)) {
		a.remark("Its startsAt was left out, since it was not an RFC 3339 time from 1970 on.")
		return time.Time{}
	}
	return at
}

// status goes by the alert's word, then the message's, then the end time. In doubt, the alert fires.
func (a *webhookAlert) status(ofMessage string, now time.Time) incident.Status {
	for _, word := range []string{a.Status, ofMessage} {
		status := incident.Status(strings.ToLower(word))
		if status == incident.Firing || status == incident.Ended {
			return status
		}
		if word != "" {
			a.remark("Its status was neither firing nor resolved.")
		}
	}
	if end, _ := time.Parse(time.RFC3339, a.EndsAt); !end.IsZero() && !end.After(now) {
		return incident.Ended
	}
	return incident.Firing
}

// fittedLabels makes the labels storable, and leaves out alertname. Those past the limit are joined into one.
func (a *webhookAlert) fittedLabels() map[string]string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(a.Labels)), func(name string) bool { return name == "alertname" })
	var others []string
	if len(names) > incident.MaxLabels {
		for _, name := range names[incident.MaxLabels-1:] {
			others = append(others, name+"="+a.Labels[name])
		}
		names = names[:incident.MaxLabels-1]
	}
	fitted := make(map[string]string, len(names))
	for _, name := range names {
		fittedName := freeName(fitted, fitLine(name))
		value := fit(a.Labels[name], incident.MaxLabelValue)
		switch {
		case fitLine(name) == "":
			a.remark("A label had no name.")
		case fittedName != name || value != a.Labels[name]:
			a.remark("A label was trimmed to fit.")
		}
		fitted[fittedName] = value
	}
	if others != nil {
		a.remark("It had too many labels, so the last were trimmed into one.")
		fitted[freeName(fitted, otherLabels)] = fit(strings.Join(others, ", "), incident.MaxLabelValue)
	}
	return fitted
}

// freeName makes a label's name one that is not blank, and that labels does not hold yet.
func freeName(labels map[string]string, name string) string {
	if name == "" {
		name = unnamedLabel
	}
	for {
		if _, taken := labels[name]; !taken {
			return name
		}
		name = fitLine(name + "'")
	}
}
