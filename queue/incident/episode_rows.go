package incident

import (
	"encoding/json"

	"github.com/sluice-console/sluice/store"
)

// The migration that made incident_episodes fills it from the stored events, by the same rules as updateEpisode.

const (
	episodeColumns = "number, seq, title, severity, opened_at, ended_at, resolved_by, safe_state"
	selectEpisodes = "SELECT " + episodeColumns + " FROM incident_episodes WHERE project = ? AND incident = ?"
)

var episodeTable = store.NewTable("incident_episodes", "project, incident, "+episodeColumns).Replacing(3, "title")

// Assessed records the safe state in which an incident's latest episode was resolved.
// Its subject is "episodes", since it is no news to anybody who follows the incident.
type Assessed struct {
	Incident  string    `json:"incident"`
	SafeState SafeState `json:"safe_state"`
}

const episodesSubject = "episodes"

// EventType implements store.Payload.
func (Assessed) EventType() string { return "episode.assessed" }

// Describe implements store.Payload.
func (e Assessed) Describe() string {
	return store.WithNote("recorded that an incident was resolved with the safe state "+string(e.SafeState.State),
		e.SafeState.Summary)
}

// assessEnd keeps the safe state of the episode that an event has resolved. It runs as a reaction, so that it sees
// all that the command did.
func (s *Service) assessEnd(tx *store.Tx, e store.Event) error {
	i, err := ReadSummary(tx, tx.Stream(), e.Subject)
	if err != nil || i.MovedSeq != e.Seq { // The same command may have reopened or merged it.
		return err
	}
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	d, err := s.detailOf(tx, rules.Document, i)
	if err != nil {
		return err
	}
	return appendAsSystem(tx, episodesSubject, Assessed{Incident: i.ID, SafeState: d.SafeState})
}

func applyAssessed(w store.Writer, e store.Event, assessed Assessed) error {
	latest, err := latestEpisode(w, e.Stream, assessed.Incident)
	if err != nil {
		return err
	}
	latest.SafeState = &assessed.SafeState
	return latest.save(w, e.Stream, assessed.Incident)
}

// updateEpisode keeps an incident's episodes in step with a change to its record. For a new incident, before is zero.
func updateEpisode(w store.Writer, e store.Event, c change, before, after Incident) (err error) {
	var begins, ends bool
	switch c := c.(type) {
	case Raised:
		if c.Why == Unacknowledged { // A reminder only repeats the incident's headline.
			return nil
		}
		begins = !before.Unresolved()
	case ReopenedQuietly:
		begins = !before.Unresolved()
	case Relapsed:
		begins = true
	case Recorded:
		begins, ends = true, true
	case Resolved:
		ends = true
	case Retitled:
		if c.Silent {
			return nil
		}
	case Regraded:
	default:
		return nil
	}
	var episode Episode
	if before.ID != "" {
		episode, err = latestEpisode(w, e.Stream, e.Subject)
		if err != nil {
			return err
		}
	}
	if begins && before.Unresolved() {
		episode.EndedAt = e.Time
		if err := episode.save(w, e.Stream, e.Subject); err != nil {
			return err
		}
	}
	if begins {
		episode = Episode{Number: episode.Number + 1, OpenedAt: e.Time, seq: e.Seq}
	}
	// The first release gave a resolve the worst severity of all episodes, so that of a resolve is not taken.
	if (begins || !ends) && after.Severity.Rank() >= episode.Severity.Rank() {
		episode.Title = after.Title
		episode.Severity = after.Severity
	}
	if ends {
		episode.EndedAt = e.Time
		episode.ResolvedBy = e.Actor
	}
	return episode.save(w, e.Stream, e.Subject)
}

func (e Episode) save(w store.Writer, project, incident string) error {
	var safeState any = ""
	if e.SafeState != nil {
		safeState = store.JSON(e.SafeState)
	}
	return episodeTable.Put(w, project, incident,
		e.Number, e.seq, e.Title, e.Severity, e.OpenedAt, e.EndedAt, e.ResolvedBy, safeState)
}

func scanEpisode(row store.Row) (e Episode, err error) {
	var safeState []byte
	err = row.Scan(&e.Number, &e.seq, &e.Title, (*string)(&e.Severity), &e.OpenedAt, &e.EndedAt,
		&e.ResolvedBy, &safeState)
	if err != nil || len(safeState) == 0 {
		return e, err
	}
	err = json.Unmarshal(safeState, &e.SafeState)
	return e, err
}

func latestEpisode(r store.Reader, project, incident string) (Episode, error) {
	const query = selectEpisodes + " ORDER BY number DESC LIMIT 1"
	latest, _, err := store.One(episodeTable.Only(r, "incident", incident), scanEpisode, query, project, incident)
	return latest, err
}

// headlineOfEpisode is the incident as it was at the worst of its latest episode. It keeps that once resolved.
func headlineOfEpisode(r store.Reader, i Incident) (Headline, error) {
	latest, err := latestEpisode(r, i.Project, i.ID)
	return Headline{Title: latest.Title, Severity: latest.Severity, Scope: i.Scope}, err
}
