package queue

import (
	"bufio"
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"io"
	"iter"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/spreadsheet"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// ExportFormat is how an export is written. It is also the file's extension.
type ExportFormat string

// The formats.
const (
	JSONLines ExportFormat = "jsonl"
	CSV       ExportFormat = "csv"
)

// Export asks for events of the actor's project, or of the accounts log.
type Export struct {
	store.Search
	Accounts bool
	Format   ExportFormat
}

// ExportLog checks the request, and returns a function that writes every matching event, oldest first.
// That holds one page in memory however long the log is.
func (q *Queue) ExportLog(ctx context.Context, actor policy.Actor, export Export) (write func(io.Writer) error, err error) {
	permission, stream, shown := policy.View, actor.Project, func(store.Event) bool { return true }
	if export.Accounts {
		permission, stream = policy.Administer, account.Stream
	}
	err = q.Guard.Read(ctx, actor, permission, func(r store.Reader) (err error) {
		if export.Accounts && actor.Kind != policy.Local { // which holds the whole database anyway
			shown, err = aboutProject(r, actor.Project)
		}
		entries := q.entries(store.ScanLog(r, stream, export.Search), shown)
		if write = func(out io.Writer) error { return writeJSONLines(out, entries) }; export.Format == CSV {
			write = func(out io.Writer) error { return writeCSV(out, entries) }
		}
		return cmp.Or(err, export.validate())
	})
	return write, err
}

func (e Export) validate() error {
	return cmp.Or(
		check.OneOf("format", e.Format, JSONLines, CSV), check.Line("type", e.TypePrefix, check.MaxKey),
		check.Line("actor", e.ActorName, check.MaxKey), check.Text("subject", e.Subject, check.MaxNote),
	)
}

// aboutProject picks the account events that concern a project or one of its people.
func aboutProject(r store.Reader, project string) (func(store.Event) bool, error) {
	members, err := account.MembersOf(r, project)
	ours := map[string]bool{project: true}
	for _, member := range members {
		ours[member.Actor().String()] = true
	}
	return func(e store.Event) bool { return ours[e.Subject] }, err
}

func (q *Queue) entries(events iter.Seq2[store.Event, error], shown func(store.Event) bool) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for e, err := range events {
			if (err != nil || shown(e)) && !yield(Entry{e, q.Store.Schema().Describe(e)}, err) {
				return
			}
		}
	}
}

// exportedEvent has every field that the hash covers, and Data byte for byte, so that a reader can check the chain.
type exportedEvent struct {
	Stream string `json:"stream"`
	store.Event
	Description string `json:"description"`
}

func writeJSONLines(out io.Writer, entries iter.Seq2[Entry, error]) error {
	buffered := bufio.NewWriter(out)
	lines := json.NewEncoder(buffered)
	lines.SetEscapeHTML(false)
	for entry, err := range entries {
		if err == nil {
			err = lines.Encode(exportedEvent{entry.Stream, entry.Event, entry.Description})
		}
		if err != nil {
			return err
		}
	}
	return buffered.Flush()
}

func writeCSV(out io.Writer, entries iter.Seq2[Entry, error]) error {
	sheet, err := spreadsheet.NewWriter(out, "stream", "seq", "time", "type", "version", "actor", "subject", "description", "data", "hash")
	if err != nil {
		return err
	}
	for e, err := range entries {
		if err == nil {
			err = sheet.Write(e.Stream, e.Seq, e.Time, e.Type, e.Version, e.Actor, e.Subject, e.Description, string(e.Data), hex.EncodeToString(e.Hash))
		}
		if err != nil {
			return err
		}
	}
	return sheet.Close()
}
