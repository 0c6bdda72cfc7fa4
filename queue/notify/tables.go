package notify

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
)

// Channel is a named destination, as the log knows it.
type Channel struct {
	Project  string
	Name     string
	Kind     outbound.Kind
	Disabled bool
	Reason   string // why the receiver turned it off
	since    int64  // it is told only of events after this one
}

// Only channels is a projection. The other tables hold secrets, or what has been sent, and a rebuild must keep both.
func registerTables(schema *store.Schema) {
	schema.Tables("channels")
	store.Declare[Changed](schema)
	store.Declare[Tested](schema)
	store.Project(schema, func(w store.Writer, e store.Event, c Added) error {
		return w.Exec("INSERT INTO channels VALUES (?, ?, ?, ?, 0, '')", e.Stream, c.Name, c.Kind, e.Seq)
	})
	store.Project(schema, func(w store.Writer, e store.Event, c Disabled) error {
		const disable = "UPDATE channels SET disabled = 1, reason = ? WHERE project = ? AND name = ?"
		return w.Exec(disable, c.Reason, e.Stream, c.Name)
	})
	store.Project(schema, func(w store.Writer, e store.Event, c Enabled) error {
		const enable = "UPDATE channels SET disabled = 0, reason = '', since_seq = ? WHERE project = ? AND name = ?"
		return w.Exec(enable, e.Seq, e.Stream, c.Name)
	})
	store.Project(schema, func(w store.Writer, e store.Event, c Removed) error {
		return w.Exec("DELETE FROM channels WHERE project = ? AND name = ?", e.Stream, c.Name)
	})
}

const selectChannels = "SELECT project, name, kind, disabled, reason, since_seq FROM channels WHERE "

func scanChannel(row store.Row) (c Channel, err error) {
	err = row.Scan(&c.Project, &c.Name, &c.Kind, &c.Disabled, &c.Reason, &c.since)
	return c, err
}

func allChannels(r store.Reader, project string) ([]Channel, error) {
	return store.All(r, scanChannel, selectChannels+"project = ? ORDER BY name", project)
}

func enabledChannels(r store.Reader, project string) ([]Channel, error) {
	return store.All(r, scanChannel, selectChannels+"project = ? AND disabled = 0 ORDER BY name", project)
}

func findChannel(r store.Reader, project, name string) (Channel, error) {
	c, found, err := store.One(r, scanChannel, selectChannels+"project = ? AND name = ?", project, name)
	if err != nil {
		return Channel{}, err
	}
	if !found {
		return Channel{}, problem.Missing("channel", name)
	}
	return c, nil
}

// destination reads where a channel sends, with its secrets. It is the zero Destination if there is none.
func (c Channel) destination(r store.Reader) (outbound.Destination, error) {
	const query = "SELECT record FROM destinations WHERE project = ? AND channel = ?"
	to, _, err := store.One(r, store.Record[outbound.Destination], query, c.Project, c.Name)
	return to, err
}

// saveDestination stores where a channel sends. It does not end a lease that is running.
// How the last attempt went says nothing of a new destination, so that is forgotten.
func saveDestination(tx *store.Tx, channel string, to outbound.Destination) error {
	const upsert = `INSERT INTO destinations VALUES (?, ?, ?, '', 0, '')
		ON CONFLICT (project, channel) DO UPDATE SET record = excluded.record, last_tried = ''`
	return tx.Exec(upsert, tx.Stream(), channel, store.JSON(to))
}

// deleteRows deletes a channel's rows from tables outside the log.
func (c Channel) deleteRows(w store.Writer, tables ...string) error {
	for _, table := range tables {
		if err := w.Exec("DELETE FROM "+table+" WHERE project = ? AND channel = ?", c.Project, c.Name); err != nil {
			return err
		}
	}
	return nil
}
