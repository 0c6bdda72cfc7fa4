package store

import (
	"slices"
	"strconv"
	"strings"
)

// Audience names who may see something. An empty one is everybody. The store only compares the names, which must
// hold no line break: what they stand for is the caller's business.
type Audience []string

// Admits reports whether somebody who goes by these names is in the audience.
func (a Audience) Admits(names []string) bool {
	return len(a) == 0 || slices.ContainsFunc(a, func(member string) bool { return slices.Contains(names, member) })
}

// The table audiences says who may see the events of a subject. A subject with no row is public.
//
// A row gives its subject the audience of its source. That is the subject itself, or one that it follows. A subject
// may follow many others, and is then seen by whoever sees any of them.

// Restrict sets the audience of a subject, and of all that follow it. Call it from a projection.
func Restrict(w Writer, stream, subject string, audience Audience) error {
	if err := putAudience(w, stream, subject, subject, audience); err != nil {
		return err
	}
	return w.Exec("UPDATE audiences SET members = ? WHERE stream = ? AND source = ?", audience.column(), stream, subject)
}

// Admit restricts a subject to one more member, besides those whom earlier calls admitted. Call it from a projection.
func Admit(w Writer, stream, subject, member string) error {
	own, err := ownAudience(w, stream, subject)
	if err != nil {
		return err
	}
	return Restrict(w, stream, subject, append(own, member))
}

// Follow shows a subject to whoever may see source, now or later. From then on the subject is no longer public,
// unless something that it follows is. Call it from a projection.
func Follow(w Writer, stream, subject, source string) error {
	audience, err := ownAudience(w, stream, source)
	if err != nil {
		return err
	}
	return putAudience(w, stream, subject, source, audience)
}

// FollowIfRestricted is Follow for one event that quotes another subject than its own.
// It does nothing if that source is public.
func FollowIfRestricted(w Writer, stream string, seq int64, source string) error {
	audience, err := ownAudience(w, stream, source)
	if err != nil {
		return err
	}
	if len(audience) == 0 {
		return nil
	}
	return putAudience(w, stream, eventSubject(seq), source, audience)
}

// eventSubject stands for one event in the table. No real subject starts with a tab.
func eventSubject(seq int64) string { return "\t" + strconv.FormatInt(seq, 10) }

// Following reports whether anything has been said of a subject's audience, and whether it follows source.
func Following(r Reader, stream, subject, source string) (known, follows bool, err error) {
	const query = "SELECT 1 FROM audiences WHERE stream = ? AND subject = ?"
	known, err = Value[bool](r, query+" LIMIT 1", stream, subject)
	if err != nil || !known {
		return false, false, err
	}
	follows, err = Value[bool](r, query+" AND source = ?", stream, subject, source)
	return true, follows, err
}

// AudienceOf reads who may see a subject.
func AudienceOf(r Reader, stream, subject string) (Audience, error) {
	audiences, err := AudiencesOf(r, stream, []string{subject})
	return audiences[subject], err
}

// AudienceOfEvent reads who may see an event.
func AudienceOfEvent(r Reader, e Event) (Audience, error) {
	audiences, err := audiencesOfEvents(r, []Event{e})
	if err != nil {
		return nil, err
	}
	return audiences[0], nil
}

// audiencesOfEvents reads the audience of each event. They must be of one stream, and there must be at least one.
func audiencesOfEvents(r Reader, events []Event) ([]Audience, error) {
	subjects := make([]string, 0, 2*len(events))
	for _, e := range events {
		subjects = append(subjects, e.Subject, eventSubject(e.Seq))
	}
	bySubject, err := AudiencesOf(r, events[0].Stream, subjects)
	if err != nil {
		return nil, err
	}
	audiences := make([]Audience, len(events))
	for i, e := range events {
		audiences[i] = bySubject[eventSubject(e.Seq)]
		if len(audiences[i]) == 0 {
			audiences[i] = bySubject[e.Subject]
		}
	}
	return audiences, nil
}

// AudiencesOf reads who may see each of some subjects. The public ones are left out.
// In a stream that has restricted nothing, it costs one look at an index however many subjects there are.
func AudiencesOf(r Reader, stream string, subjects []string) (map[string]Audience, error) {
	if len(subjects) == 0 {
		return nil, nil
	}
	restricts, err := Value[bool](r, "SELECT 1 FROM audiences WHERE stream = ? LIMIT 1", stream)
	if err != nil || !restricts {
		return nil, err
	}
	audiences := map[string]Audience{}
	public := map[string]bool{}
	collect := func(row Row) error {
		var subject, members string
		if err := row.Scan(&subject, &members); err != nil {
			return err
		}
		audiences[subject] = append(audiences[subject], audienceIn(members)...)
		public[subject] = public[subject] || members == ""
		return nil
	}
	for piece := range Pieces(slices.Compact(slices.Sorted(slices.Values(subjects)))) {
		args := []any{stream}
		for _, subject := range piece {
			args = append(args, subject)
		}
		const query = "SELECT DISTINCT subject, members FROM audiences WHERE stream = ? AND subject IN ("
		if err := r.Each(collect, query+Placeholders(len(piece))+")", args...); err != nil {
			return nil, err
		}
	}
	for subject := range audiences {
		if public[subject] {
			delete(audiences, subject)
		}
	}
	return audiences, nil
}

func ownAudience(r Reader, stream, subject string) (Audience, error) {
	const query = "SELECT members FROM audiences WHERE stream = ? AND subject = ? AND source = ?"
	members, err := Value[string](r, query, stream, subject, subject)
	return audienceIn(members), err
}

func putAudience(w Writer, stream, subject, source string, audience Audience) error {
	const upsert = `INSERT INTO audiences VALUES (?, ?, ?, ?)
		ON CONFLICT (stream, subject, source) DO UPDATE SET members = excluded.members`
	return w.Exec(upsert, stream, subject, source, audience.column())
}

// column puts a line break on each side of each member, so that SQL can look for a whole name.
func (a Audience) column() string {
	if len(a) == 0 {
		return ""
	}
	return "\n" + strings.Join(a, "\n") + "\n"
}

func audienceIn(column string) Audience {
	return strings.FieldsFunc(column, func(r rune) bool { return r == '\n' })
}
